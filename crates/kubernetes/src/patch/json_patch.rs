//! JSON Patch, with the API server's errors and its liberties: `replace` adds a missing key, a
//! negative index counts from the end, and a failed `test` cancels the patch without an error.

use podgate_document::{Arena, Draft, MAX_DEPTH, Value};

/// How much a patch may copy or move, in bytes or so. Copies of copies would double an object.
const MAX_CARRIED: usize = 8 << 20;
const BYTES_PER_VALUE: usize = 8;
const TOO_MUCH: &str = "the patch would make the object too large or too deep";

/// One operation of a JSON Patch.
pub struct Operation<'a> {
    /// Its `op`, such as `add`.
    pub name: &'a str,
    /// A JSON Pointer to what it changes.
    pub path: &'a str,
    /// The source of a `move` or `copy`.
    pub from: &'a str,
    /// The value of an `add`, `replace` or `test`.
    pub value: Value<'a>,
}

impl Operation<'_> {
    fn missing(&self, what: &str, at: &str) -> String {
        format!("{} operation does not apply: {what}: {at}: missing value", self.name)
    }

    fn failed(&self, at: &str, cause: String) -> String {
        format!("error in {} for path: '{at}': {cause}", self.name)
    }
}

/// `object` after the patch. An error is in the API server's words.
pub fn apply<'a>(
    arena: &'a Arena,
    object: Value<'a>,
    patch: &[Operation<'a>],
) -> Result<Value<'a>, String> {
    let mut patcher = Patcher { arena, root: Draft::new(object), room: MAX_CARRIED };
    for operation in patch {
        if !patcher.perform(operation).map_err(|cause| format!("JSON Patch: {cause}"))? {
            return Ok(object);
        }
    }
    Ok(patcher.root.finish(arena))
}

struct Patcher<'a> {
    arena: &'a Arena,
    root: Draft<'a>,
    /// What is left of [`MAX_CARRIED`].
    room: usize,
}

/// A key of a map or an index of a list, which need not exist.
struct Place<'d, 'a> {
    parent: &'d mut Draft<'a>,
    key: &'a str,
}

impl<'a> Patcher<'a> {
    /// Returns false for a failed test.
    fn perform(&mut self, operation: &Operation<'a>) -> Result<bool, String> {
        let (&Operation { name, path, value, .. }, arena) = (operation, self.arena);
        let in_quotes = || operation.missing("doc is missing path", &format!("\"{path}\""));
        let at_path = |cause| operation.failed(path, cause);
        check_depth(path, value)?;
        match name {
            "add" => self.place(path).ok_or_else(in_quotes)?.insert(value).map_err(at_path)?,
            "remove" => self.place(path).ok_or_else(in_quotes)?.remove().map_err(at_path)?,
            "replace" if path.is_empty() && matches!(value, Value::Map(_)) => {
                self.root = Draft::new(value);
            }
            "replace" => {
                let missing = |what| operation.missing(what, path);
                let place = self.place(path).ok_or_else(|| missing("doc is missing path"))?;
                *place.reach().map_err(|_| missing("doc is missing key"))? = Draft::new(value);
            }
            "test" if path.is_empty() => return Ok(self.root.finish(arena) == value),
            "test" => {
                let missing = || operation.missing("is missing path", path);
                let found = self.place(path).ok_or_else(missing)?.existing().map_err(at_path)?;
                return Ok(found.is_some_and(|draft| draft.finish(arena) == value));
            }
            "move" | "copy" => self.carry(operation)?,
            _ => return Err(format!("Unexpected kind: {name}")),
        }
        Ok(true)
    }

    /// A `move` or a `copy`.
    fn carry(&mut self, operation: &Operation<'a>) -> Result<(), String> {
        let (&Operation { name, path, from, .. }, arena) = (operation, self.arena);
        if from.is_empty() {
            let cause = "operation, missing from field: missing value";
            return Err(format!("{name} operation failed to decode from: {cause}"));
        }
        let no_source = || operation.missing("doc is missing from path", from);
        let mut source = self.place(from).ok_or_else(no_source)?;
        let value = source.read(arena).map_err(|cause| match name {
            "copy" => format!("error in copy for from: '{from}': {cause}"),
            _ => operation.failed(source.key, cause),
        })?;
        if name == "move" {
            source.remove().map_err(|cause| operation.failed(source.key, cause))?;
        }
        self.room = room_after(value, self.room).ok_or(TOO_MUCH)?;
        check_depth(path, value)?;
        let no_target = || operation.missing("doc is missing destination path", path);
        let target = self.place(path).ok_or_else(no_target)?;
        target.insert(value).map_err(|cause| operation.failed(path, cause))
    }

