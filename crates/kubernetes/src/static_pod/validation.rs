//! The part of pod validation that podgate knows: names, containers and the annotation rules.

use foldhash::HashSet;
use podgate_document::{Invalid, Node};

use crate::{Pod, annotations, names};

pub(super) fn check<'a>(pod: &Pod<'a>) -> Result<(), Invalid<'a>> {
    let check = |name: Node<'a>, complaints: fn(&str) -> Vec<String>| {
        let complaint = complaints(name.text()).into_iter().next();
        complaint.map_or(Ok(()), |why| Err(name.invalid(format_args!("{}: {why}", name.value()))))
    };
    check(pod.metadata.get("name"), names::subdomain)?;
    check(pod.metadata.get("namespace"), names::dns_label)?;
    if pod.spec.get("containers").items().len() == 0 {
        return Err(pod.spec.get("containers").invalid("Required value"));
    }
    if let Some(ephemeral) = pod.spec.get("ephemeralContainers").present() {
        return Err(ephemeral.invalid("static pods do not support ephemeral containers"));
    }
    let mut seen = HashSet::default();
    for container in pod.containers {
        check(container.node.get("name"), names::dns_label)?;
        if !seen.insert(container.name) {
            return Err(container.node.get("name").invalid("Duplicate value"));
        }
        if container.image().text().is_empty() {
            return Err(container.image().invalid("Required value"));
        }
    }
    let mut errors = Vec::new();
    annotations::check_values(&mut errors, pod);
    annotations::check_fields(&mut errors, pod, true);
    errors.first().map_or(Ok(()), |error| Err(pod.node.invalid(&error.message)))
}
