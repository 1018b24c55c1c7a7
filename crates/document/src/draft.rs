use crate::{Arena, Path, Step, Value};

/// A tree being changed. Only the lists and maps on the way to an edit are copied, each once.
///
/// Reaching for a place makes it: missing maps appear on the way down, and anything else that is
/// in the way is replaced. Reach only for what you will write.
#[derive(Clone, Debug)]
pub struct Draft<'a>(State<'a>);

#[derive(Clone, Debug)]
enum State<'a> {
    Shared(Value<'a>),
    List(Vec<Draft<'a>>),
    Map(Vec<(&'a str, Draft<'a>)>),
}

impl<'a> Draft<'a> {
    /// A draft that starts as `value`.
    pub fn new(value: Value<'a>) -> Self {
        Self(State::Shared(value))
    }

    /// Puts a value at `path`, making the maps on the way.
    pub fn set(&mut self, path: Path<'a>, value: impl Into<Value<'a>>) {
        *self.at(path) = Self::new(value.into());
    }

    /// Appends to the list at `path`.
    pub fn push(&mut self, path: Path<'a>, value: impl Into<Value<'a>>) {
        self.at(path).items().push(Self::new(value.into()));
    }

    /// Removes a key or an item from its parent. The items after a removed one move up.
    pub fn remove(&mut self, path: Path<'a>) {
        match path.split_last() {
            None => *self = Self::new(Value::Null),
            Some((parent, Step::Key(key))) => self.at(parent).entries().retain(|e| e.0 != key),
            Some((parent, Step::Index(index))) => {
                let items = self.at(parent).items();
                if index < items.len() {
                    items.remove(index);
                }
            }
        }
    }

    /// The part at `path`, which is made if it is missing.
    pub fn at(&mut self, path: Path<'a>) -> &mut Self {
        match path.split_last() {
            None => self,
            Some((parent, Step::Key(key))) => self.at(parent).key(key),
            Some((parent, Step::Index(index))) => self.at(parent).item(index),
        }
    }

    /// The value of a key, which is added if it is missing.
    pub fn key(&mut self, key: &'a str) -> &mut Self {
        let entries = self.entries();
        let index = entries.iter().position(|entry| entry.0 == key).unwrap_or_else(|| {
            entries.push((key, Self::new(Value::Null)));
            entries.len() - 1
        });
        &mut entries[index].1
    }

    /// The item at `index`; past the end, a new last one.
    pub fn item(&mut self, index: usize) -> &mut Self {
        let items = self.items();
        let index = index.min(items.len());
        if index == items.len() {
            items.push(Self::new(Value::Null));
        }
        &mut items[index]
    }

    /// Whether it is a list.
    pub fn is_list(&self) -> bool {
        matches!(self.0, State::List(_) | State::Shared(Value::List(_)))
    }

    /// Whether it is a map.
    pub fn is_map(&self) -> bool {
        matches!(self.0, State::Map(_) | State::Shared(Value::Map(_)))
    }

    /// The items of this list.
    pub fn items(&mut self) -> &mut Vec<Self> {
        if !matches!(self.0, State::List(_)) {
            self.0 = State::List(self.shared().items().iter().copied().map(Self::new).collect());
        }
        let State::List(items) = &mut self.0 else { unreachable!("made a list above") };
        items
    }

    /// The entries of this map, whose keys must stay distinct.
    pub fn entries(&mut self) -> &mut Vec<(&'a str, Self)> {
        if !matches!(self.0, State::Map(_)) {
            let entries = self.shared().entries().iter();
            self.0 = State::Map(entries.map(|&(key, value)| (key, Self::new(value))).collect());
        }
        let State::Map(entries) = &mut self.0 else { unreachable!("made a map above") };
        entries
    }

    /// The tree as it now stands.
    pub fn finish(&self, arena: &'a Arena) -> Value<'a> {
        match &self.0 {
            State::Shared(value) => *value,
            State::List(items) => arena.list(items.iter().map(|item| item.finish(arena))),
            State::Map(entries) => {
                arena.map(entries.iter().map(|(key, value)| (*key, value.finish(arena))))
            }
        }
    }

    fn shared(&self) -> Value<'a> {
        if let State::Shared(value) = self.0 { value } else { Value::Null }
    }
}

impl<'a> Value<'a> {
    /// This tree with `value` at `path`. For several edits, use a [`Draft`].
    pub fn with(self, arena: &'a Arena, path: Path<'a>, value: impl Into<Self>) -> Self {
        let mut draft = Draft::new(self);
        draft.set(path, value);
        draft.finish(arena)
    }

    /// This map without `keys`.
    pub fn without(self, arena: &'a Arena, keys: &[&str]) -> Self {
        arena.map(self.entries().iter().copied().filter(|(key, _)| !keys.contains(key)))
    }
}
