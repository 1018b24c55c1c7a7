//! Reaching the host: its namespaces, its ports, its network through probes, and its processes.

use podgate_document::Node;

use super::{Check, Offence, Owner, security_fields};
use crate::Container;

/// `hostNetwork`, `hostPID` and `hostIPC`.
pub(super) const NAMESPACES: Check = Check {
    rule: "pod-security/host-namespaces",
    find: |pod, _, found| {
        for shown in ["hostNetwork=true", "hostPID=true", "hostIPC=true"] {
            let field = pod.spec.get(shown.trim_end_matches("=true"));
            if field.is_true() {
                found.push(
                    Offence::set(Owner::Pod, field, "remove this, or set it to false")
                        .shown_as(shown),
                );
            }
        }
    },
    word: |arena, offences| {
        arena.format(format_args!("host namespaces ({})", offences.values().unquoted()))
    },
};

/// `ports[].hostPort`.
pub(super) const PORTS: Check = Check {
    rule: "pod-security/host-ports",
    find: |pod, _, found| {
        let help = match pod.spec.value().get("hostNetwork").is_true() {
            true => "remove `hostNetwork`, which makes every port a host port",
            false => "remove `hostPort`, and expose the port through a Service",
        };
        for container in pod.containers {
            for field in container.node.get("ports").items().map(|port| port.get("hostPort")) {
                if let Some(port) = field.as_int().filter(|&port| port != 0) {
                    found.push(
                        Offence::set(container, field, help).shown_as(field.arena().format(port)),
                    );
                }
            }
        }
    },
    word: |arena, offences| {
        let (containers, uses) = (offences.containers(), offences.owners().uses());
        let ports = offences.values().sorted();
        arena.format(format_args!(
            "hostPort ({containers} {uses} hostPort{} {})",
            ports.plural(),
            ports.unquoted()
        ))
    },
};

/// `host` in probes and lifecycle hooks, which the kubelet would connect to.
pub(super) const PROBES: Check = Check {
    rule: "pod-security/host-probes",
    find: |pod, _, found| {
        for container in pod.containers {
            let actions = handlers(container)
                .flat_map(|handler| [handler.get("httpGet"), handler.get("tcpSocket")]);
            let hosts =
                actions.map(|action| action.get("host")).filter(|host| !host.text().is_empty());
            found.extend(hosts.map(|host| {
                Offence::set(container, host, "remove `host` to reach the pod itself")
            }));
        }
    },
    word: |arena, offences| {
        let owners = offences.owners().sorted();
        let (uses, containers) = (owners.uses(), owners.counted("container"));
        let hosts = offences.values().sorted().counted("probe or lifecycle host");
        arena.format(format_args!("probe or lifecycle host ({containers} {uses} {hosts})"))
    },
};

/// `securityContext.windowsOptions.hostProcess`.
pub(super) const PROCESS: Check = Check {
    rule: "pod-security/windows-host-process",
    find: |pod, _, found| {
        for (owner, options) in security_fields(pod, "windowsOptions") {
            let field = options.get("hostProcess");
            if field.is_true() {
                found.push(Offence::set(owner, field, "remove this, or set it to false"));
            }
        }
    },
    word: |arena, offences| {
        let setters = offences.setters();
        arena.format(format_args!(
            "hostProcess ({setters} must not set securityContext.windowsOptions.hostProcess=true)"
        ))
    },
};

fn handlers<'a>(container: &Container<'a>) -> impl Iterator<Item = Node<'a>> {
    let probes =
        ["livenessProbe", "readinessProbe", "startupProbe"].map(|key| container.node.get(key));
    let lifecycle = container.node.get("lifecycle");
    probes
        .into_iter()
        .chain(["postStart", "preStop"].map(|key| lifecycle.get(key)))
        .filter_map(Node::present)
}
