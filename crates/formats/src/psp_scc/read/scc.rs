//! Reads a SecurityContextConstraints object, refusing what OpenShift refuses or cannot apply.

use podgate_document::Node;
use serde::Deserialize;

use super::{
    Read, capabilities, check_seccomp_profile, drivers, escalation, name, only_fields, ranges,
    require, sysctls,
};
use crate::psp_scc::model::{
    Capabilities, Choices, GroupRule, Range, Ranges, Rank, SeLinux, SecurityPolicy, UserRule,
    VolumeTypes, Volumes, lists,
};
use crate::psp_scc::system::System;

const FIELDS: &[&str] = &[
    "allowHostDirVolumePlugin",
    "allowHostIPC",
    "allowHostNetwork",
    "allowHostPID",
    "allowHostPorts",
    "allowPrivilegeEscalation",
    "allowPrivilegedContainer",
    "allowedCapabilities",
    "allowedFlexVolumes",
    "allowedUnsafeSysctls",
    "apiVersion",
    "defaultAddCapabilities",
    "defaultAllowPrivilegeEscalation",
    "forbiddenSysctls",
    "fsGroup",
    "groups",
    "kind",
    "metadata",
    "priority",
    "readOnlyRootFilesystem",
    "requiredDropCapabilities",
    "runAsUser",
    "seLinuxContext",
    "seccompProfiles",
    "supplementalGroups",
    "userNamespaceLevel",
    "users",
    "volumes",
];

#[derive(Default, Deserialize, PartialEq)]
enum Strategy {
    MustRunAs,
    #[default]
    RunAsAny,
}

#[derive(Default, Deserialize, PartialEq)]
enum UserNamespaceLevel {
    #[default]
    #[serde(alias = "")]
    AllowHostLevel,
    RequirePodLevel,
}

