//! Reading and writing many keys of one map, in linear time. A [`Value`] or a [`Draft`] searches its
//! map anew for each key, and a pod can have an annotation for each of its containers.

use std::cell::{Cell, OnceCell};

use foldhash::HashMap;

use crate::{Draft, Path, Step, Value};

/// Up to this many searches or keys, scanning beats hashing.
pub(crate) const FEW: usize = 32;

/// A function that finds the value of a key among `entries`.
pub fn finder<'a, T: Copy>(
    entries: impl Iterator<Item = (&'a str, T)> + Clone,
) -> impl Fn(&str) -> Option<T> {
    let (searches, index) = (Cell::new(0), OnceCell::<HashMap<_, _>>::new());
    move |key| {
        searches.set(searches.get() + 1);
        if searches.get() <= FEW {
            return entries.clone().find(|entry| entry.0 == key).map(|entry| entry.1);
        }
        index.get_or_init(|| entries.clone().collect()).get(key).copied()
    }
}

/// [`Value::find`], for many keys.
pub fn key_finder<'a>(map: Value<'a>) -> impl Fn(&str) -> Option<Value<'a>> {
    finder(map.entries().iter().copied())
}

/// [`Value::at`], for many paths.
pub fn path_finder<'a>(root: Value<'a>) -> impl FnMut(Path<'a>) -> Value<'a> {
    let mut maps = HashMap::default();
    move |path| match path.split_last() {
        Some((map, Step::Key(key))) => {
            let find = maps.entry(map).or_insert_with(|| key_finder(root.at(map)));
            find(key).unwrap_or_default()
        }
        _ => root.at(path),
    }
}

/// [`Draft::set`], for many paths. No edit may replace a map that an earlier one wrote into.
pub fn set_all<'a>(draft: &mut Draft<'a>, edits: impl IntoIterator<Item = (Path<'a>, Value<'a>)>) {
    let mut indexes = HashMap::<_, HashMap<_, _>>::default();
    for (path, value) in edits {
        let Some((parent, Step::Key(key))) = path.split_last() else {
            draft.set(path, value);
            continue;
        };
        let map = draft.at(parent);
        let entries = map.entries();
        if entries.len() <= FEW {
            *map.key(key) = Draft::new(value);
            continue;
        }
        let positions = indexes.entry(parent).or_default();
        // The index is new, or an edit further down has added a key.
        if positions.len() != entries.len() {
            *positions = entries.iter().enumerate().map(|(at, entry)| (entry.0, at)).collect();
        }
        let at = *positions.entry(key).or_insert(entries.len());
        match entries.get_mut(at) {
            Some(entry) => entry.1 = Draft::new(value),
            None => entries.push((key, Draft::new(value))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Arena;

    #[test]
    fn many_keys_are_written_and_read_as_one_at_a_time() {
        let arena = Arena::new();
        let key = |n: i64| Path::ROOT.join(&arena, "map").join(&arena, arena.format(n));
        let edits: Vec<_> = (0..200)
            .map(|n| if n % 7 == 0 { key(-n - 1).join(&arena, "deep") } else { key(n % 90) })
            .zip((0..).map(Value::Int))
            .collect();
        let (mut together, mut singly) = (Draft::new(Value::Null), Draft::new(Value::Null));
        set_all(&mut together, edits.clone());
        edits.iter().for_each(|&(path, value)| singly.set(path, value));
        let written = together.finish(&arena);
        assert_eq!(written.to_string(), singly.finish(&arena).to_string());

        let mut at = path_finder(written);
        for path in (-100..100).map(key) {
            assert_eq!(at(path), written.at(path));
        }
    }
}
