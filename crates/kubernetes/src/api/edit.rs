//! Small edits of a map that leave whatever is wrongly typed as it is.

use podgate_document::{Arena, Entry, Value, bulk, read_json};

use crate::Release;

pub(crate) const EMPTY: Value<'static> = Value::Map(&[]);

/// A map being changed, or the place for one, which the first change fills.
///
/// A `path` is keys joined by dots; a `key` is taken whole.
#[derive(Debug)]
pub struct Edit<'a> {
    pub arena: &'a Arena,
    pub release: Release,
    pub value: Value<'a>,
}

impl<'a> Edit<'a> {
    pub fn apply(
        arena: &'a Arena,
        release: Release,
        value: Value<'a>,
        change: impl FnOnce(&mut Self),
    ) -> Value<'a> {
        let mut edit = Self { arena, release, value };
        change(&mut edit);
        edit.value
    }

    /// Whether the release is 1.`minor` or later.
    pub fn since(&self, minor: u16) -> bool {
        self.release >= Release::v1(minor)
    }

    pub fn get(&self, path: &str) -> Value<'a> {
        match split(path) {
            (key, "") => self.value.get(key),
            (key, rest) => Self { value: self.value.get(key), ..*self }.get(rest),
        }
    }

    pub fn has(&self, path: &str) -> bool {
        !self.get(path).is_null()
    }

    /// A constant, written as JSON.
    pub fn json(&self, text: &'static str) -> Value<'a> {
        read_json(self.arena, text).unwrap_or_default()
    }

    pub fn set(&mut self, key: &'a str, value: impl Into<Value<'a>>) {
        if !matches!(self.value, Value::Map(_) | Value::Null) {
            return;
        }
        let (entries, value) = (self.value.entries(), value.into());
        let at = entries.iter().position(|entry| entry.0 == key).unwrap_or(entries.len());
        let (before, after) = (&entries[..at], entries.get(at + 1..).unwrap_or_default());
        self.value = Value::Map(self.arena.concat(&[before, &[(key, value)], after]));
    }

    /// Sets `key` unless it is set, or `value` is null.
    pub fn fill(&mut self, key: &'a str, value: impl Into<Value<'a>>) {
        let value = value.into();
        if self.value.get(key).is_null() && !value.is_null() {
            self.set(key, value);
        }
    }

    /// Adds those of `entries` whose keys are missing from the map at `path`.
    pub fn fill_map(&mut self, path: &'a str, entries: &[Entry<'a>]) {
        self.within(path, |map| map.fill_all(entries));
    }

    /// Adds those of `entries` whose keys are missing.
    pub fn fill_all(&mut self, entries: &[Entry<'a>]) {
        if entries.is_empty() || !matches!(self.value, Value::Map(_) | Value::Null) {
            return;
        }
        let (own, find) = (self.value.entries(), bulk::key_finder(self.value));
        let missing = entries.iter().filter(|entry| find(entry.0).is_none());
        let all = self.arena.collect(own.iter().chain(missing).copied());
        if all.len() > own.len() {
            self.value = Value::Map(all);
        }
    }

    pub fn remove(&mut self, key: &str) {
        if self.value.find(key).is_some() {
            self.value = self.value.without(self.arena, &[key]);
        }
    }

    pub fn append(&mut self, key: &'a str, items: &[Value<'a>]) {
        if let list @ (Value::List(_) | Value::Null) = self.value.get(key)
            && !items.is_empty()
        {
            self.set(key, Value::List(self.arena.concat(&[list.items(), items])));
        }
    }

    pub fn within(&mut self, path: &'a str, change: impl FnOnce(&mut Self)) {
        let mut change = Some(change);
        self.descend(path, &mut |edit| change.take().map_or((), |change| change(edit)));
    }

    /// Changes each item of the list at `path`.
    pub fn each(&mut self, path: &'a str, mut change: impl FnMut(&mut Self)) {
        self.within(path, |list| {
            if let Value::List(items) = list.value {
                let changed = items
                    .iter()
                    .map(|&item| Self::apply(list.arena, list.release, item, &mut change));
                let changed = list.arena.collect(changed);
                if !changed.iter().zip(items).all(|(new, &old)| new.is_shared_with(old)) {
                    list.value = Value::List(changed);
                }
            }
        });
    }

    fn descend(&mut self, path: &'a str, change: &mut dyn FnMut(&mut Self)) {
        let (key, rest) = split(path);
        let old = self.value.get(key);
        let new = Self::apply(self.arena, self.release, old, |child| match rest {
            "" => change(child),
            _ => child.descend(rest, change),
        });
        if !new.is_null() && !new.is_shared_with(old) {
            self.set(key, new);
        }
    }
}

/// The first key of a path, and the rest. Keys are too short for `split_once` to pay.
#[inline]
fn split(path: &str) -> (&str, &str) {
    let dot = path.bytes().position(|byte| byte == b'.');
    dot.map_or((path, ""), |dot| (&path[..dot], &path[dot + 1..]))
}
