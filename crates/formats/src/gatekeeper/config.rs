//! Config and SyncSets: the kinds in the inventory, and the namespaces to leave alone.

use podgate_document::{Invalid, Node};
use podgate_engine::Loader;
use podgate_kubernetes::Kind;
use serde::Deserialize;

use super::expansion::GroupVersionKind;
use super::inventory::Wanted;
use super::matching::Wildcard;
use super::{CONFIG, SYNC_SET};
use crate::common::cel::read::{each, name_of, only_fields};

/// Where Gatekeeper's own installers, OpenShift's and Rancher's put it.
const NAMESPACES: [&str; 3] =
    ["gatekeeper-system", "openshift-gatekeeper-system", "cattle-gatekeeper-system"];

#[derive(Default)]
pub(super) struct Config {
    synced: Vec<GroupVersionKind>,
    exclusions: Vec<Exclusion>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Exclusion {
    excluded_namespaces: Vec<Wildcard>,
    processes: Vec<Process>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Process {
    Webhook,
    MutationWebhook,
    Audit,
    Sync,
    #[serde(rename = "*")]
    All,
}

impl Config {
    pub fn load(loader: &mut Loader<'_>) -> Self {
        let mut config = Self::default();
        for Self { synced, exclusions } in loader.take(&CONFIG, Self::read) {
            config.synced.extend(synced);
            config.exclusions.extend(exclusions);
        }
        let sets = loader.take(&SYNC_SET, |object| {
            name_of(object).and(only_fields(object.get("spec"), &["gvks"]))?;
            read_kinds(object.get("spec").get("gvks"))
        });
        config.synced.extend(sets.into_iter().flatten());
        config
    }

    fn read(object: Node<'_>) -> Result<Self, Invalid<'_>> {
        let (metadata, spec) = (object.get("metadata"), object.get("spec"));
        if name_of(object)? != "config" {
            return Err(metadata.get("name").invalid("a Config must be named `config`"));
        }
        // A stored object has a UID. A tenant must not exempt itself with a Config of its own.
        if !metadata.get("uid").is_null() && !NAMESPACES.contains(&metadata.get("namespace").text())
        {
            let problem = "in a cluster, a Config counts only in `gatekeeper-system`";
            return Err(metadata.get("namespace").invalid(problem));
        }
        for (map, known) in [
            (spec, &["sync", "match", "validation", "readiness"][..]),
            (spec.get("sync"), &["syncOnly"]),
        ] {
            map.present().map_or(Ok(()), |map| only_fields(map, known))?;
        }
        let synced = read_kinds(spec.get("sync").get("syncOnly"))?;
        Ok(Self { synced, exclusions: spec.get("match").decode_or_default()? })
    }

    /// Whether `process` leaves `namespace` alone.
    pub fn excludes(&self, process: Process, namespace: &str) -> bool {
        let applies =
            |it: &&Exclusion| it.processes.iter().any(|&it| it == process || it == Process::All);
        let mut patterns =
            self.exclusions.iter().filter(applies).flat_map(|it| &it.excluded_namespaces);
        !namespace.is_empty() && patterns.any(|pattern| pattern.matches(namespace))
    }

    /// Whether any kind is synced. If none is, the inventory holds all the objects that are given.
    pub fn syncs(&self) -> bool {
        !self.synced.is_empty()
    }

    /// The synced kinds that can hold `wanted` objects.
    pub fn synced(&self, wanted: &Wanted<'_>) -> impl Iterator<Item = Kind<'_>> {
        self.synced.iter().map(GroupVersionKind::kind).filter(|&kind| wanted.has_kind(kind))
    }

    /// Whether kinds are synced, but none that can hold `wanted` objects.
    pub fn leaves_out(&self, wanted: &Wanted<'_>) -> bool {
        self.syncs() && self.synced(wanted).next().is_none()
    }
}

fn read_kinds(list: Node<'_>) -> Result<Vec<GroupVersionKind>, Invalid<'_>> {
    each(list, &["group", "version", "kind"], GroupVersionKind::read)
}
