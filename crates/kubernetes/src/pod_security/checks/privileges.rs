//! `privileged`, `allowPrivilegeEscalation` and `procMount` in each container's security context.

use podgate_document::Value;

use super::{Check, Offence, Pod, Version, is_spared_as_windows, is_spared_in_user_namespace};
use crate::Container;

pub(super) const PRIVILEGED: Check = Check {
    rule: "pod-security/privileged",
    find: |pod, _, found| {
        for container in pod.containers {
            let field = container.security.get("privileged");
            if field.is_true() {
                found.push(Offence::set(
                    container,
                    field,
                    "remove this, and add only the capabilities needed",
                ));
            }
        }
    },
    word: |arena, offences| {
        let containers = offences.containers();
        arena.format(format_args!(
            "privileged ({containers} must not set securityContext.privileged=true)"
        ))
    },
};

pub(super) const ESCALATION: Check = Check {
    rule: "pod-security/allow-privilege-escalation",
    find: find_escalation,
    word: |arena, offences| {
        arena.format(format_args!(
            "allowPrivilegeEscalation != false ({} must set securityContext.allowPrivilegeEscalation=false)",
            offences.containers()
        ))
    },
};

pub(super) const PROC_MOUNT_RESTRICTED: Check = Check {
    rule: "pod-security/proc-mount",
    find: find_proc_mount,
    word: |arena, offences| {
        let (containers, values) = (offences.containers(), offences.values().sorted());
        arena.format(format_args!(
            "procMount ({containers} must not set securityContext.procMount to {values})"
        ))
    },
};

pub(super) const PROC_MOUNT_BASELINE: Check = Check {
    find: |pod, version, found| {
        if !is_spared_in_user_namespace(pod, version) {
            find_proc_mount(pod, version, found);
        }
    },
    ..PROC_MOUNT_RESTRICTED
};

fn find_proc_mount<'a>(pod: &Pod<'a>, _: Version, found: &mut Vec<Offence<'a>>) {
    for container in pod.containers {
        let field = container.security.get("procMount");
        if field.as_str().is_some_and(|mount| mount != "Default") {
            found.push(Offence::set(container, field, "remove this, or set it to `Default`"));
        }
    }
}

fn find_escalation<'a>(pod: &Pod<'a>, version: Version, found: &mut Vec<Offence<'a>>) {
    if is_spared_as_windows(pod, version) {
        return;
    }
    for container in pod.containers {
        let field = container.security.get("allowPrivilegeEscalation");
        match field.as_bool() {
            Some(false) => {}
            Some(true) => found.push(Offence::set(container, field, "set this to false")),
            None => {
                let fill =
                    (!pod.is_windows() && !must_escalate(container)).then_some(Value::Bool(false));
                let help =
                    "set `allowPrivilegeEscalation: false` in the container's `securityContext`";
                found.push(Offence::unset(container, field, fill, help));
            }
        }
    }
}

/// The API server refuses `allowPrivilegeEscalation: false` beside these.
fn must_escalate(container: &Container<'_>) -> bool {
    let security = container.security.value();
    security.get("privileged").is_true()
        || security.get("capabilities").get("add").items().contains(&"CAP_SYS_ADMIN".into())
}