pub fn read(object: Node<'_>) -> Read<'_, SecurityPolicy> {
    only_fields(object, FIELDS)?;
    let flag = |key| object.get(key).decode_or_default::<bool>();
    let level: UserNamespaceLevel = object.get("userNamespaceLevel").decode_or_default()?;
    let every_port = Range { min: 0, max: i64::MAX };
    let mut constraint = SecurityPolicy {
        name: name(object)?,
        users: object.get("users").decode_or_default()?,
        groups: object.get("groups").decode_or_default()?,
        rank: None,
        privileged: flag("allowPrivilegedContainer")?,
        host_network: flag("allowHostNetwork")?,
        host_pid: flag("allowHostPID")?,
        host_ipc: flag("allowHostIPC")?,
        host_users: level == UserNamespaceLevel::AllowHostLevel,
        host_ports: Vec::from_iter(flag("allowHostPorts")?.then_some(every_port)),
        read_only_root: flag("readOnlyRootFilesystem")?,
        escalation: escalation(object)?,
        capabilities: capabilities(object)?,
        sysctls: sysctls(System::Scc, object)?,
        user: user(object.get("runAsUser"))?,
        group: GroupRule::Any,
        fs_group: groups(object.get("fsGroup"))?,
        supplemental_groups: groups(object.get("supplementalGroups"))?,
        selinux: selinux(object.get("seLinuxContext"))?,
        volumes: volumes(object)?,
        seccomp: seccomp(object.get("seccompProfiles"))?,
        apparmor: None,
        runtime_class: None,
        proc_mounts: None,
    };
    // Somebody unknown has the empty name.
    constraint.users.retain(|user| !user.is_empty());
    let priority = object.get("priority").decode_or_default()?;
    require(priority >= 0, object.get("priority"), "priority cannot be negative")?;
    constraint.rank = Some(Rank { priority, points: points(&constraint) });
    Ok(constraint)
}

fn required_type<'a, T: Deserialize<'a>>(strategy: Node<'a>) -> Read<'a, T> {
    let node = strategy.get("type");
    require(!node.is_null(), node, "a type is required, such as `RunAsAny`")?;
    node.decode()
}

fn user(node: Node<'_>) -> Read<'_, UserRule> {
    #[derive(Deserialize)]
    enum Type {
        MustRunAs,
        MustRunAsRange,
        MustRunAsNonRoot,
        RunAsAny,
    }
    only_fields(node, &["type", "uid", "uidRangeMin", "uidRangeMax"])?;
    let id = |key| {
        let id: Option<i64> = node.get(key).decode()?;
        require(id.is_none_or(|id| id >= 0), node.get(key), "a uid cannot be negative")?;
        Ok(id)
    };
    match (required_type(node)?, id("uid")?, id("uidRangeMin")?, id("uidRangeMax")?) {
        (Type::RunAsAny, ..) => Ok(UserRule::Any),
        (Type::MustRunAsNonRoot, ..) => Ok(UserRule::NonRoot),
        (Type::MustRunAs, Some(uid), ..) => Ok(UserRule::Exactly(Range { min: uid, max: uid })),
        (Type::MustRunAs, None, ..) => Err(node.get("type").invalid("MustRunAs requires a `uid`")),
        (Type::MustRunAsRange, _, None, None) => Ok(UserRule::Within(Ranges::FromNamespace)),
        (Type::MustRunAsRange, _, Some(min), Some(max)) => {
            require(min <= max, node.get("uidRangeMin"), "cannot be greater than `uidRangeMax`")?;
            Ok(UserRule::Within(Ranges::Fixed(vec![Range { min, max }])))
        }
        (Type::MustRunAsRange, ..) => Err(node
            .get("type")
            .invalid("MustRunAsRange requires both `uidRangeMin` and `uidRangeMax`, or neither")),
    }
}

fn groups(node: Node<'_>) -> Read<'_, GroupRule> {
    only_fields(node, &["type", "ranges"])?;
    let (kind, ranges) = (node.get("type"), ranges(node.get("ranges"))?);
    let strategy =
        if kind.as_str() == Some("") { Strategy::RunAsAny } else { kind.decode_or_default()? };
    Ok(match strategy {
        Strategy::RunAsAny => GroupRule::Any,
        Strategy::MustRunAs if ranges.is_empty() => GroupRule::Must(Ranges::FromNamespace),
        Strategy::MustRunAs => GroupRule::Must(Ranges::Fixed(ranges)),
    })
}

fn selinux(node: Node<'_>) -> Read<'_, Option<SeLinux<String>>> {
    only_fields(node, &["type", "seLinuxOptions"])?;
    let options = node.get("seLinuxOptions").decode_or_default()?;
    Ok((required_type::<Strategy>(node)? == Strategy::MustRunAs).then_some(options))
}

fn volumes(object: Node<'_>) -> Read<'_, Volumes> {
    let (node, flex) = (object.get("volumes"), object.get("allowedFlexVolumes"));
    let names: Vec<String> = node.decode::<Option<_>>()?.unwrap_or_else(|| vec!["*".into()]);
    let host_path: bool = object.get("allowHostDirVolumePlugin").decode_or_default()?;
    let all = lists(&names, "*");
    let allows =
        |name: &str| if name == "hostPath" { host_path } else { all || lists(&names, name) };

    let has_others = host_path || names.iter().any(|name| name != "none" && name != "hostPath");
    require(!(lists(&names, "none") && has_others), node, "`none` must stand alone")?;
    let flex_drivers = drivers(flex, &["driver"])?;
    let problem = "`volumes` must hold `flexVolume` or `*` for these to be used";
    require(flex_drivers.is_empty() || allows("flexVolume"), flex, problem)?;

    let types =
        if all && host_path { VolumeTypes::ALL } else { VolumeTypes::named(System::Scc, allows) };
    Ok(Volumes { types, flex_drivers, csi_drivers: Vec::new(), host_paths: Vec::new() })
}

fn seccomp(node: Node<'_>) -> Read<'_, Choices> {
    let allowed: Vec<String> = node.decode_or_default()?;
    let default = node.items().find(|item| item.text() != "*").filter(|item| item.text() != "");
    // The API server would refuse every pod that was given a malformed default.
    default.iter().try_for_each(|item| check_seccomp_profile(item.text(), *item))?;
    Ok(Choices {
        allowed: (!allowed.is_empty()).then_some(allowed),
        default: default.map(|item| item.text().into()),
    })
}

/// OpenShift's measure of how much an SCC permits.
fn points(scc: &SecurityPolicy) -> i64 {
    const HARMLESS: &[&str] =
        &["secret", "configMap", "emptyDir", "downwardAPI", "projected", "serviceAccountToken"];
    let allows = |is_wanted: fn(&str) -> bool| {
        scc.volumes.types.overlaps(VolumeTypes::named(System::Scc, is_wanted))
    };
    let volumes = if allows(|name| name == "hostPath") {
        200_000
    } else if allows(|name| !HARMLESS.contains(&name)) {
        100_000
    } else {
        0
    };
    let user = match scc.user {
        UserRule::Any => 40_000,
        UserRule::NonRoot => 30_000,
        UserRule::Within(_) => 20_000,
        UserRule::Exactly(_) => 10_000,
    };
    i64::from(scc.privileged) * 1_600_000
        + i64::from(!scc.host_ports.is_empty()) * 800_000
        + i64::from(scc.host_network) * 400_000
        + volumes
        + user
        + if scc.selinux.is_some() { 10_000 } else { 40_000 }
        + capability_points(&scc.capabilities)
}

fn capability_points(Capabilities { allowed, default_add, required_drop }: &Capabilities) -> i64 {
    let has_all = |list: &[String]| list.iter().any(|name| name.eq_ignore_ascii_case("ALL"));
    let count = |list: &[String]| list.len() as i64;
    let allows = if has_all(allowed) || lists(allowed, "*") { 4000 } else { 10 * count(allowed) };
    let drops = if has_all(required_drop) { 3000 } else { 50 * count(required_drop) };
    (5000 + 300 * count(default_add) + allows - drops).clamp(0, 9999)
}
