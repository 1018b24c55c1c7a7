//! JSON Patch, with the API server's errors and its liberties: `replace` adds a missing key, a
//! negative index counts from the end, and a failed `test` cancels the patch without an error.

use podgate_document::{Arena, Draft, MAX_DEPTH, Value};

/// How much a patch may copy or move, in bytes or so. Copies of copies would double an object.
const MAX_CARRIED: usize = 8 << 20;

pub struct Operation<'a> {
    pub name: &'a str,
    pub path: &'a str,
    pub from: &'a str,
    pub value: Value<'a>,
}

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
    room: usize,
}

/// A key of a map or an index of a list, which need not exist.
struct Place<'d, 'a> {
    parent: &'d mut Draft<'a>,
    key: &'a str,
}

impl<'a> Patcher<'a> {
    /// Returns false for a failed test.
    fn perform(
        &mut self,
        &Operation { name, path, from, value }: &Operation<'a>,
    ) -> Result<bool, String> {
        let arena = self.arena;
        let missing = |what: &str, at: &str| {
            format!("{name} operation does not apply: {what}: {at}: missing value")
        };
        let within =
            |at: &'a str| move |cause| format!("error in {name} for path: '{at}': {cause}");
        let in_quotes = || missing("doc is missing path", &format!("\"{path}\""));
        self.check_fit(path, value, 0)?;
        match name {
            "add" => self.place(path).ok_or_else(in_quotes)?.insert(value).map_err(within(path))?,
            "remove" => self.place(path).ok_or_else(in_quotes)?.remove().map_err(within(path))?,
            "replace" if path.is_empty() && matches!(value, Value::Map(_)) => {
                self.root = Draft::new(value)
            }
            "replace" => {
                let place = self.place(path).ok_or_else(|| missing("doc is missing path", path))?;
                *place.reach().map_err(|_| missing("doc is missing key", path))? =
                    Draft::new(value);
            }
            "test" if path.is_empty() => return Ok(self.root.finish(arena) == value),
            "test" => {
                let place = self.place(path).ok_or_else(|| missing("is missing path", path))?;
                let found = place.existing().map_err(within(path))?;
                return Ok(found.is_some_and(|draft| draft.finish(arena) == value));
            }
            "move" | "copy" if from.is_empty() => {
                return Err(format!(
                    "{name} operation failed to decode from: operation, missing from field: missing value"
                ));
            }
            "move" | "copy" => {
                let mut source =
                    self.place(from).ok_or_else(|| missing("doc is missing from path", from))?;
                let carried = source.read(arena).map_err(|cause| match name {
                    "copy" => format!("error in copy for from: '{from}': {cause}"),
                    _ => within(source.key)(cause),
                })?;
                if name == "move" {
                    source.remove().map_err(within(source.key))?;
                }
                self.check_fit(path, carried, 1)?;
                let target = self
                    .place(path)
                    .ok_or_else(|| missing("doc is missing destination path", path))?;
                target.insert(carried).map_err(within(path))?;
            }
            _ => return Err(format!("Unexpected kind: {name}")),
        }
        Ok(true)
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

    /// Refuses a value that would make the object too deep or, counted `times`, too large.
    fn check_fit(&mut self, pointer: &str, value: Value<'_>, times: usize) -> Result<(), String> {
        fn fits(value: Value<'_>, depth: usize, times: usize, room: &mut usize) -> Option<()> {
            *room = room
                .checked_sub(times * (8 + value.text().len()))
                .filter(|_| depth <= MAX_DEPTH)?;
            let children =
                value.items().iter().chain(value.entries().iter().map(|(_, child)| child));
            children.into_iter().try_for_each(|child| fits(*child, depth + 1, times, room))
        }
        fits(value, pointer.matches('/').count(), times, &mut self.room)
            .ok_or_else(|| "the patch would make the object too large or too deep".into())
    }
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
