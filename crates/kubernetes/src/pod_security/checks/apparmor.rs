//! `securityContext.appArmorProfile.type`, and the AppArmor annotations.

use podgate_document::Arena;

use super::{Check, Offence, Offences, Owner, Pod, Version, unconfined};
use crate::profile::{APPARMOR_CONTAINER, Profile};
use crate::words::{plural, quoted};

pub(super) const PROFILE: Check = Check { rule: "pod-security/apparmor-profile", find, word };

fn find<'a>(pod: &Pod<'a>, _: Version, found: &mut Vec<Offence<'a>>) {
    found.extend(unconfined(pod, "appArmorProfile"));
    for (key, annotation) in pod.annotations().entries() {
        let value = annotation.text();
        if let Some(container) = key.strip_prefix(APPARMOR_CONTAINER)
            && !value.is_empty()
            && !Profile::from_apparmor_annotation(value).is_some_and(Profile::is_confined)
        {
            let help = "use `runtime/default` or `localhost/PROFILE`";
            let shown = annotation.arena().format(format_args!("{key}={}", quoted(value)));
            found.push(
                Offence::set(Owner::Annotation(Some(container)), annotation, help).shown_as(shown),
            );
        }
    }
}

fn word<'a>(arena: &'a Arena, offences: Offences<'_, 'a>) -> &'a str {
    let (annotations, fields) =
        offences.split(|offence| matches!(offence.owner, Owner::Annotation(_)));
    let mut values = Offences(&fields).values().sorted();
    values.0.extend(Offences(&annotations).values().sorted().0);
    let setters = match (Offences(&fields).setters(), plural(annotations.len())) {
        (setters, _) if annotations.is_empty() => setters.to_string(),
        (_, s) if fields.is_empty() => format!("annotation{s}"),
        (setters, s) => format!("{setters} and annotation{s}"),
    };
    let s = values.plural();
    arena.format(format_args!(
        "forbidden AppArmor profile{s} ({setters} must not set AppArmor profile type to {values})"
    ))
}
