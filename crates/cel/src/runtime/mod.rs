//! What every operation runs on: an arena, and the meters that bound an evaluation.
//!
//! *Cost* follows the API server's model, so that a policy which is too expensive there is too
//! expensive here. That model prices some unbounded work at one unit, such as joining two lists or
//! comparing nested ones, so *steps* and *memory* count what really happens.

mod buffers;
mod compare;
mod host;

use std::cell::{Cell, RefCell};
use std::fmt;
use std::sync::Arc;

use bumpalo::Bump;
use foldhash::HashMap;

pub(crate) use self::buffers::{Buffer, Text};
pub use self::host::Host;
use crate::error::{Error, Limit, Result};
use crate::library::regex::Pattern;
use crate::types::Type;
use crate::value::{List, Map, Opaque, Value};

/// The API server's limit for one expression.
const MAX_COST: u64 = 1_000_000;
/// About a second. A step is one node, one item, or this many bytes.
pub(crate) const MAX_STEPS: u64 = 100_000_000;
const BYTES_PER_STEP: usize = 16;
const MAX_MEMORY: usize = 64 << 20;
const MAX_NESTING: u32 = 512;

type Entries<'a> = &'a [(Value<'a>, Value<'a>)];

/// What a function builds its result with. Each method fails once a limit is passed.
pub struct Runtime<'a> {
    arena: &'a Bump,
    pub(crate) host: Option<&'a dyn Host>,
    /// The cost of the expression being evaluated, and of those that have finished.
    cost: Cell<u64>,
    settled_cost: Cell<u64>,
    steps: Cell<u64>,
    max_steps: u64,
    memory: Cell<usize>,
    nesting: Cell<u32>,
    /// Sorted copies of large document maps, by their address and length.
    indexes: RefCell<HashMap<(usize, usize), Entries<'a>>>,
    /// The computed patterns that this evaluation has paid for.
    pub(crate) patterns: RefCell<HashMap<&'a str, Arc<Pattern>>>,
}

impl<'a> Runtime<'a> {
    pub(crate) fn new(arena: &'a Bump, max_steps: u64) -> Self {
        Self {
            arena,
            host: None,
            cost: Cell::new(0),
            settled_cost: Cell::new(0),
            steps: Cell::new(0),
            max_steps: max_steps.min(MAX_STEPS),
            memory: Cell::new(0),
            nesting: Cell::new(0),
            indexes: RefCell::default(),
            patterns: RefCell::default(),
        }
    }

    pub(crate) fn total_cost(&self) -> u64 {
        self.settled_cost.get()
    }

    pub(crate) fn total_steps(&self) -> u64 {
        self.steps.get()
    }

    /// Runs one expression, under a cost limit of its own.
    pub(crate) fn expression<T>(&self, run: impl FnOnce() -> T) -> T {
        let outer = self.cost.replace(0);
        let result = run();
        self.settled_cost.set(self.settled_cost.get().saturating_add(self.cost.replace(outer)));
        result
    }

    /// Adds to the cost of the expression being evaluated.
    pub fn charge(&self, cost: usize) -> Result<'a, ()> {
        self.cost.set(self.cost.get().saturating_add(cost as u64));
        if self.cost.get() > MAX_COST { Err(Error::Exceeded(Limit::Cost)) } else { Ok(()) }
    }

    /// Counts work: a step is one operation or one item.
    pub fn step(&self, steps: usize) -> Result<'a, ()> {
        self.steps.set(self.steps.get().saturating_add(steps as u64));
        if self.steps.get() > self.max_steps { Err(Error::Exceeded(Limit::Steps)) } else { Ok(()) }
    }

    /// Takes the steps of reading this many bytes.
    pub fn scan(&self, bytes: usize) -> Result<'a, ()> {
        self.step(bytes / BYTES_PER_STEP)
    }

    /// Accounts for memory before it is allocated.
    pub fn reserve(&self, bytes: usize) -> Result<'a, ()> {
        self.memory.set(self.memory.get().saturating_add(bytes));
        if self.memory.get() > MAX_MEMORY {
            Err(Error::Exceeded(Limit::Memory))
        } else {
            self.scan(bytes)
        }
    }

    /// Goes one level into a value.
    pub fn descend<T>(&self, inner: impl FnOnce() -> Result<'a, T>) -> Result<'a, T> {
        if self.nesting.get() >= MAX_NESTING {
            return Err(Error::Exceeded(Limit::Nesting));
        }
        self.nesting.set(self.nesting.get() + 1);
        let result = inner();
        self.nesting.set(self.nesting.get() - 1);
        result
    }

    /// Moves a value into the arena.
    pub fn keep<T>(&self, value: T) -> Result<'a, &'a T> {
        self.reserve(size_of::<T>())?;
        Ok(self.arena.alloc(value))
    }

    /// Copies a text into the arena.
    pub fn keep_str(&self, text: &str) -> Result<'a, &'a str> {
        self.reserve(text.len())?;
        Ok(self.arena.alloc_str(text))
    }

    /// Moves items into the arena.
    pub fn collect<T>(&self, items: impl IntoIterator<Item = T>) -> Result<'a, &'a mut [T]> {
        let mut buffer = self.buffer();
        for item in items {
            buffer.push(item)?;
        }
        Ok(buffer.finish())
    }

    /// Prints into the arena.
    pub fn print(&self, value: impl fmt::Display) -> Result<'a, &'a str> {
        let mut text = self.text();
        text.print(value)?;
        Ok(text.finish())
    }

    /// A string value.
    pub fn string(&self, value: impl fmt::Display) -> Result<'a> {
        self.print(value).map(Value::Str)
    }

    /// An error with this message, or the limit that printing it has passed.
    pub fn error(&self, message: impl fmt::Display) -> Error<'a> {
        self.print(message).map_or_else(|exceeded| exceeded, Error::Failed)
    }

    /// A list value.
    pub fn list(&self, items: impl IntoIterator<Item = Value<'a>>) -> Result<'a> {
        Ok(Value::List(List::Built(self.collect(items)?)))
    }

    /// A map value. Of entries with one key, the last stays.
    pub fn map(&self, entries: impl IntoIterator<Item = (Value<'a>, Value<'a>)>) -> Result<'a> {
        self.map_of(self.collect(entries)?)
    }

    pub(crate) fn map_of(&self, entries: &mut [(Value<'a>, Value<'a>)]) -> Result<'a> {
        self.sort_entries(entries)?;
        let last_of_each_key =
            entries.chunk_by(|a, b| a.0.key_order(b.0).is_eq()).map(|same| same[same.len() - 1]);
        Ok(Value::Map(Map::Built(self.collect(last_of_each_key)?)))
    }

    /// A value of a library's own [`Type::Opaque`], made of `parts`.
    pub fn opaque(
        &self,
        of: Type<'static>,
        parts: impl IntoIterator<Item = Value<'a>>,
    ) -> Result<'a> {
        Ok(Value::Opaque(self.keep(Opaque { of, parts: self.collect(parts)? })?))
    }

    /// An optional value.
    pub fn optional(&self, value: Option<Value<'a>>) -> Result<'a> {
        Ok(Value::Optional(value.map(|value| self.keep(value)).transpose()?))
    }
}
