//! A pod's security settings, read once so that each candidate only compares them.

use foldhash::{HashMap, HashSet};
use podgate_document::{Arena, Node, Value};
use podgate_kubernetes::profile::{
    APPARMOR_CONTAINER, Profile, SECCOMP_CONTAINER, SECCOMP_POD, by_container,
};
use podgate_kubernetes::{Container, Pod};

use super::model::{SeLinux, VolumeTypes};
use super::system::System;

pub(super) struct Subject<'a> {
    pub pod: Pod<'a>,
    pub host_network: bool,
    pub host_pid: bool,
    pub host_ipc: bool,
    pub host_users: bool,
    pub fs_group: Option<i64>,
    pub supplemental_groups: &'a [i64],
    pub selinux: Option<SeLinux<&'a str>>,
    pub seccomp: Profiles<'a>,
    pub sysctls: &'a [Value<'a>],
    pub runtime_class: Option<&'a str>,
    pub volumes: Vec<Volume<'a>>,
    pub containers: Vec<Member<'a>>,
}

/// A container, with what it inherits from its pod where it says nothing.
pub(super) struct Member<'a> {
    pub container: &'a Container<'a>,
    /// Whether this request adds it to a running pod.
    pub is_added: bool,
    pub user: Option<i64>,
    pub group: Option<i64>,
    pub non_root: Option<bool>,
    pub privileged: bool,
    pub read_only_root: Option<bool>,
    pub escalation: Option<bool>,
    pub proc_mount: &'a str,
    pub adds: &'a [Value<'a>],
    pub drops: &'a [Value<'a>],
    pub host_ports: &'a [Node<'a>],
    /// These two are the container's own.
    pub selinux: Option<SeLinux<&'a str>>,
    pub seccomp: Profiles<'a>,
    pub apparmor: Option<AppArmor<'a>>,
}

/// A seccomp profile in its two places, both spelt as in an annotation. Empty where unset.
#[derive(Clone, Copy)]
pub(super) struct Profiles<'a> {
    pub annotation: &'a str,
    pub field: &'a str,
}

/// An AppArmor profile, spelt as in an annotation, and where it is set.
#[derive(Clone, Copy)]
pub(super) struct AppArmor<'a> {
    pub profile: &'a str,
    pub at: Node<'a>,
}

pub(super) struct Volume<'a> {
    /// The volume's source, such as its `hostPath`.
    pub source: Node<'a>,
    pub volume: Node<'a>,
    pub key: &'a str,
    /// A policy must allow one of these. A service account's token also passes as a `secret`, or by its own name.
    pub types: [VolumeTypes; 3],
    /// For a host path, the mounts that can write to it.
    pub writers: Vec<(usize, Node<'a>)>,
}

impl<'a> Subject<'a> {
    pub fn read(system: System, pod: Pod<'a>, added: &HashSet<&str>) -> Self {
        let arena = pod.node.arena();
        let (spec, security) = (pod.spec.value(), pod.security.value());
        let [seccomps, apparmors] =
            [SECCOMP_CONTAINER, APPARMOR_CONTAINER].map(|prefix| by_container(&pod, prefix));
        let pod_apparmor = apparmor_field(pod.security);
        let member = |container: &'a Container<'a>| {
            let own = container.security.value();
            let effective =
                |key| own.find(key).filter(|v| !v.is_null()).unwrap_or(security.get(key));
            let on_host = |port: &Node| port.value().get("hostPort").as_int().unwrap_or(0) > 0;
            Member {
                container,
                is_added: added.contains(container.name),
                user: effective("runAsUser").as_int(),
                group: effective("runAsGroup").as_int(),
                non_root: effective("runAsNonRoot").as_bool(),
                privileged: own.get("privileged").is_true(),
                read_only_root: own.get("readOnlyRootFilesystem").as_bool(),
                escalation: own.get("allowPrivilegeEscalation").as_bool(),
                proc_mount: own.get("procMount").as_str().unwrap_or("Default"),
                adds: own.get("capabilities").get("add").items(),
                drops: own.get("capabilities").get("drop").items(),
                host_ports: arena.collect(container.node.get("ports").items().filter(on_host)),
                selinux: selinux(own),
                seccomp: Profiles {
                    annotation: seccomps.get(container.name).map_or("", |node| node.text()),
                    field: spelt(arena, own.get("seccompProfile")),
                },
                apparmor: apparmor(container, apparmors.get(container.name).copied(), pod_apparmor),
            }
        };
        let groups = security.get("supplementalGroups").items();
        Self {
            pod,
            host_network: spec.get("hostNetwork").is_true(),
            host_pid: spec.get("hostPID").is_true(),
            host_ipc: spec.get("hostIPC").is_true(),
            host_users: spec.get("hostUsers") != Value::Bool(false),
            fs_group: security.get("fsGroup").as_int(),
            supplemental_groups: arena.collect(groups.iter().map(|id| id.as_int().unwrap_or(0))),
            selinux: selinux(security),
            seccomp: Profiles {
                annotation: pod.annotations().value().get(SECCOMP_POD).text(),
                field: spelt(arena, security.get("seccompProfile")),
            },
            sysctls: security.get("sysctls").items(),
            runtime_class: spec.get("runtimeClassName").as_str(),
            volumes: volumes(system, &pod),
            containers: pod.containers.iter().map(member).collect(),
        }
    }
}

