//! `securityContext.capabilities` of each container.

use std::fmt::{self, Display};

use podgate_document::Value;

use super::{Check, Offence, Offences, Pod, Version, is_spared_as_windows};

const RULE: &str = "pod-security/capabilities";

/// What container runtimes grant by default, less `NET_RAW`.
const DEFAULTS: &[&str] = &[
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

pub(super) const BASELINE: Check = Check {
    rule: RULE,
    find: |pod, _, found| find_added(pod, DEFAULTS, found),
    word: |arena, added| {
        arena.format(format_args!("non-default capabilities ({})", must_not_add(added)))
    },
};

pub(super) const RESTRICTED: Check = Check {
    rule: RULE,
    find: find_unrestricted,
    word: |arena, offences| {
        let (kept, added) = offences.split(|offence| offence.value.is_none());
        let must_drop = (!kept.is_empty()).then(|| {
            format!(
                r#"{} must set securityContext.capabilities.drop=["ALL"]"#,
                Offences(&kept).containers()
            )
        });
        let must_not_add = (!added.is_empty()).then(|| must_not_add(Offences(&added)).to_string());
        let details: Vec<_> = must_drop.into_iter().chain(must_not_add).collect();
        arena.format(format_args!("unrestricted capabilities ({})", details.join("; ")))
    },
};

fn find_added<'a>(pod: &Pod<'a>, allowed: &[&str], found: &mut Vec<Offence<'a>>) {
    for container in pod.containers {
        let added = container.security.get("capabilities").get("add").items();
        let forbidden = added.filter(|capability| !allowed.contains(&capability.text()));
        found.extend(
            forbidden
                .map(|capability| Offence::set(container, capability, "remove this capability")),
        );
    }
}

fn find_unrestricted<'a>(pod: &Pod<'a>, version: Version, found: &mut Vec<Offence<'a>>) {
    const ALL: Value<'_> = Value::Str("ALL");
    if is_spared_as_windows(pod, version) {
        return;
    }
    for container in pod.containers {
        let drop = container.security.get("capabilities").get("drop");
        let dropped = drop.value().items();
        if !dropped.contains(&ALL) {
            let fill = (!pod.is_windows())
                .then(|| drop.arena().list(dropped.iter().copied().chain([ALL])));
            let help = "add `ALL` to the container's `securityContext.capabilities.drop`";
            found.push(Offence::unset(container, drop, fill, help));
        }
    }
    find_added(pod, &["NET_BIND_SERVICE"], found);
}

fn must_not_add(added: Offences<'_, '_>) -> impl Display {
    let (containers, values) = (added.containers(), added.values().sorted());
    fmt::from_fn(move |f| {
        write!(f, "{containers} must not include {values} in securityContext.capabilities.add")
    })
}
