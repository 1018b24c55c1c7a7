//! The checked objects that bear on others' verdicts, such as a Namespace with Pod Security labels.

use std::sync::{Arc, LazyLock};

use memchr::memmem;
use podgate_document::{Arena, Node, Stored, Value};
use podgate_engine::PolicySet;
use podgate_input::File;
use podgate_kubernetes::Kind;
use rayon::prelude::*;

use crate::batch::{Judge, Read};

impl Judge {
    /// This judge, in a cluster that also has the objects of these files. Each file comes with the
    /// namespace of its objects that name none.
    pub fn among(&self, files: &[(&Arc<File>, &str)]) -> Self {
        let found =
            files.par_iter().flat_map_iter(|&(file, namespace)| self.consulted(file, namespace));
        let (found, arena) = (found.collect::<Vec<_>>(), Arena::new());
        Self {
            policies: self.policies.with_checked(&arena, found.iter().map(|it| it.open(&arena))),
            submitter: self.submitter.clone(),
            world: Arc::clone(&self.world),
        }
    }

    fn consulted(&self, file: &Arc<File>, namespace: &str) -> Vec<Stored> {
        let mut found = Vec::new();
        for part in file.source.parts() {
            if !may_be_consulted(&self.policies, &file.source.text()[part.clone()]) {
                continue;
            }
            let arena = Arena::new();
            let documents = file.documents(&arena, part).unwrap_or_default().into_iter();
            let manifests =
                documents.flat_map(|document| Read { arena: &arena, file, document }.applied());
            let objects = manifests.flatten().map(|manifest| manifest.object);
            let consulted = objects.filter(|&object| self.policies.consults(Kind::of(object)));
            found.extend(
                consulted.map(|object| Stored::new(self.placed(&arena, object, namespace))),
            );
        }
        found
    }

    fn placed<'a>(&self, arena: &'a Arena, object: Value<'a>, namespace: &'a str) -> Value<'a> {
        let own = Node::root(arena, object).get("metadata").get("namespace");
        match own.text() {
            "" if namespace != self.submitter.namespace => {
                object.with(arena, own.path(), namespace)
            }
            _ => object,
        }
    }
}

/// A look at the text, so that most documents are parsed only once.
fn may_be_consulted(policies: &PolicySet, text: &str) -> bool {
    let values = |finder: &memmem::Finder<'_>| {
        let value = |at: usize| {
            let rest = text[at + finder.needle().len()..].trim_start_matches(['"', '\'', ' ']);
            let rest = rest.strip_prefix(':')?.trim_start().trim_start_matches(['"', '\'']);
            rest.split(|c: char| !c.is_ascii_alphanumeric() && !"./-".contains(c)).next()
        };
        let mut values: Vec<_> = finder.find_iter(text.as_bytes()).filter_map(value).collect();
        values.sort_unstable();
        values.dedup();
        values
    };
    static KEYS: LazyLock<[memmem::Finder<'_>; 2]> =
        LazyLock::new(|| ["apiVersion", "kind"].map(memmem::Finder::new));
    let [versions, kinds] = KEYS.each_ref().map(values);
    // Parsing is then cheaper than trying every pair.
    versions.len() * kinds.len() > 100
        || versions.iter().any(|version| {
            kinds
                .iter()
                .any(|kind| policies.consults(Kind::new(version, kind.trim_end_matches("List"))))
        })
}
