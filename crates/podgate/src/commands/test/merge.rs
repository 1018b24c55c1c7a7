//! The patches of a case, which are written in the shape of the object.

use foldhash::HashMap;
use podgate_document::{Arena, Value};

/// `base` with `patch` laid over it. Maps merge by key, where null removes. Lists whose items have
/// distinct names merge by name. Anything else is replaced.
pub fn merged<'a>(arena: &'a Arena, base: Value<'a>, patch: Value<'a>) -> Value<'a> {
    match patch {
        Value::Map(entries) => {
            let [old, new]: [HashMap<_, _>; 2] =
                [base.entries(), entries].map(|entries| entries.iter().copied().collect());
            let kept = base.entries().iter().filter_map(|&(key, value)| match new.get(key) {
                None => Some((key, value)),
                Some(Value::Null) => None,
                Some(&patch) => Some((key, merged(arena, value, patch))),
            });
            let added =
                entries.iter().filter(|(key, new)| !old.contains_key(key) && !new.is_null());
            arena.map(kept.chain(added.map(|&(key, new)| (key, merged(arena, Value::Null, new)))))
        }
        Value::List(items @ [_, ..]) => match (by_name(base.items()), by_name(items)) {
            (Some(old), Some(new)) => {
                // A patch that names every item also gives their order.
                let names_all = old.keys().all(|name| new.contains_key(name));
                let kept = if names_all { &[] } else { base.items() };
                let added = items.iter().filter(|item| names_all || !old.contains_key(name(item)));
                arena.list(kept.iter().chain(added).map(|item| {
                    let base = old.get(name(item)).copied().unwrap_or_default();
                    new.get(name(item)).map_or(base, |&patch| merged(arena, base, patch))
                }))
            }
            _ => patch,
        },
        _ => patch,
    }
}

fn name<'a>(item: &Value<'a>) -> &'a str {
    item.get("name").text()
}

fn by_name<'a>(items: &[Value<'a>]) -> Option<HashMap<&'a str, Value<'a>>> {
    let named: HashMap<_, _> = items.iter().map(|item| (name(item), *item)).collect();
    (named.len() == items.len() && !named.contains_key("")).then_some(named)
}

#[cfg(test)]
mod tests {
    use podgate_document::Source;

    use super::*;

    #[test]
    fn a_patch_merges_by_key_and_by_name() {
        for row in [
            "[{a: 1, b: {c: 2}}, {b: {d: 3}}, {a: 1, b: {c: 2, d: 3}}]",
            "[{a: 1, b: 2}, {a: null, c: null}, {b: 2}]",
            "[[1, 2], [3], [3]]",
            "[[{name: a}], [], []]",
            "[[{name: a, x: 1}, {name: b}], [{name: c}, {name: a, z: 2}],
              [{name: a, x: 1, z: 2}, {name: b}, {name: c}]]",
            "[[{name: a, x: 1}], [{name: b}, {name: a}], [{name: b}, {name: a, x: 1}]]",
            "[[{name: a, x: 1}, {name: a, x: 2}], [{name: a}], [{name: a}]]",
        ] {
            let (arena, source) = (Arena::new(), Source::new(row));
            let values = source.documents(&arena).unwrap()[0].value.items();
            assert_eq!(merged(&arena, values[0], values[1]), values[2], "{row}");
        }
    }
}
