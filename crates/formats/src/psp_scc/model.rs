//! What a policy of either system asks of a pod.

use podgate_kubernetes::api::volume_source_keys;
use serde::Deserialize;

use super::system::System;

#[derive(Debug)]
pub(super) struct SecurityPolicy {
    pub name: String,
    /// Who may use it without a role.
    pub users: Vec<String>,
    pub groups: Vec<String>,
    /// An SCC's place in the order.
    pub rank: Option<Rank>,

    pub privileged: bool,
    pub host_network: bool,
    pub host_pid: bool,
    pub host_ipc: bool,
    pub host_users: bool,
    pub host_ports: Vec<Range>,
    pub read_only_root: bool,
    pub escalation: Escalation,
    pub capabilities: Capabilities,
    pub sysctls: Sysctls,
    pub user: UserRule,
    pub group: GroupRule,
    pub fs_group: GroupRule,
    pub supplemental_groups: GroupRule,
    /// For an SCC, an empty level stands for the namespace's.
    pub selinux: Option<SeLinux<String>>,
    pub volumes: Volumes,
    pub seccomp: Choices,
    /// Each of these is unconstrained where it is `None`.
    pub apparmor: Option<Choices>,
    pub runtime_class: Option<Choices>,
    pub proc_mounts: Option<Vec<String>>,
}

/// What decides the order in which SCCs are tried.
#[derive(Clone, Copy, Debug)]
pub struct Rank {
    /// The higher is tried first.
    pub priority: i32,
    /// Among equal priorities, the fewer is tried first: it is the more restrictive.
    pub points: i64,
}

/// Both ends are included.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Range {
    pub min: i64,
    pub max: i64,
}

impl Range {
    pub fn any_holds(ranges: &[Self], id: i64) -> bool {
        ranges.iter().any(|range| (range.min..=range.max).contains(&id))
    }
}

#[derive(Debug)]
pub(super) enum Ranges {
    /// At least one.
    Fixed(Vec<Range>),
    FromNamespace,
}

#[derive(Debug)]
pub(super) enum UserRule {
    Any,
    NonRoot,
    Exactly(Range),
    Within(Ranges),
}

#[derive(Debug)]
pub(super) enum GroupRule {
    Any,
    /// Checked if set, and never filled in.
    May(Vec<Range>),
    Must(Ranges),
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, bound = "T: Default + Deserialize<'de>")]
pub(super) struct SeLinux<T> {
    pub level: T,
    pub role: T,
    pub r#type: T,
    pub user: T,
}

#[derive(Debug)]
pub(super) struct Escalation {
    pub allowed: bool,
    pub default: Option<bool>,
}

#[derive(Debug)]
pub(super) struct Capabilities {
    pub allowed: Vec<String>,
    pub default_add: Vec<String>,
    pub required_drop: Vec<String>,
}

/// Names, or prefixes that end in `*`.
#[derive(Debug)]
pub(super) struct Sysctls {
    pub allowed_unsafe: Vec<String>,
    pub forbidden: Vec<String>,
}

impl Sysctls {
    pub fn matches(pattern: &str, name: &str) -> bool {
        pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix))
    }
}

#[derive(Debug)]
pub(super) struct Volumes {
    pub types: VolumeTypes,
    /// Each of these allows all if it is empty.
    pub flex_drivers: Vec<String>,
    pub csi_drivers: Vec<String>,
    pub host_paths: Vec<HostPath>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct HostPath {
    pub path_prefix: String,
    pub read_only: bool,
}

/// The allowed values of a setting, and the one to fill in.
#[derive(Debug, Default)]
pub(super) struct Choices {
    /// `None` where the policy gives no list, which differs from an empty one.
    pub allowed: Option<Vec<String>>,
    pub default: Option<String>,
}

/// A set of volume types: one bit for each key that can name a volume's source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct VolumeTypes(u64);

impl VolumeTypes {
    pub const ALL: Self = Self(u64::MAX);
    /// A type newer than podgate, which only [`Self::ALL`] holds.
    pub const UNKNOWN: Self = Self(1 << 63);

    /// An SCC's `serviceAccountToken`: a projected volume that holds the account's token alone.
    pub const TOKEN: Self = Self(1 << 62);

    pub fn of_key(key: &str) -> Option<Self> {
        volume_source_keys().position(|known| known == key).map(|index| Self(1 << index))
    }

    /// What a policy calls the volumes with this key.
    pub fn name(system: System, key: &str) -> &str {
        match (system, key) {
            (_, "cephfs") => "cephFS",
            (System::Scc, "vsphereVolume") => "vsphere",
            (System::Scc, "storageos") => "storageOS",
            _ => key,
        }
    }

    /// Every known type whose name, in a policy, `is_wanted`.
    pub fn named(system: System, is_wanted: impl Fn(&str) -> bool) -> Self {
        let keys = volume_source_keys().enumerate();
        let wanted = keys.filter(|(_, key)| is_wanted(Self::name(system, key)));
        let token = if system == System::Scc && is_wanted("serviceAccountToken") {
            Self::TOKEN.0
        } else {
            0
        };
        Self(wanted.fold(token, |bits, (index, _)| bits | 1 << index))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl SecurityPolicy {
    pub fn reads_namespace(&self) -> bool {
        let reads = |rule: &GroupRule| matches!(rule, GroupRule::Must(Ranges::FromNamespace));
        matches!(self.user, UserRule::Within(Ranges::FromNamespace))
            || reads(&self.fs_group)
            || reads(&self.supplemental_groups)
            || self.selinux.as_ref().is_some_and(|options| options.level.is_empty())
    }
}

pub(super) fn lists(list: &[String], item: &str) -> bool {
    list.iter().any(|listed| listed == item)
}

/// Whether a path has a `..` segment.
pub(super) fn climbs(path: &str) -> bool {
    path.split('/').any(|segment| segment == "..")
}
