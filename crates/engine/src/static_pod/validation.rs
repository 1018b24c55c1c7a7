//! The part of pod validation that podgate knows: names, containers and the annotation rules.

use foldhash::HashSet;
use podgate_cel::names;
use podgate_document::{Arena, Invalid, Node, Value};

use crate::{
    Action, Kind, LoadOptions, Offline, Origin, Phase, Pod, PolicySet, Request, Timestamp,
};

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
    always_on_denial(pod.node.value()).map_or(Ok(()), |why| Err(pod.node.invalid(why)))
}

fn always_on_denial(object: Value<'_>) -> Option<String> {
    let arena = Arena::new();
    let policies = PolicySet::load(&arena, &[], &LoadOptions::default()).ok()?;
    let facts = Offline { policies: &policies, now: Timestamp::UNIX_EPOCH };
    let request = Request { kind: Kind::POD, object, ..Request::default() };
    let decision =
        policies.admit(&arena, &request, Phase::Validate, Origin::Webhook, &facts).ok()?;
    let denial = decision.findings.iter().find(|finding| finding.action == Action::Deny);
    denial.map(|finding| finding.message.into())
}
