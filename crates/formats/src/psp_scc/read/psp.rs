//! Reads a PodSecurityPolicy, refusing what Kubernetes 1.24 refused.

use podgate_document::{Node, nearest};
use podgate_kubernetes::api::volume_source_keys;
use podgate_kubernetes::names;
use podgate_kubernetes::profile::Profile;
use serde::Deserialize;

use super::{
    Read, capabilities, check_seccomp_profile, drivers, escalation, name, only_fields, ranges,
    require, sysctls,
};
use crate::psp_scc::model::{
    Choices, GroupRule, HostPath, Range, Ranges, SeLinux, SecurityPolicy, UserRule, VolumeTypes,
    Volumes, climbs, lists,
};
use crate::psp_scc::system::System;

const FIELDS: &[&str] = &[
    "allowPrivilegeEscalation",
    "allowedCSIDrivers",
    "allowedCapabilities",
    "allowedFlexVolumes",
    "allowedHostPaths",
    "allowedProcMountTypes",
    "allowedUnsafeSysctls",
    "defaultAddCapabilities",
    "defaultAllowPrivilegeEscalation",
    "forbiddenSysctls",
    "fsGroup",
    "hostIPC",
    "hostNetwork",
    "hostPID",
    "hostPorts",
    "privileged",
    "readOnlyRootFilesystem",
    "requiredDropCapabilities",
    "runAsGroup",
    "runAsUser",
    "runtimeClass",
    "seLinux",
    "supplementalGroups",
    "volumes",
];

/// A policy that the API server stored, but that its admission passed over. It holds the note to
/// its author.
pub struct Skipped(pub String);

pub fn read(object: Node<'_>) -> Read<'_, Result<SecurityPolicy, Skipped>> {
    only_fields(object, &["apiVersion", "kind", "metadata", "spec", "status"])?;
    let (spec, annotations) = (object.get("spec"), object.get("metadata").get("annotations"));
    only_fields(spec, FIELDS)?;
    let mut strategies = Strategies { spec, incomplete: None };
    let constraint = SecurityPolicy {
        name: name(object)?,
        users: Vec::new(),
        groups: Vec::new(),
        rank: None,
        privileged: spec.get("privileged").decode_or_default()?,
        host_network: spec.get("hostNetwork").decode_or_default()?,
        host_pid: spec.get("hostPID").decode_or_default()?,
        host_ipc: spec.get("hostIPC").decode_or_default()?,
        host_users: true,
        host_ports: spec.get("hostPorts").decode_or_default()?,
        read_only_root: spec.get("readOnlyRootFilesystem").decode_or_default()?,
        escalation: escalation(spec)?,
        capabilities: capabilities(spec)?,
        sysctls: sysctls(System::Psp, spec)?,
        user: strategies.user()?,
        group: strategies.run_as_group()?,
        fs_group: strategies.groups("fsGroup")?,
        supplemental_groups: strategies.groups("supplementalGroups")?,
        selinux: strategies.selinux()?,
        volumes: volumes(spec)?,
        seccomp: seccomp(annotations)?,
        apparmor: apparmor(annotations)?,
        runtime_class: spec.get("runtimeClass").present().map(runtime_class).transpose()?,
        proc_mounts: Some(proc_mounts(spec.get("allowedProcMountTypes"))?),
    };
    Ok(match strategies.incomplete {
        None => Ok(constraint),
        Some(missing) => Err(Skipped(format!(
            "PodSecurityPolicy `{}` admits no pod, as in Kubernetes: its rule needs `{}`",
            constraint.name,
            missing.path()
        ))),
    })
}

struct Strategies<'a> {
    spec: Node<'a>,
    /// A field that a rule needs, and that is not there.
    incomplete: Option<Node<'a>>,
}

impl<'a> Strategies<'a> {
    fn user(&mut self) -> Read<'a, UserRule> {
        #[derive(Deserialize)]
        enum Rule {
            MustRunAs,
            MustRunAsNonRoot,
            RunAsAny,
        }
        let (rule, ranges) = self.rule_and_ranges("runAsUser")?;
        Ok(match rule {
            Rule::MustRunAs => UserRule::Within(Ranges::Fixed(self.needed("runAsUser", ranges))),
            Rule::MustRunAsNonRoot => UserRule::NonRoot,
            Rule::RunAsAny => UserRule::Any,
        })
    }

    fn groups(&mut self, key: &'a str) -> Read<'a, GroupRule> {
        #[derive(Deserialize)]
        enum Rule {
            MustRunAs,
            MayRunAs,
            RunAsAny,
        }
        let (rule, ranges) = self.rule_and_ranges(key)?;
        Ok(match rule {
            Rule::MustRunAs => GroupRule::Must(Ranges::Fixed(self.needed(key, ranges))),
            Rule::MayRunAs => GroupRule::May(self.needed(key, ranges)),
            Rule::RunAsAny => GroupRule::Any,
        })
    }

    fn run_as_group(&mut self) -> Read<'a, GroupRule> {
        let Some(node) = self.spec.get("runAsGroup").present() else { return Ok(GroupRule::Any) };
        let (rule, ranges) = (self.groups("runAsGroup")?, node.get("ranges"));
        match rule {
            GroupRule::Any => require(ranges.items().len() == 0, ranges, "must be empty")?,
            _ => require(ranges.items().len() > 0, ranges, "must provide at least one range")?,
        }
        Ok(rule)
    }

    fn selinux(&mut self) -> Read<'a, Option<SeLinux<String>>> {
        #[derive(Deserialize, PartialEq)]
        enum Rule {
            MustRunAs,
            RunAsAny,
        }
        let node = self.spec.get("seLinux");
        only_fields(node, &["rule", "seLinuxOptions"])?;
        let (rule, options) = (rule::<Rule>(node)?, node.get("seLinuxOptions"));
        if rule == Rule::MustRunAs && options.is_null() {
            self.incomplete = Some(options);
        }
        Ok(options.decode::<Option<_>>()?.filter(|_| rule == Rule::MustRunAs))
    }

    fn rule_and_ranges<R: Deserialize<'a>>(&self, key: &'a str) -> Read<'a, (R, Vec<Range>)> {
        let node = self.spec.get(key);
        only_fields(node, &["rule", "ranges"])?;
        Ok((rule(node)?, ranges(node.get("ranges"))?))
    }

    fn needed(&mut self, key: &'a str, ranges: Vec<Range>) -> Vec<Range> {
        if ranges.is_empty() {
            self.incomplete = Some(self.spec.get(key).get("ranges"));
        }
        ranges
    }
}

