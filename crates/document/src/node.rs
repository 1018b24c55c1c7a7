use std::ops::Deref;

use crate::{Arena, Path, Step, Value};

/// A [`Value`] that knows where it is. A missing field is a null node, and still has its path.
#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    arena: &'a Arena,
    path: Path<'a>,
    value: Value<'a>,
}

impl<'a> Node<'a> {
    /// The top of a tree.
    pub fn root(arena: &'a Arena, value: Value<'a>) -> Self {
        Self { arena, path: Path::ROOT, value }
    }

    /// The arena that its children's paths go in.
    pub fn arena(self) -> &'a Arena {
        self.arena
    }

    /// Where it is.
    pub fn path(self) -> Path<'a> {
        self.path
    }

    /// What is there.
    pub fn value(self) -> Value<'a> {
        self.value
    }

    /// The node under a key, which is null if the key is missing.
    #[inline]
    pub fn get(self, key: &'a str) -> Self {
        self.child(key, self.value.get(key))
    }

    /// The node at `path` below this one.
    pub fn at(self, path: Path<'a>) -> Self {
        Self { path: self.path.concat(self.arena, path), value: self.value.at(path), ..self }
    }

    /// The node, unless it is null or missing.
    #[inline]
    pub fn present(self) -> Option<Self> {
        (!self.value.is_null()).then_some(self)
    }

    /// The items of a list; none for anything else.
    pub fn items(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        self.value.items().iter().enumerate().map(move |(index, &item)| self.child(index, item))
    }

    /// The entries of a map; none for anything else.
    pub fn entries(self) -> impl ExactSizeIterator<Item = (&'a str, Self)> + Clone {
        self.value.entries().iter().map(move |&(key, value)| (key, self.child(key, value)))
    }

    #[inline]
    fn child(self, step: impl Into<Step<'a>>, value: Value<'a>) -> Self {
        Self { arena: self.arena, path: self.path.join(self.arena, step), value }
    }
}

impl<'a> Deref for Node<'a> {
    type Target = Value<'a>;

    fn deref(&self) -> &Value<'a> {
        &self.value
    }
}
