//! `type`, `user` and `role` in `securityContext.seLinuxOptions`.

use podgate_document::{Arena, Step};

use super::{Check, Offence, Offences, Pod, Version, security_fields};

pub(super) const OPTIONS: Check = Check { rule: "pod-security/selinux-options", find, word };

/// Each allowed type, and the minor version that added it.
const TYPES: &[(&str, u32)] = &[
    ("", 0),
    ("container_t", 0),
    ("container_init_t", 0),
    ("container_kvm_t", 0),
    ("container_engine_t", 31),
];

fn find<'a>(pod: &Pod<'a>, version: Version, found: &mut Vec<Offence<'a>>) {
    for (owner, options) in security_fields(pod, "seLinuxOptions") {
        let field = options.get("type");
        if !TYPES.iter().any(|&(name, added)| name == field.text() && version.since(added)) {
            found.push(Offence::set(owner, field, "remove this, or use `container_t`"));
        }
        let identities = [options.get("user"), options.get("role")].into_iter();
        let set = identities.filter(|field| !field.text().is_empty());
        found.extend(set.map(|field| Offence::set(owner, field, "remove this")));
    }
}

fn word<'a>(arena: &'a Arena, offences: Offences<'_, 'a>) -> &'a str {
    let details = ["type", "user", "role"].into_iter().filter_map(|key| {
        let (set, _) =
            offences.split(|o| o.path.split_last().is_some_and(|(_, last)| last == Step::Key(key)));
        (!set.is_empty()).then(|| match key {
            "type" => Offences(&set).values().sorted().counted("type").to_string(),
            _ => format!("{key} may not be set"),
        })
    });
    let (setters, details) = (offences.setters(), details.collect::<Vec<_>>().join("; "));
    arena.format(format_args!(
        "seLinuxOptions ({setters} set forbidden securityContext.seLinuxOptions: {details})"
    ))
}
