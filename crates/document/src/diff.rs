use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::align::{Pairing, align};
use crate::bulk::key_finder;
use crate::{Arena, Path, Value};

/// One operation of a JSON Patch (RFC 6902), and serialised as such.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change<'a> {
    /// Adds a key, or inserts an item.
    Add(Path<'a>, Value<'a>),
    /// Replaces what is there.
    Replace(Path<'a>, Value<'a>),
    /// Removes a key or an item.
    Remove(Path<'a>),
}

impl<'a> Change<'a> {
    /// Where it applies.
    pub fn path(self) -> Path<'a> {
        let (Self::Add(path, _) | Self::Replace(path, _) | Self::Remove(path)) = self;
        path
    }
}

/// The changes that, applied in order, turn `old` into `new`, each as deep in the tree as it can be.
pub fn diff<'a>(arena: &'a Arena, old: Value<'a>, new: Value<'a>) -> Vec<Change<'a>> {
    let mut differ = Differ { arena, changes: Vec::new() };
    differ.compare(Path::ROOT, old, new);
    differ.changes
}

struct Differ<'a> {
    arena: &'a Arena,
    changes: Vec<Change<'a>>,
}

impl<'a> Differ<'a> {
    fn compare(&mut self, path: Path<'a>, old: Value<'a>, new: Value<'a>) {
        match (old, new) {
            _ if old.is_shared_with(new) => {}
            (Value::Map(_), Value::Map(_)) => self.compare_maps(path, old, new),
            (Value::List(before), Value::List(after)) => self.compare_lists(path, before, after),
            _ if old == new => {}
            _ => self.changes.push(Change::Replace(path, new)),
        }
    }

    fn compare_maps(&mut self, path: Path<'a>, old: Value<'a>, new: Value<'a>) {
        let before = key_finder(old);
        let mut kept = 0;
        for &(key, value) in new.entries() {
            let path = path.join(self.arena, key);
            if let Some(previous) = before(key) {
                kept += 1;
                self.compare(path, previous, value);
            } else {
                self.changes.push(Change::Add(path, value));
            }
        }
        if kept < old.entries().len() {
            let after = key_finder(new);
            let gone = old.entries().iter().filter(|(key, _)| after(key).is_none());
            self.changes.extend(gone.map(|&(key, _)| Change::Remove(path.join(self.arena, key))));
        }
    }

    fn compare_lists(&mut self, path: Path<'a>, before: &'a [Value<'a>], after: &'a [Value<'a>]) {
        // Earlier changes have already moved the items, so places count in the new list.
        let mut next = 0;
        for pairing in align(before, after) {
            let path = path.join(self.arena, next);
            match pairing {
                Pairing::Both { old, new } => self.compare(path, before[old], after[new]),
                Pairing::Added { new } => self.changes.push(Change::Add(path, after[new])),
                Pairing::Removed => self.changes.push(Change::Remove(path)),
            }
            next += usize::from(pairing != Pairing::Removed);
        }
    }
}

impl Serialize for Change<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (op, value) = match self {
            Self::Add(_, value) => ("add", Some(value)),
            Self::Replace(_, value) => ("replace", Some(value)),
            Self::Remove(_) => ("remove", None),
        };
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("op", op)?;
        map.serialize_entry("path", &self.path().pointer())?;
        if let Some(value) = value {
            map.serialize_entry("value", value)?;
        }
        map.end()
    }
}
