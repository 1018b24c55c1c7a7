//! ApplyConfiguration: the merge of server-side apply, without its field owners.

use foldhash::{HashMap, HashSet};
use podgate_document::{Arena, Node, Value};

use super::shape::{Combine, Shape};

/// `object` with `patch` merged into it. An error is in the API server's words.
pub fn apply<'a>(
    arena: &'a Arena,
    shape: Shape<'a>,
    object: Value<'a>,
    patch: Value<'a>,
) -> Result<Value<'a>, String> {
    // A configuration cannot change what kind of object this is.
    let patch = patch.without(arena, &["apiVersion", "kind"]);
    let mut atomic = Vec::new();
    let vetted = match shape.type_error(Node::root(arena, patch)) {
        Some(error) => Err(format!(".{error}")),
        None => vet(shape, patch, &Place::default(), &mut atomic),
    };
    vetted.map_err(|cause| {
        format!("error applying patch: failed to convert patch object to typed object: {cause}")
    })?;
    if !atomic.is_empty() {
        let refusal = "invalid ApplyConfiguration: may not mutate atomic arrays, maps or structs";
        return Err(format!("error applying patch: {refusal}: {}", atomic.join(", ")));
    }
    Ok(merge(arena, shape, object, patch))
}

/// A path in the two notations that the API server's errors use.
#[derive(Default)]
struct Place {
    by_key: String,
    by_index: String,
}

/// Checks a patch against its shape, and collects the places where it would replace a list or map.
fn vet(
    shape: Shape<'_>,
    patch: Value<'_>,
    place: &Place,
    atomic: &mut Vec<String>,
) -> Result<(), String> {
    let combine = shape.combine(patch);
    if matches!((&combine, patch), (Combine::Replace, Value::List(_) | Value::Map(_))) {
        atomic.push(place.by_index.clone());
    }
    for &(key, value) in patch.entries() {
        let inner = Place {
            by_key: format!("{}.{key}", place.by_key),
            by_index: format!("{}.{key}", place.by_index),
        };
        let field = shape
            .field(key)
            .ok_or_else(|| format!("{}: field not declared in schema", inner.by_key))?;
        vet(field, value, &inner, atomic)?;
    }
    let mut seen = HashSet::default();
    for (index, &item) in patch.items().iter().enumerate() {
        let at = &place.by_key;
        let item_shape =
            shape.item().ok_or_else(|| format!("{at}: a list does not belong here"))?;
        let identity = match combine {
            Combine::Replace => format!("[{index}]"),
            _ => identity(item_shape, &combine, item)
                .map_err(|cause| format!("{at}: element {index}: {cause}"))?,
        };
        let inner = Place {
            by_key: format!("{at}{identity}"),
            by_index: format!("{}[{index}]", place.by_index),
        };
        if let Some(twin) = seen.replace(identity) {
            return Err(format!("{at}: duplicate entries for key {twin}"));
        }
        vet(item_shape, item, &inner, atomic)?;
    }
    Ok(())
}

/// What tells an item from the others in its list, such as `[name="web"]`.
fn identity(shape: Shape<'_>, combine: &Combine<'_>, item: Value<'_>) -> Result<String, String> {
    let Combine::ByFields(fields) = combine else { return Ok(format!("[={item}]")) };
    let pair = |field: &&str| {
        let value = item.find(field).or(shape.default_of(field))?;
        Some(format!("{field}={value}"))
    };
    let pairs: Vec<_> = fields.iter().filter_map(pair).collect();
    if pairs.is_empty() {
        let fields: Vec<_> = fields.iter().map(|field| format!("\"{field}\"")).collect();
        let rule = "associative list with keys has an element that omits all key fields";
        return Err(format!(
            "{rule} [{}] (and doesn't have default values for any key fields)",
            fields.join(" ")
        ));
    }
    Ok(format!("[{}]", pairs.join(",")))
}

fn merge<'a>(arena: &'a Arena, shape: Shape<'a>, live: Value<'a>, patch: Value<'a>) -> Value<'a> {
    match (live, patch) {
        (Value::Map(old), Value::Map(new)) => {
            let mut unused: HashMap<_, _> = new.iter().copied().collect();
            let kept = arena.collect(old.iter().map(|&(key, value)| {
                match (unused.remove(key), shape.field(key)) {
                    (Some(change), Some(field)) => (key, merge(arena, field, value, change)),
                    _ => (key, value),
                }
            }));
            let added = new.iter().filter(|(key, _)| unused.contains_key(key));
            arena.map(kept.iter().chain(added).copied())
        }
        (Value::List(old), Value::List(new)) => merge_items(arena, shape, old, new),
        _ => patch,
    }
}

/// The patch's items come in its order. An item that only the object has keeps its place before the
/// next item that both have.
fn merge_items<'a>(
    arena: &'a Arena,
    list: Shape<'a>,
    old: &'a [Value<'a>],
    new: &'a [Value<'a>],
) -> Value<'a> {
    let (shape, combine) = (list.item().unwrap_or(list), list.combine(Value::List(new)));
    let identities = |items: &[Value]| -> Vec<_> {
        items.iter().map(|item| identity(shape, &combine, *item).unwrap_or_default()).collect()
    };
    let (old_identities, new_identities) = (identities(old), identities(new));
    let positions: HashMap<_, _> = old_identities.iter().zip(0..).collect();
    let is_patched: HashSet<_> = new_identities.iter().collect();
    // For each item of the patch, the place of the same item in the object.
    let twins: Vec<Option<usize>> =
        new_identities.iter().map(|identity| positions.get(identity).copied()).collect();

    let (mut merged, mut cursor) = (Vec::new(), 0);
    // Copies the object's own items up to the next one that both have.
    let mut advance = |merged: &mut Vec<_>, twin: Option<usize>| {
        // An item that was passed on the way to an earlier one holds nothing back.
        let end = twin.filter(|twin| *twin >= cursor).unwrap_or(old.len());
        let own = (cursor..end).filter(|&index| !is_patched.contains(&old_identities[index]));
        merged.extend(own.map(|index| old[index]));
        cursor = end;
    };
    let mut upcoming = twins.iter().flatten().copied().peekable();
    for (&item, twin) in new.iter().zip(&twins) {
        advance(&mut merged, upcoming.peek().copied());
        merged.push(twin.map_or(item, |twin| merge(arena, shape, old[twin], item)));
        upcoming.next_if(|_| twin.is_some());
    }
    advance(&mut merged, None);
    arena.list(merged)
}
