//! What an update may not change. An annotation with an empty value is still there.

use foldhash::HashMap;

use super::{Field, FieldError, Topic};
use crate::profile::APPARMOR_CONTAINER;
use crate::{MIRROR_ANNOTATION, Pod};

/// Finds what an update may not change. `is_status` tells that it goes to the `status` subresource.
pub fn check_update<'a>(
    errors: &mut Vec<FieldError<'a>>,
    old: &Pod<'a>,
    new: &Pod<'a>,
    is_status: bool,
) {
    let (before, after) = (fixed_annotations(old), fixed_annotations(new));
    for (key, _) in old.annotations().entries() {
        if let Some((topic, name)) = fixed(key).filter(|_| before.get(key) != after.get(key)) {
            let detail = format_args!("may not remove or update {name}");
            Field::annotation(new, key).forbidden(errors, topic, detail);
        }
    }
    for (key, _) in new.annotations().entries() {
        if let Some((topic, name)) = fixed(key).filter(|_| !before.contains_key(key)) {
            Field::annotation(new, key).forbidden(
                errors,
                topic,
                format_args!("may not add {name}"),
            );
        }
    }
    let node = new.spec.get("nodeName");
    if is_status && node.text() != old.spec.get("nodeName").text() {
        let field = Field::named(node, "status.nodeName");
        field.forbidden(errors, Topic::NodeName, "may not be changed directly");
    }
}

/// For an annotation that is fixed for a pod's life, its topic and what messages call it.
fn fixed(key: &str) -> Option<(Topic, &'static str)> {
    match key {
        MIRROR_ANNOTATION => Some((Topic::MirrorPod, "mirror pod annotation")),
        _ => {
            key.starts_with(APPARMOR_CONTAINER).then_some((Topic::AppArmor, "AppArmor annotations"))
        }
    }
}

fn fixed_annotations<'a>(pod: &Pod<'a>) -> HashMap<&'a str, &'a str> {
    let annotations = pod.annotations().value().entries().iter();
    annotations
        .filter(|(key, _)| fixed(key).is_some())
        .map(|(key, value)| (*key, value.text()))
        .collect()
}
