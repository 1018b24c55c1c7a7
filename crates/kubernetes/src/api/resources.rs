//! A pod's requests and limits.

use std::borrow::Cow;
use std::collections::BTreeMap;

use podgate_document::{Arena, Entry, Value};

use crate::Quantity;

/// The lists of the containers that a pod is created with.
pub(crate) const CONTAINER_LISTS: [&str; 2] = ["initContainers", "containers"];

/// A quantity, written as a string or a number.
pub fn quantity(value: Value<'_>) -> Option<Quantity> {
    Quantity::parse(&spelling(value)?).ok()
}

/// A quantity as the server hands it back after `change`. Anything else stays as it is.
pub(super) fn respelled<'a>(
    arena: &'a Arena,
    value: Value<'a>,
    change: fn(Quantity) -> Quantity,
) -> Value<'a> {
    let Some(text) = spelling(value) else { return value };
    match Quantity::parse(&text).map(change) {
        Ok(quantity) if quantity.is_verbatim() => match text {
            Cow::Borrowed(text) => text.into(),
            Cow::Owned(text) => arena.str(&text).into(),
        },
        Ok(quantity) => arena.format(quantity).into(),
        Err(_) => value,
    }
}

/// kubectl sends a number as Go spells it, and the spelling sets the quantity's format.
fn spelling(value: Value<'_>) -> Option<Cow<'_, str>> {
    Some(match value {
        Value::Str(text) => text.trim_matches(' ').into(),
        Value::Int(number) => number.to_string().into(),
        Value::Float(number) if number.abs() < 1e-6 => format!("{number:e}").into(),
        Value::Float(number) if number.abs() < 1e21 => number.to_string().into(),
        Value::Float(number) => format!("{number:e}").replace('e', "e+").into(),
        _ => return None,
    })
}

pub(super) fn is_huge_pages(resource: &str) -> bool {
    resource.starts_with("hugepages-")
}

/// Whether a pod's own `resources` may name this one.
pub(super) fn is_pod_level(resource: &str) -> bool {
    matches!(resource, "cpu" | "memory") || is_huge_pages(resource)
}

/// The most of each wanted resource that the containers' `side` ("requests" or "limits") comes to
/// at any one time. Init containers run one by one, each beside the sidecars started before it.
pub(crate) fn totals<'a>(
    arena: &'a Arena,
    spec: Value<'a>,
    side: &str,
    wanted: impl Fn(&str) -> bool,
) -> Vec<Entry<'a>> {
    #[derive(Default)]
    struct Usage {
        running: Option<Quantity>,
        sidecars: Option<Quantity>,
        starting: Option<Quantity>,
    }
    let plus = |sum: Option<Quantity>, amount| Some(sum.map_or(amount, |sum| sum + amount));
    let mut usages = BTreeMap::<&str, Usage>::new();
    for list in ["containers", "initContainers"] {
        for container in spec.get(list).items() {
            let amounts = container.get("resources").get(side).entries().iter();
            for &(name, amount) in amounts.filter(|(name, _)| wanted(name)) {
                let Some(amount) = quantity(amount) else { continue };
                let usage = usages.entry(name).or_default();
                if list == "containers" {
                    usage.running = plus(usage.running, amount);
                } else if container.get("restartPolicy").text() == "Always" {
                    usage.running = plus(usage.running, amount);
                    usage.sidecars = plus(usage.sidecars, amount);
                } else {
                    usage.starting = plus(usage.sidecars, amount).max(usage.starting);
                }
            }
        }
    }
    let peaks = usages
        .into_iter()
        .filter_map(|(name, usage)| Some((name, usage.starting.max(usage.running)?)));
    peaks.map(|(name, peak)| (name, arena.format(peak).into())).collect()
}

pub(super) fn qos_class(arena: &Arena, spec: Value<'_>) -> &'static str {
    let own = spec.get("resources");
    let amounts = |side| own.get(side).entries().iter();
    let has_own = amounts("requests").chain(amounts("limits")).any(|entry| is_pod_level(entry.0));
    let containers = CONTAINER_LISTS.iter().flat_map(|list| spec.get(list).items());
    let all = if has_own { &[own] } else { arena.collect(containers.map(|c| c.get("resources"))) };

    let positive = |amount| quantity(amount).filter(|amount| *amount > 0.into());
    let pairs = all.iter().flat_map(|resources| {
        ["cpu", "memory"]
            .map(|name| ["requests", "limits"].map(|side| positive(resources.get(side).get(name))))
    });
    let (mut any, mut all_equal) = (false, true);
    for [request, limit] in pairs {
        any |= request.is_some() || limit.is_some();
        all_equal &= limit.is_some() && request == limit;
    }
    match (any, all_equal) {
        (false, _) => "BestEffort",
        (true, true) => "Guaranteed",
        (true, false) => "Burstable",
    }
}
