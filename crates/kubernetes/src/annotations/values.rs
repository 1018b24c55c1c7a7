//! What the annotations may say.

use foldhash::HashSet;

use super::{Field, FieldError, Topic};
use crate::profile::{APPARMOR_CONTAINER, Profile, is_seccomp_annotation};
use crate::words::quoted;
use crate::{MIRROR_ANNOTATION, Pod};

/// Finds the annotations whose values are not valid.
pub fn check_values<'a>(errors: &mut Vec<FieldError<'a>>, pod: &Pod<'a>) {
    let mut containers: Option<HashSet<&str>> = None;
    for &(key, value) in pod.annotations().value().entries() {
        let (value, field) = (value.text(), || Field::annotation(pod, key));
        if key == MIRROR_ANNOTATION && pod.spec.get("nodeName").text().is_empty() {
            let detail = "must set spec.nodeName if mirror pod annotation is set";
            field().invalid(errors, Topic::MirrorPod, value, detail);
        } else if is_seccomp_annotation(key) {
            check_seccomp(errors, field(), value);
        } else if let Some(name) = key.strip_prefix(APPARMOR_CONTAINER) {
            let names =
                containers.get_or_insert_with(|| pod.containers.iter().map(|c| c.name).collect());
            if !names.contains(name) {
                field().invalid(errors, Topic::AppArmor, name, "container not found");
            }
            if !value.is_empty() && Profile::from_apparmor_annotation(value).is_none() {
                let detail = format_args!("invalid AppArmor profile name: {}", quoted(value));
                field().invalid(errors, Topic::AppArmor, value, detail);
            }
        }
    }
}

fn check_seccomp<'a>(errors: &mut Vec<FieldError<'a>>, field: Field<'a>, value: &str) {
    match Profile::from_seccomp_annotation(value) {
        None => field.invalid(errors, Topic::Seccomp, value, "must be a valid seccomp profile"),
        Some(Profile::Localhost(path)) => {
            if path.starts_with('/') {
                field.invalid(errors, Topic::Seccomp, path, "must be a relative path");
            }
            if path.split('/').any(|segment| segment == "..") {
                field.invalid(errors, Topic::Seccomp, path, "must not contain '..'");
            }
        }
        Some(_) => {}
    }
}
