//! `data.inventory`: other objects, of which a template reads only those that it asks for.
//!
//! They lie at `cluster[API_VERSION][KIND][NAME]` and `namespace[NAMESPACE][API_VERSION][KIND][NAME]`.

use std::cell::Cell;

use foldhash::HashSet;
use podgate_document::{Arena, Node, Stored, Value};
use podgate_engine::{Answer, Unanswered};
use podgate_kubernetes::Kind;
use podgate_rego::{Data, Error};

use super::matching::{Source, Subject};
use super::review::World;

/// How much of an object is parsed in one step of the meter.
const BYTES_PER_STEP: usize = 4;

/// A part of the inventory. `None` stands for any.
#[derive(Clone, Copy, Default)]
pub(super) struct Wanted<'a> {
    is_namespaced: Option<bool>,
    pub namespace: Option<&'a str>,
    pub api_version: Option<&'a str>,
    pub kind: Option<&'a str>,
    pub name: Option<&'a str>,
}

impl<'a> Wanted<'a> {
    /// What can lie along `path`, which starts at `data`.
    pub fn at(path: &[Option<&'a str>]) -> Option<Self> {
        let key = |index: usize| path.get(index).copied().flatten();
        let from = |first: usize, is_namespaced, namespace| {
            let [api_version, kind, name] = [first, first + 1, first + 2].map(key);
            Self { is_namespaced: Some(is_namespaced), namespace, api_version, kind, name }
        };
        match key(1) {
            None => Some(Self::default()),
            Some("cluster") => Some(from(2, false, None)),
            Some("namespace") => Some(from(3, true, key(2))),
            Some(_) => None,
        }
    }

    pub fn has_kind(&self, kind: Kind<'_>) -> bool {
        self.kind.is_none_or(|name| name == kind.name)
            && self.api_version.is_none_or(|api_version| Kind::new(api_version, kind.name) == kind)
    }
}

/// The inventory of one evaluation.
pub(super) struct Inventory<'s, 'a> {
    scratch: &'s Arena,
    world: &'s dyn World<'a>,
    unanswered: Cell<Option<Unanswered>>,
}

impl<'s, 'a> Inventory<'s, 'a> {
    pub fn new(scratch: &'s Arena, world: &'s dyn World<'a>) -> Self {
        Self { scratch, world, unanswered: Cell::new(None) }
    }

    /// The failure of a look-up, if there was one.
    pub fn finish(self) -> Answer<()> {
        self.unanswered.into_inner().map_or(Ok(()), Err)
    }

    fn fetch(&self, wanted: &Wanted<'_>) -> Answer<Vec<(&'a str, Stored)>> {
        let objects = self.world.inventory(wanted)?;
        let bytes: usize = objects.iter().map(|(_, object)| object.as_json().len()).sum();
        self.world.meter().spend((bytes / BYTES_PER_STEP) as u64).map(|()| objects)
    }
}

impl<'s, 'a: 's> Data<'s> for Inventory<'s, 'a> {
    fn read(
        &self,
        pattern: &[Option<&'s str>],
        found: &mut dyn FnMut(&[&'s str], Value<'s>),
    ) -> Result<(), Error> {
        let Some(wanted) = Wanted::at(pattern) else { return Ok(()) };
        let objects = self.fetch(&wanted).map_err(|unanswered| {
            self.unanswered.set(Some(unanswered));
            Error::DataUnavailable
        })?;
        let (scratch, mut seen) = (self.scratch, HashSet::default());
        for (home, object) in objects {
            let mut object = object.open(scratch);
            let metadata = Node::root(scratch, object).get("metadata");
            let mut namespace = metadata.get("namespace").text();
            if namespace.is_empty() && !home.is_empty() {
                (object, namespace) =
                    (object.with(scratch, metadata.get("namespace").path(), home), home);
            }
            let place = [
                object.get("apiVersion").text(),
                object.get("kind").text(),
                metadata.get("name").text(),
            ];
            let subject = Subject::new(object, Kind::of(object), namespace, Source::Original);
            let is_wanted = wanted.is_namespaced != Some(namespace.is_empty());
            if is_wanted
                && self.world.is_synced(subject.namespace_name())
                && seen.insert((namespace, place))
            {
                let scope: &[&str] =
                    if namespace.is_empty() { &["cluster"] } else { &["namespace", namespace] };
                found(&[&["inventory"], scope, &place].concat(), object);
            }
        }
        Ok(())
    }
}
