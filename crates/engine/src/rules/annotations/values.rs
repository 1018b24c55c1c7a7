//! What the annotations may say.

use foldhash::HashSet;
use podgate_document::Node;

use super::{APPARMOR, MIRROR, SECCOMP, forbidden, invalid};
use crate::Pod;
use crate::context::Context;
use crate::pod::MIRROR_ANNOTATION;
use crate::rules::profile::{
    APPARMOR_CONTAINER, Profile, SECCOMP_CONTAINER, SECCOMP_POD, by_container,
};
use crate::words::quoted;

pub(super) fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    let mut containers: Option<HashSet<&str>> = None;
    for (key, annotation) in pod.annotations().entries() {
        let value = annotation.text();
        if key == MIRROR_ANNOTATION && pod.spec.get("nodeName").text().is_empty() {
            invalid(
                cx,
                MIRROR,
                annotation,
                value,
                "must set spec.nodeName if mirror pod annotation is set",
            );
        } else if key == SECCOMP_POD || key.starts_with(SECCOMP_CONTAINER) {
            check_seccomp(cx, annotation);
        } else if let Some(name) = key.strip_prefix(APPARMOR_CONTAINER) {
            let names =
                containers.get_or_insert_with(|| pod.containers.iter().map(|c| c.name).collect());
            if !names.contains(name) {
                invalid(cx, APPARMOR, annotation, name, "container not found");
            }
            if !value.is_empty() && Profile::from_apparmor_annotation(value).is_none() {
                let detail = format_args!("invalid AppArmor profile name: {}", quoted(value));
                invalid(cx, APPARMOR, annotation, value, detail);
            }
        }
    }
}

fn check_seccomp<'a>(cx: &mut Context<'a>, annotation: Node<'a>) {
    match Profile::from_seccomp_annotation(annotation.text()) {
        None => {
            invalid(cx, SECCOMP, annotation, annotation.text(), "must be a valid seccomp profile")
        }
        Some(Profile::Localhost(path)) => {
            if path.starts_with('/') {
                invalid(cx, SECCOMP, annotation, path, "must be a relative path");
            }
            if path.split('/').any(|segment| segment == "..") {
                invalid(cx, SECCOMP, annotation, path, "must not contain '..'");
            }
        }
        Some(_) => {}
    }
}

/// Where a profile is in both an annotation and a field, the two must agree.
pub(super) fn check_against_fields<'a>(cx: &mut Context<'a>, pod: &Pod<'a>, is_pod: bool) {
    let seccomp = |cx: &mut Context<'a>, annotation: Node<'a>, security: Node<'a>| {
        let annotated = Profile::from_seccomp_annotation(annotation.text());
        agree(cx, SECCOMP, "seccomp", annotated, security.get("seccompProfile"));
    };
    if pod.annotations().find(SECCOMP_POD).is_some() {
        seccomp(cx, pod.annotations().get(SECCOMP_POD), pod.security);
    }
    let [seccomps, apparmors] =
        [SECCOMP_CONTAINER, APPARMOR_CONTAINER].map(|key| by_container(pod, key));
    for container in pod.containers {
        if let Some(&annotation) = seccomps.get(container.name) {
            seccomp(cx, annotation, container.security);
        }
        if let Some(annotation) = apparmors.get(container.name).filter(|_| !pod.is_windows()) {
            let annotated = Profile::from_apparmor_annotation(annotation.text());
            // A new pod's annotation is copied to its container, ahead of the pod's own field.
            let field = match annotated {
                Some(profile) if is_pod && profile != Profile::Localhost("") => {
                    container.security.get("appArmorProfile")
                }
                _ => pod.effective(container, "appArmorProfile"),
            };
            agree(cx, APPARMOR, "apparmor", annotated, field);
        }
    }
}

fn agree<'a>(
    cx: &mut Context<'a>,
    rule: &'a str,
    name: &str,
    annotated: Option<Profile<'a>>,
    field: Node<'a>,
) {
    let (key, part) = match (annotated, Profile::from_field(field.value())) {
        (_, None) => return,
        (annotated, set) if annotated == set => return,
        (Some(Profile::Localhost(_)), Some(Profile::Localhost(_))) => {
            ("localhostProfile", "profile")
        }
        _ => ("type", "type"),
    };
    forbidden(
        cx,
        rule,
        field.get(key),
        format_args!("{name} {part} in annotation and field must match"),
    );
}