    fn place(&mut self, pointer: &'a str) -> Option<Place<'_, 'a>> {
        let unescape = |key: &'a str| match key.contains('~') {
            true => self.arena.str(&key.replace("~1", "/").replace("~0", "~")),
            false => key,
        };
        let mut keys = pointer.split('/').skip(1).map(unescape);
        let mut place = Place { parent: &mut self.root, key: keys.next()? };
        for key in keys {
            let parent = place.existing().ok()??;
            place = (parent.is_map() || parent.is_list()).then_some(Place { parent, key })?;
        }
        Some(place)
    }
}

/// Refuses a value that would nest too deeply at `pointer`.
fn check_depth(pointer: &str, value: Value<'_>) -> Result<(), &'static str> {
    fn fits(value: Value<'_>, depth: usize) -> bool {
        depth <= MAX_DEPTH && children(value).all(|child| fits(child, depth + 1))
    }
    if fits(value, pointer.matches('/').count()) { Ok(()) } else { Err(TOO_MUCH) }
}

/// What is left of `room` after a copy of `value`, if that fits.
fn room_after(value: Value<'_>, room: usize) -> Option<usize> {
    let keys: usize = value.entries().iter().map(|(key, _)| key.len()).sum();
    let room = room.checked_sub(BYTES_PER_VALUE + value.text().len() + keys)?;
    children(value).try_fold(room, |room, child| room_after(child, room))
}

fn children(value: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    value.items().iter().copied().chain(value.entries().iter().map(|entry| entry.1))
}

impl<'d, 'a> Place<'d, 'a> {
    /// The index that the key means in a list of this length.
    fn index(&self, length: usize) -> Result<usize, String> {
        let written: isize = self
            .key
            .parse()
            .map_err(|_| format!("strconv.Atoi: parsing \"{}\": invalid syntax", self.key))?;
        let index = if written < 0 {
            length.checked_add_signed(written)
        } else {
            Some(written.unsigned_abs())
        };
        index.filter(|index| *index < length).ok_or_else(|| {
            format!("Unable to access invalid index: {written}: invalid index referenced")
        })
    }

    /// What is there. A missing key is no error, but a missing index is.
    fn existing(self) -> Result<Option<&'d mut Draft<'a>>, String> {
        let is_missing =
            self.parent.is_map() && self.parent.entries().iter().all(|(key, _)| *key != self.key);
        if is_missing { Ok(None) } else { self.reach().map(Some) }
    }

    /// What is there. A missing key is added, but a missing index is an error.
    fn reach(self) -> Result<&'d mut Draft<'a>, String> {
        if self.parent.is_map() {
            return Ok(self.parent.key(self.key));
        }
        let length = self.parent.items().len();
        let index = self.index(length)?;
        Ok(self.parent.item(index))
    }

    fn read(&mut self, arena: &'a Arena) -> Result<Value<'a>, String> {
        let found = Place { parent: &mut *self.parent, key: self.key }.existing()?;
        Ok(found.map_or(Value::Null, |draft| draft.finish(arena)))
    }

    fn insert(self, value: Value<'a>) -> Result<(), String> {
        if self.parent.is_map() {
            return self.reach().map(|draft| *draft = Draft::new(value));
        }
        let length = self.parent.items().len();
        let index = match self.key {
            "-" => length,
            key => self.index(length + 1).map_err(|cause| match key.parse::<isize>() {
                Ok(_) => cause,
                Err(_) => format!("value was not a proper array index: '{key}': {cause}"),
            })?,
        };
        self.parent.items().insert(index, Draft::new(value));
        Ok(())
    }

    fn remove(&mut self) -> Result<(), String> {
        if self.parent.is_map() {
            let position = self.parent.entries().iter().position(|(key, _)| *key == self.key);
            let position = position.ok_or_else(|| {
                format!("Unable to remove nonexistent key: {}: missing value", self.key)
            })?;
            self.parent.entries().remove(position);
        } else {
            let length = self.parent.items().len();
            let index = self.index(length)?;
            self.parent.items().remove(index);
        }
        Ok(())
    }
}
