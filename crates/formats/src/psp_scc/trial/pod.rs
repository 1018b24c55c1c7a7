//! The checks of the pod itself, in the originals' order.

use std::ops::ControlFlow::Continue;

use podgate_document::Path;
use podgate_kubernetes::words::quoted;

use super::wording::{GRANT_ANOTHER, joined};
use super::{Edit, Flow, Place, Trial};
use crate::psp_scc::model::{Sysctls, lists};
use crate::psp_scc::system::{Check, System};

const SAFE_SYSCTLS: &[&str] = &[
    "kernel.shm_rmid_forced",
    "net.ipv4.ip_local_port_range",
    "net.ipv4.tcp_syncookies",
    "net.ipv4.ping_group_range",
    "net.ipv4.ip_unprivileged_port_start",
];
const ALSO_SAFE_IN_OPENSHIFT: &[&str] = &[
    "net.ipv4.tcp_keepalive_time",
    "net.ipv4.tcp_fin_timeout",
    "net.ipv4.tcp_keepalive_intvl",
    "net.ipv4.tcp_keepalive_probes",
    "net.ipv4.ip_local_reserved_ports",
    "net.ipv4.tcp_rmem",
    "net.ipv4.tcp_wmem",
];

impl<'a> Trial<'_, 'a> {
    pub(super) fn pod(&mut self) -> Flow {
        self.pod_groups()?;
        self.pod_seccomp()?;
        self.pod_selinux()?;
        for check in [Check::HostNetwork, Check::HostPid, Check::HostIpc] {
            self.host_namespace(check, None)?;
        }
        self.host_users()?;
        self.sysctls()?;
        self.volumes()?;
        self.runtime_class()?;
        self.settle_uids()
    }

    pub(super) fn host_namespace(&mut self, check: Check, place: Place<'_, 'a>) -> Flow {
        let (subject, policy) = (self.subject, self.policy);
        let (is_used, is_allowed, key, name) = match check {
            Check::HostNetwork => {
                (subject.host_network, policy.host_network, "hostNetwork", "network")
            }
            Check::HostPid => (subject.host_pid, policy.host_pid, "hostPID", "PID"),
            _ => (subject.host_ipc, policy.host_ipc, "hostIPC", "IPC"),
        };
        if is_allowed || !is_used {
            return Continue(());
        }
        let describe = |t: &Self| {
            let node = subject.pod.spec.get(key);
            let at = match (t.system, place) {
                (System::Scc, None) => t.at_path(node.path()).to_string(),
                _ => t.at(place, key).to_string(),
            };
            t.invalid(node, at, true, format_args!("Host {name} is not allowed to be used"))
                .help(GRANT_ANOTHER)
        };
        match place {
            None => self.fault(check, None, describe),
            Some(member) => self.echo(check, member, describe),
        }
    }

    fn host_users(&mut self) -> Flow {
        if self.policy.host_users || !self.subject.host_users {
            return Continue(());
        }
        self.fault(Check::HostUsers, None, |t| {
            let node = t.subject.pod.spec.get("hostUsers");
            t.invalid(node, t.at_path(node.path()), node.value(), "Host Users must be set to false")
                .help("set hostUsers: false, to run in a user namespace")
        })
    }

    fn sysctls(&mut self) -> Flow {
        let Sysctls { allowed_unsafe, forbidden } = &self.policy.sysctls;
        for (index, sysctl) in self.subject.sysctls.iter().enumerate() {
            let name = sysctl.get("name").text();
            let is_in = |patterns: &[String]| patterns.iter().any(|p| Sysctls::matches(p, name));
            let is_safe = SAFE_SYSCTLS.contains(&name)
                || (self.system == System::Scc && ALSO_SAFE_IN_OPENSHIFT.contains(&name));
            let is_forbidden = is_in(forbidden);
            if !is_forbidden && (is_safe || is_in(allowed_unsafe)) {
                continue;
            }
            let noun = if is_forbidden { "sysctl" } else { "unsafe sysctl" };
            self.fault(Check::Sysctls, None, |t| {
                let list = t.subject.pod.security.get("sysctls");
                let node = list.at(Path::ROOT.join(t.arena, index));
                let (root, path, name) = (t.system.pick("pod.", ""), node.path(), quoted(name));
                t.objection(
                    node,
                    format_args!("{root}{path}: Forbidden: {noun} {name} is not allowed"),
                )
                .help(GRANT_ANOTHER)
            })?;
        }
        Continue(())
    }

    fn runtime_class(&mut self) -> Flow {
        let Some(choices) = &self.policy.runtime_class else { return Continue(()) };
        let node = |t: &Self| t.subject.pod.spec.get("runtimeClassName");
        let allowed = choices.allowed.as_deref().unwrap_or_default();
        match (self.subject.runtime_class, &choices.default) {
            (None, Some(default)) => {
                self.fill(Check::RuntimeClass, None, |t| Edit::set(node(t), default.as_str()))?;
                Continue(())
            }
            (Some(name), _) if !lists(allowed, name) && !lists(allowed, "*") => {
                self.fault(Check::RuntimeClass, None, |t| {
                    let error =
                        format_args!("spec.runtimeClassName: Invalid value: {}", quoted(name));
                    let help = format_args!("remove it, or use one of [{}]", joined(allowed, ", "));
                    t.objection(node(t), error).help(t.arena.format(help))
                })
            }
            _ => Continue(()),
        }
    }
}
