//! `securityContext.seccompProfile.type` and, before v1.19, the seccomp annotations.

use podgate_document::{Arena, Node};

use super::{Check, Offence, Offences, Owner, Pod, Version, is_spared_as_windows, unconfined};
use crate::profile::{Profile, SECCOMP_CONTAINER, SECCOMP_POD, by_container};
use crate::words::quoted;

const RULE: &str = "pod-security/seccomp-profile";

pub(super) const BASELINE: Check = Check { rule: RULE, find: find_unconfined, word };
pub(super) const RESTRICTED: Check = Check { rule: RULE, find: find_unconfined_or_unset, word };

pub(super) const ANNOTATIONS: Check = Check {
    rule: RULE,
    find: find_annotated,
    word: |arena, offences| {
        let values = offences.values().sorted();
        arena.format(format_args!(
            "seccompProfile (forbidden annotation{} {})",
            values.plural(),
            values.unquoted()
        ))
    },
};

fn find_annotated<'a>(pod: &Pod<'a>, _: Version, found: &mut Vec<Offence<'a>>) {
    let names: foldhash::HashSet<_> =
        pod.containers.iter().map(|container| container.name).collect();
    for (key, annotation) in pod.annotations().entries() {
        let container = key.strip_prefix(SECCOMP_CONTAINER).filter(|name| names.contains(name));
        if (key == SECCOMP_POD || container.is_some()) && confining(annotation).is_none() {
            let shown =
                annotation.arena().format(format_args!("{key}={}", quoted(annotation.text())));
            let help = "use `runtime/default` or `localhost/PROFILE`";
            found
                .push(Offence::set(Owner::Annotation(container), annotation, help).shown_as(shown));
        }
    }
}

fn find_unconfined<'a>(pod: &Pod<'a>, _: Version, found: &mut Vec<Offence<'a>>) {
    found.extend(unconfined(pod, "seccompProfile"));
}

fn find_unconfined_or_unset<'a>(pod: &Pod<'a>, version: Version, found: &mut Vec<Offence<'a>>) {
    if is_spared_as_windows(pod, version) {
        return;
    }
    find_unconfined(pod, version, found);
    if !pod.security.value().get("seccompProfile").is_null() {
        return;
    }
    let (annotated, of_pod) =
        (by_container(pod, SECCOMP_CONTAINER), pod.annotations().get(SECCOMP_POD));
    for container in pod.containers {
        let field = container.security.get("seccompProfile");
        if field.is_null() {
            // An annotation says which profile the author wanted, and the field must agree with it.
            let wanted = annotated.get(container.name).copied().or(of_pod.present());
            let profile = wanted.map_or(Some(Profile::RuntimeDefault), confining);
            let profile =
                profile.filter(|&profile| profile != Profile::Localhost("") && !pod.is_windows());
            let help = "set `seccompProfile: {type: RuntimeDefault}` in the pod's or the container's `securityContext`";
            found.push(Offence::unset(
                container,
                field,
                profile.map(|p| p.to_field(field.arena())),
                help,
            ));
        }
    }
}

fn confining(annotation: Node<'_>) -> Option<Profile<'_>> {
    Profile::from_seccomp_annotation(annotation.text()).filter(|profile| profile.is_confined())
}

fn word<'a>(arena: &'a Arena, offences: Offences<'_, 'a>) -> &'a str {
    const FIELD: &str = "securityContext.seccompProfile.type";
    let setters = offences.setters();
    if offences.are_unset() {
        let allowed = r#""RuntimeDefault" or "Localhost""#;
        return arena.format(format_args!(
            "seccompProfile (pod or {setters} must set {FIELD} to {allowed})"
        ));
    }
    let values = offences.values().sorted();
    arena.format(format_args!("seccompProfile ({setters} must not set {FIELD} to {values})"))
}
