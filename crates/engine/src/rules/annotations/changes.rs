//! What an update may not change. An annotation with an empty value is still there.

use foldhash::HashMap;

use super::{APPARMOR, Field, MIRROR};
use crate::Pod;
use crate::context::{Context, Event};
use crate::pod::MIRROR_ANNOTATION;
use crate::rules::profile::APPARMOR_CONTAINER;

pub(super) fn check<'a>(cx: &mut Context<'a>, old: &Pod<'a>, new: &Pod<'a>, event: Event) {
    let (before, after) = (fixed_annotations(old), fixed_annotations(new));
    for (key, _) in old.annotations().entries() {
        if let Some((rule, name)) = fixed(key).filter(|_| before.get(key) != after.get(key)) {
            let detail = format_args!("may not remove or update {name}");
            Field::annotation(new, key).forbidden(cx, rule, detail);
        }
    }
    for (key, _) in new.annotations().entries() {
        if let Some((rule, name)) = fixed(key).filter(|_| !before.contains_key(key)) {
            Field::annotation(new, key).forbidden(cx, rule, format_args!("may not add {name}"));
        }
    }
    let node = new.spec.get("nodeName");
    if event == Event::Status && node.text() != old.spec.get("nodeName").text() {
        let field = Field::named(node, "status.nodeName");
        field.forbidden(cx, "annotations/node-name", "may not be changed directly");
    }
}

/// The rule that fixes an annotation for a pod's life, and what messages call it.
fn fixed(key: &str) -> Option<(&'static str, &'static str)> {
    match key {
        MIRROR_ANNOTATION => Some((MIRROR, "mirror pod annotation")),
        _ => key.starts_with(APPARMOR_CONTAINER).then_some((APPARMOR, "AppArmor annotations")),
    }
}

fn fixed_annotations<'a>(pod: &Pod<'a>) -> HashMap<&'a str, &'a str> {
    let annotations = pod.annotations().value().entries().iter();
    annotations
        .filter(|(key, _)| fixed(key).is_some())
        .map(|(key, value)| (*key, value.text()))
        .collect()
}
