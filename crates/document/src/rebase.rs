use crate::align::{Pairing, align};
use crate::bulk::key_finder;
use crate::{Arena, Value};

/// Makes on `written` the changes that turned `before` into `after`.
///
/// `before` is `written` after some normalising, which may add, drop or respell fields and append
/// to lists. None of that shows in the result, except where a change landed on it.
pub fn rebase<'a>(
    arena: &'a Arena,
    written: Value<'a>,
    before: Value<'a>,
    after: Value<'a>,
) -> Value<'a> {
    match (before, after) {
        _ if before == after => written,
        (Value::Map(_) | Value::Null, Value::Map(changed)) => {
            let own = key_finder(written);
            let (old, new) = (key_finder(before), key_finder(after));
            let kept =
                written.entries().iter().filter_map(|&(key, value)| match (old(key), new(key)) {
                    (Some(_), None) => None,
                    (None, None) => Some((key, value)),
                    (old, Some(new)) => {
                        Some((key, rebase(arena, value, old.unwrap_or_default(), new)))
                    }
                });
            let added = changed.iter().filter(|(key, _)| own(key).is_none());
            let added = added.filter_map(|&(key, new)| match old(key) {
                None => Some((key, new)),
                Some(old) if old == new => None,
                Some(old) => Some((key, rebase(arena, Value::Null, old, new))),
            });
            arena.map(kept.chain(added))
        }
        (Value::List(olds), Value::List(news)) => {
            arena.list(align(olds, news).filter_map(|pairing| match pairing {
                Pairing::Removed => None,
                Pairing::Added { new } => Some(news[new]),
                Pairing::Both { old, new } => match written.items().get(old) {
                    Some(&own) => Some(rebase(arena, own, olds[old], news[new])),
                    None => (olds[old] != news[new]).then_some(news[new]),
                },
            }))
        }
        _ => after,
    }
}
