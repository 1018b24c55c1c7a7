//! Merging maps, and lists whose items one field tells apart.

use podgate_document::{Arena, Value, bulk};

/// The first item of that name.
pub fn named<'a>(list: Value<'a>, name: &str) -> Option<Value<'a>> {
    list.items().iter().copied().find(|item| item.get("name").text() == name)
}

/// A function that tells whether no item of `list` has a given value in `field`.
pub fn lacks(list: Value<'_>, field: &str) -> impl FnMut(&str) -> bool {
    let find = bulk::finder(list.items().iter().map(move |item| (item.get(field).text(), ())));
    move |key| find(key).is_none()
}

/// `list`, then those of `items` whose `field` has a value that none of its own has.
pub fn filled<'a>(
    arena: &'a Arena,
    list: Value<'a>,
    field: &str,
    items: impl IntoIterator<Item = Value<'a>>,
) -> Value<'a> {
    let mut is_missing = lacks(list, field);
    let mut missing =
        items.into_iter().filter(|item| is_missing(item.get(field).text())).peekable();
    if missing.peek().is_none() {
        return list;
    }
    arena.list(list.items().iter().copied().chain(missing))
}

/// `list` with, for each value of `field` among `items`, those items in place of its own, or else
/// at its end.
pub fn overridden<'a>(
    arena: &'a Arena,
    list: Value<'a>,
    field: &str,
    items: &[Value<'a>],
) -> Value<'a> {
    if items.is_empty() {
        return list;
    }
    let key = |item: &Value<'a>| item.get(field).text();
    let mut groups = foldhash::HashMap::<_, Vec<_>>::default();
    items.iter().for_each(|item| groups.entry(key(item)).or_default().push(*item));
    // A group is placed whole at its key's first mention, as it would be by a second pass.
    let mut merged = Vec::with_capacity(list.items().len() + items.len());
    for item in list.items().iter().chain(items) {
        match groups.get_mut(key(item)) {
            Some(group) => merged.append(group),
            None => merged.push(*item),
        }
    }
    arena.list(merged)
}

/// The map `under`, with the entries of `over` in place of its own for the same keys.
pub fn overlaid<'a>(arena: &'a Arena, under: Value<'a>, over: Value<'a>) -> Value<'a> {
    let covered: foldhash::HashSet<_> = over.entries().iter().map(|entry| entry.0).collect();
    let kept = under.entries().iter().filter(|entry| !covered.contains(entry.0));
    arena.map(kept.chain(over.entries()).copied())
}