fn rule<'a, R: Deserialize<'a>>(strategy: Node<'a>) -> Read<'a, R> {
    let rule = strategy.get("rule");
    require(!rule.is_null(), rule, "a rule is required, such as `RunAsAny`")?;
    rule.decode()
}

fn volumes(spec: Node<'_>) -> Read<'_, Volumes> {
    let names: Vec<String> = spec.get("volumes").decode_or_default()?;
    let known = || volume_source_keys().map(|key| VolumeTypes::name(System::Psp, key));
    for item in spec.get("volumes").items() {
        let name = item.text();
        if name != "*" && known().all(|known| known != name) {
            let nearest = nearest(name, known()).unwrap_or_default();
            return Err(item.invalid(format_args!(
                "unknown volume type `{name}`; the nearest is `{nearest}`"
            )));
        }
    }
    let host_paths: Vec<HostPath> = spec.get("allowedHostPaths").decode_or_default()?;
    for prefix in spec.get("allowedHostPaths").items().map(|item| item.get("pathPrefix")) {
        require(!prefix.text().is_empty(), prefix, "is required")?;
        require(!climbs(prefix.text()), prefix, "must not contain '..'")?;
    }
    Ok(Volumes {
        types: match lists(&names, "*") {
            true => VolumeTypes::ALL,
            false => VolumeTypes::named(System::Psp, |name| lists(&names, name)),
        },
        flex_drivers: drivers(spec.get("allowedFlexVolumes"), &["driver"])?,
        csi_drivers: drivers(spec.get("allowedCSIDrivers"), &["name"])?,
        host_paths,
    })
}

fn seccomp(annotations: Node<'_>) -> Read<'_, Choices> {
    let allowed = annotations.get("seccomp.security.alpha.kubernetes.io/allowedProfileNames");
    let default = annotations.get("seccomp.security.alpha.kubernetes.io/defaultProfileName");
    let choices = profiles(allowed, default)?;
    if !allowed.text().is_empty() {
        let mut names = allowed.text().split(',').filter(|&name| name != "*");
        names.try_for_each(|name| check_seccomp_profile(name, allowed))?;
    }
    choices.default.iter().try_for_each(|name| check_seccomp_profile(name, default))?;
    Ok(choices)
}

fn apparmor(annotations: Node<'_>) -> Read<'_, Option<Choices>> {
    let allowed = annotations.get("apparmor.security.beta.kubernetes.io/allowedProfileNames");
    let default = annotations.get("apparmor.security.beta.kubernetes.io/defaultProfileName");
    let choices = profiles(allowed, default)?;
    let listed = allowed.text().split(',').map(|name| (name, allowed));
    for (name, node) in listed.chain([(default.text(), default)]) {
        let is_valid = name.is_empty() || Profile::from_apparmor_annotation(name).is_some();
        require(is_valid, node, format_args!("invalid AppArmor profile name: `{name}`"))?;
    }
    Ok((choices.allowed.is_some() || choices.default.is_some()).then_some(choices))
}

fn profiles<'a>(allowed: Node<'a>, default: Node<'a>) -> Read<'a, Choices> {
    let allowed: Option<&str> = allowed.decode()?;
    Ok(Choices {
        allowed: allowed.map(|list| list.split(',').map(String::from).collect()),
        default: default.decode::<Option<String>>()?.filter(|name| !name.is_empty()),
    })
}

fn runtime_class(node: Node<'_>) -> Read<'_, Choices> {
    only_fields(node, &["allowedRuntimeClassNames", "defaultRuntimeClassName"])?;
    let [list, name] = ["allowedRuntimeClassNames", "defaultRuntimeClassName"].map(|k| node.get(k));
    let (allowed, default): (Vec<String>, Option<String>) =
        (list.decode_or_default()?, name.decode()?);
    for (index, item) in list.items().enumerate() {
        require(!lists(&allowed[..index], item.text()), item, "this name is listed twice")?;
        require(item.text() != "*" || allowed.len() == 1, item, "`*` must stand alone")?;
    }
    for item in list.items().filter(|item| item.text() != "*").chain(name.present()) {
        require(names::subdomain(item.text()).is_empty(), item, "not a valid RuntimeClass name")?;
    }
    if let Some(default) = &default {
        let is_allowed = lists(&allowed, default) || lists(&allowed, "*");
        require(is_allowed, name, "the default must be in `allowedRuntimeClassNames`")?;
    }
    Ok(Choices { allowed: Some(allowed), default })
}

fn proc_mounts(node: Node<'_>) -> Read<'_, Vec<String>> {
    let types: Vec<String> = node.decode_or_default()?;
    for item in node.items() {
        let is_known = ["Default", "Unmasked"].contains(&item.text());
        require(is_known, item, "expected `Default` or `Unmasked`")?;
    }
    Ok(if types.is_empty() { vec!["Default".into()] } else { types })
}
