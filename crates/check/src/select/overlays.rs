//! Which overlays to build: the final ones among those that the inputs belong to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use podgate_input::{Exclusions, Input, KUSTOMIZATIONS, paths};

use super::{Located, Selection};
use crate::kustomize::{Graph, Kustomization};
use crate::report::Unjudged;

#[derive(Debug)]
pub struct Overlay {
    /// A real path.
    pub folder: PathBuf,
    /// If only some of its manifests were asked for, their real paths.
    pub only: Option<HashSet<PathBuf>>,
}

impl Selection {
    /// Takes the files that belong to kustomizations out of `files`, and selects their overlays.
    pub(super) fn take_overlays(&mut self, files: &mut Vec<Located>, exclusions: &Exclusions) {
        if self.graph.all().next().is_none() {
            return;
        }
        // A kustomization is known by the folder that it is seen in, even if it is a link.
        let key = |file: &Located| match KUSTOMIZATIONS.iter().any(|name| file.path.ends_with(name))
        {
            true => file.path.clone(),
            false => paths::real(&file.path),
        };
        let keys: Vec<_> = files.iter().map(key).collect();
        let asked = |is_wanted: fn(&Input) -> bool| -> HashSet<&PathBuf> {
            let wanted =
                files.iter().zip(&keys).filter(|(it, _)| !it.is_excluded && is_wanted(&it.input));
            wanted.map(|(_, key)| key).collect()
        };
        let (asked, named) = (asked(|_| true), asked(|input| matches!(input, Input::Named(_))));
        let holds = |node: &Kustomization, files: &HashSet<&PathBuf>| {
            node.files().any(|it| files.contains(it))
        };

        // A changed base matters to every overlay that uses it, wherever that is.
        let touched =
            self.graph.all().filter(|node| holds(node, &named)).map(|node| node.folder.clone());
        let touched: Vec<_> = touched.collect();
        load_repository(&mut self.graph, &touched);
        let graph = &self.graph;
        let is_excluded = |node: &Kustomization| exclusions.covers(&graph.spellings.of(&node.path));
        let is_wanted = |node: &&Kustomization| {
            let uses_named = || {
                !named.is_empty() && graph.closure(&node.folder).iter().any(|it| holds(it, &named))
            };
            !is_excluded(node) && (holds(node, &asked) || uses_named())
        };
        let wanted: Vec<_> = graph.all().filter(is_wanted).collect();

        let mut built = HashMap::default();
        for folder in graph.final_overlays(wanted.iter().map(|node| &*node.folder)) {
            let closure = graph.closure(folder);
            let mut settings =
                closure.iter().flat_map(|it| [&it.path].into_iter().chain(&it.parts));
            let manifests =
                closure.iter().flat_map(|it| &it.resources).filter(|it| asked.contains(it));
            let only =
                (!settings.any(|it| asked.contains(it))).then(|| manifests.cloned().collect());
            self.overlays.push(Overlay { folder: folder.into(), only });
            built.extend(closure.into_iter().map(|node| (&node.folder, node)));
        }

        // The manifests of a component that nothing uses are judged as they stand.
        let unused = |node: &&&Kustomization| !built.contains_key(&node.folder);
        let unused: Vec<_> = wanted.iter().filter(unused).collect();
        let mut taken: HashSet<_> = graph.all().flat_map(Kustomization::files).collect();
        for node in &unused {
            node.resources.iter().for_each(|file| _ = taken.remove(file));
            self.unjudged.push(Unjudged {
                file: graph.spellings.of(&node.path).display().to_string(),
                place: None,
                kind: "Component".into(),
                namespace: "".into(),
                name: graph.name(&node.folder).into(),
                reason: "no overlay uses this component, so its patches are not applied".into(),
            });
        }
        taken.extend(built.values().flat_map(|node| node.files()));
        let mut keys = keys.iter();
        files.retain(|_| keys.next().is_none_or(|key| !taken.contains(key)));
    }
}

/// Adds every kustomization of the repositories that `folders` are in.
pub fn load_repository(graph: &mut Graph, folders: &[PathBuf]) {
    let roots: BTreeSet<_> =
        folders.iter().map(|folder| paths::repository(folder).to_path_buf()).collect();
    let files = podgate_input::find(&Vec::from_iter(roots));
    let is_kustomization = |file: &&Path| KUSTOMIZATIONS.iter().any(|name| file.ends_with(name));
    for file in files.iter().flatten().filter_map(Input::path).filter(is_kustomization) {
        graph.load(&paths::real(paths::folder_of(file)));
    }
}
