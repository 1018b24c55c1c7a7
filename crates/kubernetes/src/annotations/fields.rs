//! Where a profile is in both an annotation and a field, the two must agree.

use podgate_document::Node;

use super::{Field, FieldError, Topic};
use crate::api::{self, MadeUp};
use crate::profile::{APPARMOR_CONTAINER, Profile, SECCOMP_CONTAINER, SECCOMP_POD, by_container};
use crate::{Pod, Release};

/// Finds the annotations that disagree with a field, in a pod or (`is_pod` is false) a template.
pub fn check_fields<'a>(errors: &mut Vec<FieldError<'a>>, pod: &Pod<'a>, is_pod: bool) {
    check_seccomp(errors, pod);
    check_apparmor(errors, pod, is_pod);
}

fn check_seccomp<'a>(errors: &mut Vec<FieldError<'a>>, pod: &Pod<'a>) {
    let annotations = by_container(pod, SECCOMP_CONTAINER);
    let own = pod.annotations().find(SECCOMP_POD).map(|annotation| (annotation, pod.security));
    let of_containers =
        pod.containers.iter().filter_map(|c| Some((annotations.get(c.name)?.value(), c.security)));
    for (annotation, security) in own.into_iter().chain(of_containers) {
        let field = security.get("seccompProfile");
        let annotated = Profile::from_seccomp_annotation(annotation.text());
        agree(errors, Topic::Seccomp, "seccomp", annotated, field, field);
    }
}

fn check_apparmor<'a>(errors: &mut Vec<FieldError<'a>>, pod: &Pod<'a>, is_pod: bool) {
    let annotations = by_container(pod, APPARMOR_CONTAINER);
    if annotations.is_empty() || pod.is_windows() {
        return;
    }
    // A new pod's annotation is first copied to its container, ahead of the pod's own field.
    let pod = match is_pod {
        true => Pod::new(Node::root(
            pod.node.arena(),
            api::prepared_for_create(
                pod.node.arena(),
                Release::NEWEST,
                &MadeUp::USUAL,
                pod.node.value(),
            ),
        )),
        false => *pod,
    };
    for container in pod.containers {
        if let Some(annotation) = annotations.get(container.name) {
            let annotated = Profile::from_apparmor_annotation(annotation.text());
            let own = container.security.get("appArmorProfile");
            let effective = pod.effective(container, "appArmorProfile");
            agree(errors, Topic::AppArmor, "apparmor", annotated, effective, own);
        }
    }
}

/// The server's error names `blamed`, a container's field even when it inherits the pod's.
fn agree<'a>(
    errors: &mut Vec<FieldError<'a>>,
    topic: Topic,
    name: &str,
    annotated: Option<Profile<'a>>,
    field: Node<'a>,
    blamed: Node<'a>,
) {
    let (key, part) = match (annotated, Profile::from_field(field.value())) {
        (_, None) => return,
        (annotated, set) if annotated == set => return,
        (Some(Profile::Localhost(_)), Some(Profile::Localhost(_))) => {
            ("localhostProfile", "profile")
        }
        _ => ("type", "type"),
    };
    let detail = format_args!("{name} {part} in annotation and field must match");
    Field::named(field.get(key), blamed.get(key).path()).forbidden(errors, topic, detail);
}
