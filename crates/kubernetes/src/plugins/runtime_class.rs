//! The RuntimeClass plugin: a class's overhead, node selector and tolerations.

use foldhash::HashMap;
use podgate_document::{Invalid, Node, Value, bulk};

use super::Lookup;
use crate::api::edit::Edit;
use crate::api::quantity;
use crate::go::Quoted;

pub(super) fn mutate<'a>(spec: &mut Edit<'a>, class: Value<'a>) {
    spec.fill("overhead", class.get("overhead").get("podFixed"));
    let scheduling = class.get("scheduling");
    if scheduling.is_null() {
        return;
    }
    spec.fill_map("nodeSelector", scheduling.get("nodeSelector").entries());
    spec.append("tolerations", scheduling.get("tolerations").items());
    if let Value::List(all) = spec.get("tolerations") {
        spec.set("tolerations", spec.arena.list(without_redundant(all)));
    }
}

/// Drops each toleration that another covers. Of two that are the same, the first stays.
fn without_redundant<'a>(all: &[Value<'a>]) -> Vec<Value<'a>> {
    let key = |index: usize| all[index].get("key").text();
    let mut by_key = HashMap::<_, Vec<_>>::default();
    (0..all.len()).for_each(|index| by_key.entry(key(index)).or_default().push(index));
    let mut is_kept = vec![true; all.len()];
    for (index, &own) in all.iter().enumerate() {
        let mut rivals = [key(index), ""].into_iter().filter_map(|key| by_key.get(key)).flatten();
        is_kept[index] = !rivals.any(|&other| {
            let counts = if other < index { is_kept[other] } else { all[other] != own };
            counts && covers(all[other], own)
        });
    }
    all.iter().zip(is_kept).filter_map(|(&own, is_kept)| is_kept.then_some(own)).collect()
}

fn covers(wide: Value<'_>, narrow: Value<'_>) -> bool {
    let same = |field| wide.get(field) == narrow.get(field);
    let [operator, effect] = ["operator", "effect"].map(|field| wide.get(field).text());
    let [long, short] =
        [wide, narrow].map(|it| it.get("tolerationSeconds").as_int().unwrap_or(i64::MAX));
    let takes_value = match operator {
        "Exists" => true,
        "Equal" | "" => narrow.get("operator").text() == "Equal" && same("value"),
        _ => false,
    };
    wide == narrow
        || (same("key") || wide.get("key").is_null() && operator == "Exists")
            && (same("effect") || effect.is_empty())
            && (effect != "NoExecute" || short <= long)
            && takes_value
}

pub(super) fn validate<'a>(spec: Node<'a>, class: Lookup<'a>) -> Vec<Invalid<'a>> {
    let name = spec.get("runtimeClassName");
    let class = match (class, name.as_str()) {
        (_, None) => Value::Null,
        (Lookup::Found(class), _) => class,
        (Lookup::Unknown, _) => return Vec::new(),
        (Lookup::Missing, Some(missing)) => {
            return vec![name.invalid(format_args!(
                "pod rejected: RuntimeClass {} not found",
                Quoted(missing)
            ))];
        }
    };
    let wanted = bulk::key_finder(class.get("scheduling").get("nodeSelector"));
    let conflicts = spec.get("nodeSelector").entries().filter_map(|(key, own)| {
        let wanted = wanted(key).filter(|wanted| *wanted != own.value())?.text();
        Some(own.invalid(format_args!(
            "conflict: runtimeClass.scheduling.nodeSelector[{key}] = {wanted}; pod.spec.nodeSelector[{key}] = {}",
            own.text()
        )))
    });
    wrong_overhead(spec.get("overhead"), class.get("overhead"))
        .into_iter()
        .chain(conflicts)
        .collect()
}

fn wrong_overhead<'a>(own: Node<'a>, wanted: Value<'a>) -> Option<Invalid<'a>> {
    let fixed = wanted.get("podFixed").entries();
    let is_same = |&(name, amount): &_| quantity(amount) == quantity(own.value().get(name));
    let why = match wanted {
        _ if own.entries().len() == fixed.len() && fixed.iter().all(is_same) => return None,
        Value::Null => "Pod Overhead set without corresponding RuntimeClass defined Overhead",
        _ => "Pod's Overhead doesn't match RuntimeClass's defined Overhead",
    };
    Some(own.invalid(format_args!("pod rejected: {why}")))
}
