//! The checks of each container, in the originals' order.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::ControlFlow::Continue;

use podgate_document::{Arena, Path, Value};
use podgate_kubernetes::words::quoted;

use super::wording::{GRANT_ANOTHER, joined, within_spec};
use super::{Edit, Flow, Trial};
use crate::psp_scc::model::{Capabilities, Range, lists};
use crate::psp_scc::subject::Member;
use crate::psp_scc::system::{Check, System};

/// The one spelling that the API server takes to imply privilege escalation.
const SYS_ADMIN: &str = "CAP_SYS_ADMIN";
const PRIVILEGED_CONFLICT: &str =
    "cannot set `allowPrivilegeEscalation` to false and `privileged` to true";
const SYS_ADMIN_CONFLICT: &str =
    "cannot set `allowPrivilegeEscalation` to false and `capabilities.Add` CAP_SYS_ADMIN";

impl<'a> Trial<'_, 'a> {
    pub(super) fn container(&mut self, member: &Member<'a>) -> Flow {
        let (place, is_scc) = (Some(member), self.system == System::Scc);
        self.user(member)?;
        self.groups(Check::Group, place, &self.policy.group, member.group.as_slice())?;
        self.selinux(place)?;
        self.apparmor(member)?;
        self.seccomp(member)?;
        self.privileged(member)?;
        self.proc_mount(member)?;
        let adds_sys_admin = self.fill_capabilities(member)?;
        self.added_capabilities(member)?;
        if is_scc {
            self.host_namespace(Check::HostNetwork, place)?;
        }
        self.host_ports(member)?;
        if is_scc {
            self.host_namespace(Check::HostPid, place)?;
            self.host_namespace(Check::HostIpc, place)?;
        }
        self.read_only_root(member)?;
        self.escalation(member, adds_sys_admin)
    }

    fn privileged(&mut self, member: &Member<'a>) -> Flow {
        if self.policy.privileged || !member.privileged {
            return Continue(());
        }
        let detail = "Privileged containers are not allowed";
        self.refuse(Check::Privileged, member, "privileged", detail, GRANT_ANOTHER)
    }

    fn proc_mount(&mut self, member: &Member<'a>) -> Flow {
        if self.policy.proc_mounts.as_ref().is_none_or(|types| lists(types, member.proc_mount)) {
            return Continue(());
        }
        self.fault(Check::ProcMount, Some(member), |t| {
            let (node, at) =
                (member.container.security.get("procMount"), t.at(Some(member), "procMount"));
            t.invalid(node, at, quoted(member.proc_mount), "ProcMountType is not allowed")
                .help("use a type in the policy's allowedProcMountTypes")
        })
    }

    /// Returns whether the container ends up adding [`SYS_ADMIN`].
    fn fill_capabilities(&mut self, member: &Member<'a>) -> Flow<bool> {
        let Capabilities { default_add, required_drop, .. } = &self.policy.capabilities;
        let has = |list: &[Value<'_>], name: &str| list.iter().any(|item| item.text() == name);
        let new_adds =
            default_add.iter().filter(|name| !has(member.adds, name) && !has(member.drops, name));
        let adds_sys_admin = has(member.adds, SYS_ADMIN);
        if new_adds.clone().next().is_none()
            && required_drop.iter().all(|name| has(member.drops, name))
        {
            return Continue(adds_sys_admin);
        }
        let gains_sys_admin = new_adds.clone().any(|name| name == SYS_ADMIN);
        let is_filled = self.fill(Check::Capabilities, Some(member), |t| {
            let node = member.container.security.get("capabilities");
            let others = node.value().entries().iter().copied();
            let others = others.filter(|(key, _)| !["add", "drop"].contains(key));
            let lists = [
                ("add", sorted_union(t.arena, member.adds, new_adds)),
                ("drop", sorted_union(t.arena, member.drops, required_drop.iter())),
            ];
            let lists = lists.into_iter().filter(|(_, list)| !list.items().is_empty());
            let conflict = gains_sys_admin && member.escalation == Some(false);
            Edit {
                conflict: conflict.then_some(SYS_ADMIN_CONFLICT),
                ..Edit::set(node, t.arena.map(others.chain(lists)))
            }
        })?;
        Continue(adds_sys_admin || (is_filled && gains_sys_admin))
    }

    fn added_capabilities(&mut self, member: &Member<'a>) -> Flow {
        let Capabilities { allowed, default_add, .. } = &self.policy.capabilities;
        for (index, name) in member.adds.iter().map(|name| name.text()).enumerate() {
            if !lists(allowed, name) && !lists(default_add, name) && !lists(allowed, "*") {
                self.fault(Check::Capabilities, Some(member), |t| {
                    let list = member.container.security.get("capabilities").get("add");
                    let node = list.at(Path::ROOT.join(t.arena, index));
                    let at = t.at(Some(member), "capabilities.add");
                    t.invalid(node, at, quoted(name), "capability may not be added")
                        .help(GRANT_ANOTHER)
                })?;
            }
        }
        Continue(())
    }

    fn host_ports(&mut self, member: &Member<'a>) -> Flow {
        let allowed = &self.policy.host_ports;
        for node in member.host_ports {
            let port = node.value().get("hostPort").as_int().unwrap_or_default();
            if Range::any_holds(allowed, port) {
                continue;
            }
            self.fault(Check::HostPorts, Some(member), |t| {
                let (node, container) = (node.get("hostPort"), member.container.node.path());
                let objection = match t.system {
                    System::Psp => {
                        let allowed = joined(allowed.iter().map(|&range| ports(range)), ",");
                        let detail = format_args!(
                            "Host port {port} is not allowed to be used. Allowed ports: [{allowed}]"
                        );
                        t.invalid(node, format_args!("{container}.hostPort"), port, detail)
                    }
                    System::Scc => {
                        let at = t.at(Some(member), within_spec(container) + ".hostPort");
                        t.invalid(node, at, port, "Host ports are not allowed to be used")
                    }
                };
                objection.help(match t.subject.host_network {
                    true => "with hostNetwork, every container port is a host port",
                    false => GRANT_ANOTHER,
                })
            })?;
        }
        Continue(())
    }

    fn read_only_root(&mut self, member: &Member<'a>) -> Flow {
        const KEY: &str = "readOnlyRootFilesystem";
        match member.read_only_root {
            None if self.policy.read_only_root => {
                let edit = |_: &Self| Edit::set(member.container.security.get(KEY), true);
                self.fill(Check::ReadOnlyRoot, Some(member), edit).map_continue(drop)
            }
            Some(false) if self.policy.read_only_root => {
                let detail = "ReadOnlyRootFilesystem must be set to true";
                let help = "set it to true, and mount an emptyDir where the container writes";
                self.refuse(Check::ReadOnlyRoot, member, KEY, detail, help)
            }
            _ => Continue(()),
        }
    }

    fn escalation(&mut self, member: &Member<'a>, adds_sys_admin: bool) -> Flow {
        const KEY: &str = "allowPrivilegeEscalation";
        let rule = &self.policy.escalation;
        let conflict = if member.privileged {
            Some(PRIVILEGED_CONFLICT)
        } else {
            adds_sys_admin.then_some(SYS_ADMIN_CONFLICT)
        };
        let default = rule.default.filter(|_| self.system == System::Psp || conflict.is_none());
        match (member.escalation, default.or((!rule.allowed).then_some(false))) {
            (None, Some(value)) => {
                let edit = |_: &Self| Edit {
                    conflict: conflict.filter(|_| !value),
                    ..Edit::set(member.container.security.get(KEY), value)
                };
                self.fill(Check::Escalation, Some(member), edit).map_continue(drop)
            }
            (Some(true), _) if !rule.allowed => {
                let detail = "Allowing privilege escalation for containers is not allowed";
                self.refuse(Check::Escalation, member, KEY, detail, GRANT_ANOTHER)
            }
            _ => Continue(()),
        }
    }

    /// Refuses what the container has set a field of its own security context to.
    fn refuse(
        &mut self,
        check: Check,
        member: &Member<'a>,
        key: &'a str,
        detail: &str,
        help: &'a str,
    ) -> Flow {
        self.fault(check, Some(member), |t| {
            let node = member.container.security.get(key);
            t.invalid(node, t.at(Some(member), key), node.value(), detail).help(help)
        })
    }
}

fn sorted_union<'a>(
    arena: &'a Arena,
    own: &[Value<'a>],
    more: impl Iterator<Item = &'a String>,
) -> Value<'a> {
    let names: BTreeSet<_> =
        own.iter().map(|name| name.text()).chain(more.map(String::as_str)).collect();
    arena.list(names.into_iter().map(Value::Str))
}

fn ports(Range { min, max }: Range) -> impl fmt::Display {
    fmt::from_fn(move |f| if min == max { write!(f, "{min}") } else { write!(f, "{min}-{max}") })
}
