//! The LimitRanger plugin: a namespace's default, least and greatest resources.

use podgate_document::{Invalid, Node, Value};

use super::LIMIT_RANGER_ANNOTATION;
use crate::Quantity;
use crate::api::edit::Edit;
use crate::api::quantity;
use crate::api::resources::totals;

const LISTS: [(&str, &str); 2] =
    [("containers", "container"), ("initContainers", "init container")];

fn items<'a>(range: Value<'a>, of: &'a str) -> impl DoubleEndedIterator<Item = Value<'a>> {
    let all = range.get("spec").get("limits").items().iter().copied();
    all.filter(move |item| item.get("type").text() == of)
}

pub(super) fn mutate<'a>(pod: &mut Edit<'a>, range: Value<'a>) {
    let mut notes = Vec::new();
    let mut fill = |container: &mut Edit<'a>, noun| {
        for (path, source, side) in [
            ("resources.requests", "defaultRequest", "request"),
            ("resources.limits", "default", "limit"),
        ] {
            let own = container.get(path).entries().len();
            // Of two items with a default for one resource, the later wins.
            for item in items(range, "Container").rev() {
                container.fill_map(path, item.get(source).entries());
            }
            let mut set: Vec<_> =
                container.get(path).entries()[own..].iter().map(|entry| entry.0).collect();
            set.sort_unstable();
            if !set.is_empty() {
                notes.push(format!(
                    "{} {side} for {noun} {}",
                    set.join(", "),
                    container.get("name").text()
                ));
            }
        }
    };
    for (list, noun) in LISTS {
        pod.within("spec", |spec| spec.each(list, |container| fill(container, noun)));
    }
    if !notes.is_empty() {
        let note = pod.arena.format(format_args!("LimitRanger plugin set: {}", notes.join("; ")));
        pod.within("metadata.annotations", |all| all.set(LIMIT_RANGER_ANNOTATION, note));
    }
}

pub(super) fn validate<'a>(spec: Node<'a>, range: Value<'a>) -> Vec<Invalid<'a>> {
    let mut faults = Vec::new();
    for item in items(range, "Container") {
        for container in LISTS.iter().flat_map(|(list, _)| spec.get(list).items()) {
            let resources = container.get("resources");
            check(item, resources.value(), resources, &mut faults);
        }
    }
    for item in items(range, "Pod") {
        let arena = spec.arena();
        let sides = ["requests", "limits"].map(|side| {
            // What the pod sets for itself stands in place of its containers' sum.
            let own = spec.value().get("resources").get(side).entries().iter().copied();
            let own = own.filter(|(name, _)| matches!(*name, "cpu" | "memory"));
            let is_summed = |name: &str| own.clone().all(|entry| entry.0 != name);
            (side, arena.map(totals(arena, spec.value(), side, is_summed).into_iter().chain(own)))
        });
        check(item, arena.map(sides), spec.get("containers"), &mut faults);
    }
    faults
}

/// Holds `resources` to one item of a LimitRange.
fn check<'a>(
    item: Value<'a>,
    resources: Value<'a>,
    blamed: Node<'a>,
    faults: &mut Vec<Invalid<'a>>,
) {
    let of = item.get("type").text();
    for rule in ["min", "max", "maxLimitRequestRatio"] {
        for &(name, bound) in item.get(rule).entries() {
            let written = ["requests", "limits"].map(|side| resources.get(side).find(name));
            // An amount that is yet to be filled in, such as `${MEMORY}`, may well be within bounds.
            if written.iter().flatten().any(|&amount| quantity(amount).is_none()) {
                continue;
            }
            let ([request, limit], Some(bound)) =
                (written.map(|it| quantity(it?)), quantity(bound))
            else {
                continue;
            };
            let (request, limit) = (("request", request), ("limit", limit));
            let fault = match rule {
                "min" => beyond(request, limit, |amount| amount < bound)
                    .map(|why| format!("minimum {name} usage per {of} is {bound}{why}")),
                "max" => beyond(limit, request, |amount| amount > bound)
                    .map(|why| format!("maximum {name} usage per {of} is {bound}{why}")),
                _ => ratio(request.1, limit.1, bound).map(|why| {
                    format!("{name} max limit to request ratio per {of} is {bound}, but {why}")
                }),
            };
            faults.extend(fault.map(|fault| blamed.invalid(fault)));
        }
    }
}

type Side<'s> = (&'s str, Option<Quantity>);

/// How a bound is broken. The `needed` side must be set, and the other may be.
fn beyond(
    needed: Side<'_>,
    other: Side<'_>,
    is_beyond: impl Fn(Quantity) -> bool,
) -> Option<String> {
    if needed.1.is_none() {
        return Some(format!(".  No {} is specified", needed.0));
    }
    [needed, other].into_iter().find_map(|(side, amount)| {
        amount.filter(|&amount| is_beyond(amount)).map(|amount| format!(", but {side} is {amount}"))
    })
}

fn ratio(request: Option<Quantity>, limit: Option<Quantity>, most: Quantity) -> Option<String> {
    let thousandths = |amount: Quantity| (amount.approximately() * 1000.0).round();
    let [request, limit] = [request, limit].map(|amount| amount.map_or(0.0, thousandths));
    if let Some((side, _)) = [("request", request), ("limit", limit)].iter().find(|it| it.1 == 0.0)
    {
        return Some(format!("no {side} is specified or {side} is 0"));
    }
    let ratio = limit / request;
    (ratio * 1000.0 > thousandths(most)).then(|| format!("provided ratio is {ratio:.6}"))
}
