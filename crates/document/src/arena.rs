use std::fmt::{self, Write};

use bumpalo::Bump;
use bumpalo::collections::{String as BumpString, Vec as BumpVec};

use crate::{Entry, Value};

/// Room for most messages. An arena grows downwards, so a string that outgrows its room is moved.
const FORMAT_BYTES: usize = 256;

/// The memory behind [`Value`]s. Everything in it is freed at once.
#[derive(Debug, Default)]
pub struct Arena(Bump);

impl Arena {
    /// An empty arena. It allocates when it is first used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Frees the contents, keeping the largest block for the next use.
    pub fn reset(&mut self) {
        self.0.reset();
    }

    /// The bytes that the arena holds, used or not.
    pub fn capacity(&self) -> usize {
        self.0.allocated_bytes()
    }

    /// Moves a value in.
    #[inline]
    pub fn alloc<T: Copy>(&self, value: T) -> &T {
        self.0.alloc(value)
    }

    /// Copies a string in.
    #[inline]
    pub fn str(&self, text: &str) -> &str {
        self.0.alloc_str(text)
    }

    /// All `parts`, one after another.
    pub fn join(&self, parts: &[&str]) -> &str {
        let length = parts.iter().map(|part| part.len()).sum();
        let mut string = BumpString::with_capacity_in(length, &self.0);
        parts.iter().for_each(|part| string.push_str(part));
        string.into_bump_str()
    }

    /// `format!` into the arena: `arena.format(format_args!("{a}/{b}"))`.
    pub fn format(&self, text: impl fmt::Display) -> &str {
        let mut string = BumpString::with_capacity_in(FORMAT_BYTES, &self.0);
        // Only a broken `Display` can fail to write to memory.
        let _ = write!(string, "{text}");
        string.shrink_to_fit();
        string.into_bump_str()
    }

    /// Copies a slice in.
    #[inline]
    pub fn copy<T: Copy>(&self, items: &[T]) -> &[T] {
        self.0.alloc_slice_copy(items)
    }

    /// The items of all `parts`, one after another.
    pub fn concat<T: Copy>(&self, parts: &[&[T]]) -> &[T] {
        let mut items = BumpVec::new_in(&self.0);
        items.extend_from_slices_copy(parts);
        items.into_bump_slice()
    }

    /// Gathers items into a slice.
    pub fn collect<T: Copy>(&self, items: impl IntoIterator<Item = T>) -> &[T] {
        BumpVec::from_iter_in(items, &self.0).into_bump_slice()
    }

    /// A list of `items`.
    pub fn list<'a>(&'a self, items: impl IntoIterator<Item = Value<'a>>) -> Value<'a> {
        Value::List(self.collect(items))
    }

    /// A map of `entries`, whose keys must differ.
    pub fn map<'a>(&'a self, entries: impl IntoIterator<Item = Entry<'a>>) -> Value<'a> {
        Value::Map(self.collect(entries))
    }
}
