//! From a `patchStrategicMerge` with anchors to a plain patch for one object.

use podgate_document::{Arena, Entry, Value};

use crate::pattern::{Anchor, Pattern};
use crate::{Result, Scope};

/// Which condition of a patch does not hold.
#[derive(Clone, Copy, PartialEq)]
enum Unmet {
    /// A `(key)`, which drops the list item that it is in.
    Local,
    /// A `<(key)`, which drops the whole patch.
    Global,
}

/// The patch that is left once its anchors have been held against `object`.
pub(super) fn resolve<'a>(
    scope: Scope<'_, 'a>,
    mut patch: Value<'a>,
    object: Value<'a>,
) -> Result<'a> {
    let unmet = settle(scope, &mut patch, Some(object))?;
    let arena = scope.arena();
    let plain = patch.entries().iter().filter(|entry| unmet.is_none() && !is_condition(entry.0));
    Ok(arena.map(plain.filter_map(|&(key, value)| Some((key, stripped(arena, value)?)))))
}

/// Decides the `+(key)` anchors of `patch`, checks its conditions, and adds to its lists a copy of
/// each anchored item for each item of the object that it applies to.
fn settle<'a>(
    scope: Scope<'_, 'a>,
    patch: &mut Value<'a>,
    current: Option<Value<'a>>,
) -> Result<'a, Option<Unmet>> {
    if !has_anchor(*patch, is_anchor) {
        return Ok(None);
    }
    scope.spend(4 * (patch.items().len() + patch.entries().len()))?;
    match *patch {
        Value::Map(_) => {
            let mut entries = with_additions_decided(*patch, current);
            let unmet = settle_map(scope, &mut entries, current.unwrap_or_default());
            *patch = scope.arena().map(entries);
            unmet
        }
        Value::List(items @ [Value::Map(_), ..]) => {
            let mut items = items.to_vec();
            let unmet = settle_list(scope, &mut items, current);
            *patch = scope.arena().list(items);
            unmet
        }
        _ => Ok(None),
    }
}

fn with_additions_decided<'a>(patch: Value<'a>, current: Option<Value<'a>>) -> Vec<Entry<'a>> {
    let decide = |&(written, value): &Entry<'a>| match Anchor::split(written) {
        (Some(Anchor::Addition), key) => {
            current.and_then(|map| map.find(key)).is_none().then_some((key, value))
        }
        _ => Some((written, value)),
    };
    patch.entries().iter().filter_map(decide).collect()
}

fn settle_map<'a>(
    scope: Scope<'_, 'a>,
    entries: &mut [Entry<'a>],
    current: Value<'a>,
) -> Result<'a, Option<Unmet>> {
    for (anchor, unmet) in [(Anchor::Global, Unmet::Global), (Anchor::Condition, Unmet::Local)] {
        for (written, wanted) in
            entries.iter_mut().filter(|entry| Anchor::split(entry.0).0 == Some(anchor))
        {
            let Some(found) = current.find(Anchor::split(written).1) else {
                return Ok(Some(unmet));
            };
            // `(key): {+(inner): …}` only asks that the key be there.
            if wanted
                .entries()
                .iter()
                .any(|entry| Anchor::split(entry.0).0 == Some(Anchor::Addition))
            {
                *wanted = scope.arena().map(with_additions_decided(*wanted, Some(found)));
            } else if !meets(scope, found, *wanted)? {
                return Ok(Some(unmet));
            }
        }
    }
    for (key, value) in entries.iter_mut().filter(|entry| !is_condition(entry.0)) {
        if let Some(unmet) = settle(scope, value, current.find(key))? {
            return Ok(Some(unmet));
        }
    }
    Ok(None)
}

/// Scalars are compared as text.
fn meets<'a>(scope: Scope<'_, 'a>, found: Value<'a>, wanted: Value<'a>) -> Result<'a, bool> {
    let [found, wanted] = [found, wanted].map(|value| match value {
        Value::Str(_) | Value::List(_) | Value::Map(_) => value,
        scalar => scope.arena().format(scalar).into(),
    });
    Ok(Pattern::new(podgate_jmespath::weigh(scope.host, wanted)?)
        .check(scope.host, found)?
        .is_none())
}

fn settle_list<'a>(
    scope: Scope<'_, 'a>,
    items: &mut Vec<Value<'a>>,
    current: Option<Value<'a>>,
) -> Result<'a, Option<Unmet>> {
    let arena = scope.arena();
    for mut item in items.clone().into_iter().filter(|&item| has_anchor(item, is_anchor)) {
        let is_global = has_anchor(item, |key| Anchor::split(key).0 == Some(Anchor::Global));
        let Some(current) = current else {
            match settle(scope, &mut item, None)? {
                Some(Unmet::Global) => return Ok(Some(Unmet::Global)),
                _ => continue,
            }
        };
        let (mut was_met, mut was_unmet) = (false, false);
        // As in Kyverno, what one target decides about a `+(key)` holds for the later ones too.
        for &target in current.items() {
            match (settle(scope, &mut item, Some(target))?, target.get("name")) {
                (Some(unmet), _) => was_unmet |= unmet == Unmet::Global,
                (None, name) if is_global || name.is_null() => was_met = true,
                (None, name) => {
                    let name_field = podgate_document::Path::ROOT.join(arena, "name");
                    let copy = stripped(arena, podgate_jmespath::weigh(scope.host, item)?);
                    items.extend(copy.map(|copy| copy.with(arena, name_field, name)));
                }
            }
        }
        if was_unmet && !was_met {
            return Ok(Some(Unmet::Global));
        }
    }
    Ok(None)
}

/// `patch` without its conditions and anchored items, or None if it then says nothing.
fn stripped<'a>(arena: &'a Arena, patch: Value<'a>) -> Option<Value<'a>> {
    match patch {
        Value::Map(entries) => {
            let kept = entries.iter().filter_map(|&(key, value)| match value {
                _ if !is_condition(key) => Some((key, stripped(arena, value)?)),
                Value::Map(_) | Value::List(_) => {
                    Some((Anchor::split(key).1, stripped(arena, value)?))
                }
                _ => None,
            });
            Some(arena.map(kept)).filter(|map| !map.entries().is_empty())
        }
        Value::List(items @ [_, ..]) => {
            let kept = items.iter().filter(|&&item| !has_anchor(item, is_anchor));
            Some(arena.list(kept.filter_map(|&item| stripped(arena, item))))
                .filter(|list| !list.items().is_empty())
        }
        other => Some(other),
    }
}

fn is_condition(key: &str) -> bool {
    matches!(Anchor::split(key).0, Some(Anchor::Condition | Anchor::Global))
}

fn is_anchor(key: &str) -> bool {
    matches!(Anchor::split(key).0, Some(Anchor::Condition | Anchor::Global | Anchor::Addition))
}

fn has_anchor(patch: Value<'_>, is_sought: fn(&str) -> bool) -> bool {
    patch.items().iter().any(|&item| has_anchor(item, is_sought))
        || patch
            .entries()
            .iter()
            .any(|&(key, value)| is_sought(key) || has_anchor(value, is_sought))
}
