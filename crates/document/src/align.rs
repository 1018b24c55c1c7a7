use std::cmp::Ordering;

use crate::Value;

/// What became of a list's items, by their indices in the old and the new list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Pairing {
    Both { old: usize, new: usize },
    Added { new: usize },
    Removed,
}

/// Pairs up the items of two versions of a list, so that an insertion does not look like a change
/// to everything after it.
pub(crate) fn align<'a>(
    before: &'a [Value<'a>],
    after: &'a [Value<'a>],
) -> impl Iterator<Item = Pairing> {
    let (mut old, mut new) = (0, 0);
    std::iter::from_fn(move || {
        let (olds, news) = (&before[old..], &after[new..]);
        let pairing = match olds.len().cmp(&news.len()) {
            Ordering::Equal if olds.is_empty() => return None,
            Ordering::Less if is_extra(news, olds) => Pairing::Added { new },
            Ordering::Greater if is_extra(olds, news) => Pairing::Removed,
            _ => Pairing::Both { old, new },
        };
        old += usize::from(!matches!(pairing, Pairing::Added { .. }));
        new += usize::from(pairing != Pairing::Removed);
        Some(pairing)
    })
}

/// Whether the first item of the longer list has no counterpart in the shorter.
fn is_extra(longer: &[Value<'_>], shorter: &[Value<'_>]) -> bool {
    // Bounds the search, so that aligning stays linear.
    const LOOK_AHEAD: usize = 64;
    let Some(&wanted) = shorter.first() else { return true };
    let reach = (longer.len() - shorter.len()).min(LOOK_AHEAD);
    let found = longer[..=reach].iter().position(|&item| identity(item) == identity(wanted));
    found.is_some_and(|index| index > 0)
}

fn identity(item: Value<'_>) -> Value<'_> {
    item.find("name").unwrap_or(item)
}