fn selinux<'a>(security: Value<'a>) -> Option<SeLinux<&'a str>> {
    let options = security.get("seLinuxOptions");
    let part = |key| options.get(key).text();
    (!options.is_null()).then(|| SeLinux {
        level: part("level"),
        role: part("role"),
        r#type: part("type"),
        user: part("user"),
    })
}

/// A profile field as an annotation would spell it. An unknown type stays as it is, to be refused.
fn spelt<'a>(arena: &'a Arena, field: Value<'a>) -> &'a str {
    match Profile::from_field(field) {
        Some(Profile::RuntimeDefault) => "runtime/default",
        Some(Profile::Unconfined) => "unconfined",
        Some(Profile::Localhost(name)) => arena.format(format_args!("localhost/{name}")),
        None => field.get("type").text(),
    }
}

/// PodSecurityPolicy knew only the annotation. The fields that came later must not get round it.
fn apparmor<'a>(
    own: &Container<'a>,
    annotation: Option<Node<'a>>,
    of_pod: Option<AppArmor<'a>>,
) -> Option<AppArmor<'a>> {
    let annotated = annotation.map(|at| AppArmor { profile: at.text(), at });
    apparmor_field(own.security).or(annotated.filter(|set| !set.profile.is_empty())).or(of_pod)
}

fn apparmor_field(security: Node<'_>) -> Option<AppArmor<'_>> {
    let profile = spelt(security.arena(), security.value().get("appArmorProfile"));
    (!profile.is_empty()).then(|| AppArmor { profile, at: security.get("appArmorProfile") })
}

fn volumes<'a>(system: System, pod: &Pod<'a>) -> Vec<Volume<'a>> {
    let mut volumes = Vec::new();
    for volume in pod.volumes() {
        let mut add = |key: &'a str, source: Node<'a>| {
            let own = VolumeTypes::of_key(key).unwrap_or(VolumeTypes::UNKNOWN);
            let is_token = key == "projected" && is_token(system, source.value());
            let types = match is_token {
                true => [own, VolumeTypes::of_key("secret").unwrap_or(own), VolumeTypes::TOKEN],
                false => [own; 3],
            };
            volumes.push(Volume { source, volume, key, types, writers: Vec::new() });
        };
        let mut sources = volume.entries().filter(|(key, node)| *key != "name" && !node.is_null());
        match sources.next() {
            None => add("emptyDir", volume),
            Some(first) => {
                [first].into_iter().chain(sources).for_each(|(key, node)| add(key, node))
            }
        }
    }
    let host_paths = volumes.iter_mut().filter(|volume| volume.key == "hostPath");
    let mut by_name: HashMap<_, _> = host_paths.map(|v| (v.volume.get("name").text(), v)).collect();
    if !by_name.is_empty() {
        for (index, container) in pod.containers.iter().enumerate() {
            let mounts = container.node.get("volumeMounts").items();
            for mount in mounts.filter(|mount| !mount.get("readOnly").is_true()) {
                if let Some(volume) = by_name.get_mut(mount.get("name").text()) {
                    volume.writers.push((index, mount));
                }
            }
        }
    }
    volumes
}

/// Whether a projected volume holds only what the API server gives a pod for its service account.
fn is_token(system: System, projected: Value<'_>) -> bool {
    let is_only = |map: Value<'_>, file: &str| match map.get("items").items() {
        [item] => item.get("key").text() == file && item.get("path").text() == file,
        _ => false,
    };
    let is_part = |(key, part): &(&str, Value<'_>)| match *key {
        _ if part.is_null() => true,
        "serviceAccountToken" => {
            part.get("path").text() == "token" && part.get("audience").text().is_empty()
        }
        "configMap" => match (system, part.get("name").text()) {
            (System::Psp, name) => name == "kube-root-ca.crt",
            (System::Scc, "kube-root-ca.crt") => is_only(*part, "ca.crt"),
            (System::Scc, "openshift-service-ca.crt") => is_only(*part, "service-ca.crt"),
            (System::Scc, _) => false,
        },
        "downwardAPI" => part.get("items").items().iter().all(|item| {
            let field = item.get("fieldRef");
            item.get("path").text() == "namespace"
                && field.get("fieldPath").text() == "metadata.namespace"
                && ["v1", ""].contains(&field.get("apiVersion").text())
        }),
        _ => false,
    };
    let is_source =
        |source: &Value<'_>| !source.entries().is_empty() && source.entries().iter().all(is_part);
    projected.get("sources").items().iter().all(is_source)
}
