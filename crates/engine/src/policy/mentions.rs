//! What the rules' needs come to together, for predicting what an API server would do.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use podgate_kubernetes::Kind;

use crate::{Compiled, PolicyKind, PolicySet, Target};

#[derive(Debug, Default)]
pub(super) struct Mentions {
    /// The plural names that rules match requests by, for each API group.
    resources: BTreeMap<String, BTreeSet<String>>,
    looked_up: Vec<Target>,
    reads_identity: bool,
    reads_cluster_defaults: bool,
}

impl Mentions {
    pub fn of(compiled: &[Compiled]) -> Self {
        let (mut mentions, mut looked_up) = (Self::default(), HashSet::default());
        for Compiled { needs, .. } in compiled {
            for requests in &needs.requests {
                if let Target::Resource { group, resource } = &requests.target
                    && !resource.contains('*')
                {
                    mentions.resources.entry(group.clone()).or_default().insert(resource.clone());
                }
            }
            looked_up.extend(needs.look_ups.iter().map(|look_up| &look_up.target));
            looked_up.extend(&needs.given_kinds);
            mentions.reads_identity |= needs.reads_identity || needs.whole_object;
            mentions.reads_cluster_defaults |= needs.reads_cluster_defaults;
        }
        Self { looked_up: looked_up.into_iter().cloned().collect(), ..mentions }
    }
}

impl PolicySet {
    pub(crate) fn resources_named_in(&self, group: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.mentions.resources.get(group).into_iter().flatten().map(String::as_str)
    }

    pub(crate) fn looked_up(&self) -> &[Target] {
        &self.mentions.looked_up
    }

    pub(crate) fn reads_identity(&self) -> bool {
        self.mentions.reads_identity
    }

    pub(crate) fn reads_cluster_defaults(&self) -> bool {
        self.mentions.reads_cluster_defaults
    }

    /// What a format says of a kind that it takes.
    pub(crate) fn policy_kind(&self, kind: Kind<'_>) -> Option<&'static PolicyKind> {
        self.formats.iter().flat_map(|format| format.kinds()).find(|own| own.claims(kind))
    }

    pub(crate) fn is_policy_kind(&self, kind: Kind<'_>) -> bool {
        self.policy_kind(kind).is_some()
    }
}
