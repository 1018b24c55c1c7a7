//! What every operation runs on: an arena, and the meters that bound an evaluation.
//!
//! *Cost* follows the API server's model, so that a policy which is too expensive there is too
//! expensive here. That model prices some unbounded work at one unit, such as joining two lists or
//! comparing nested ones, so *steps* and *memory* count what really happens.

use std::cell::{Cell, RefCell};
use std::fmt::{self, Write};
use std::sync::Arc;

use bumpalo::Bump;
use foldhash::HashMap;
use podgate_document::Value as Document;

use crate::error::{Error, Limit, Result};
use crate::go;
use crate::library::regex::Pattern;
use crate::value::{List, Map, Value};

/// The API server's limit for one expression.
const MAX_COST: u64 = 1_000_000;
/// About a second. A step is one node, one item, or this many bytes.
pub(crate) const MAX_STEPS: u64 = 100_000_000;
const BYTES_PER_STEP: usize = 16;
const MAX_MEMORY: usize = 64 << 20;
const MAX_NESTING: u32 = 512;
/// A document's map is searched from end to end up to this size, and indexed above it.
const MAX_UNINDEXED: usize = 48;

type Entries<'a> = &'a [(Value<'a>, Value<'a>)];

pub(crate) struct Runtime<'a> {
    arena: &'a Bump,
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
    pub patterns: RefCell<HashMap<&'a str, Arc<Pattern>>>,
}

impl<'a> Runtime<'a> {
    pub fn new(arena: &'a Bump, max_steps: u64) -> Self {
        Self {
            arena,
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

    pub fn total_cost(&self) -> u64 {
        self.settled_cost.get()
    }

    pub fn total_steps(&self) -> u64 {
        self.steps.get()
    }

    /// Runs one expression, under a cost limit of its own.
    pub fn expression<T>(&self, run: impl FnOnce() -> T) -> T {
        let outer = self.cost.replace(0);
        let result = run();
        self.settled_cost.set(self.settled_cost.get().saturating_add(self.cost.replace(outer)));
        result
    }

    pub fn charge(&self, cost: usize) -> Result<'a, ()> {
        self.cost.set(self.cost.get().saturating_add(cost as u64));
        if self.cost.get() > MAX_COST { Err(Error::Exceeded(Limit::Cost)) } else { Ok(()) }
    }

    pub fn step(&self, steps: usize) -> Result<'a, ()> {
        self.steps.set(self.steps.get().saturating_add(steps as u64));
        if self.steps.get() > self.max_steps { Err(Error::Exceeded(Limit::Steps)) } else { Ok(()) }
    }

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

    pub fn keep<T>(&self, value: T) -> Result<'a, &'a T> {
        self.reserve(size_of::<T>())?;
        Ok(self.arena.alloc(value))
    }

    pub fn keep_str(&self, text: &str) -> Result<'a, &'a str> {
        self.reserve(text.len())?;
        Ok(self.arena.alloc_str(text))
    }

    pub fn collect<T>(&self, items: impl IntoIterator<Item = T>) -> Result<'a, &'a mut [T]> {
        let mut buffer = self.buffer();
        for item in items {
            buffer.push(item)?;
        }
        Ok(buffer.finish())
    }

    pub fn buffer<T>(&self) -> Buffer<'_, 'a, T> {
        Buffer { runtime: self, items: bumpalo::collections::Vec::new_in(self.arena) }
    }

    pub fn text(&self) -> Text<'_, 'a> {
        Text {
            runtime: self,
            text: bumpalo::collections::String::new_in(self.arena),
            stopped: None,
        }
    }

    pub fn print(&self, value: impl fmt::Display) -> Result<'a, &'a str> {
        let mut text = self.text();
        text.print(value)?;
        Ok(text.finish())
    }

    pub fn string(&self, value: impl fmt::Display) -> Result<'a> {
        self.print(value).map(Value::Str)
    }

    pub fn error(&self, message: impl fmt::Display) -> Error<'a> {
        self.print(message).map_or_else(|exceeded| exceeded, Error::Failed)
    }

    pub fn list(&self, items: impl IntoIterator<Item = Value<'a>>) -> Result<'a> {
        Ok(Value::List(List::Built(self.collect(items)?)))
    }

    pub fn optional(&self, value: Option<Value<'a>>) -> Result<'a> {
        Ok(Value::Optional(value.map(|value| self.keep(value)).transpose()?))
    }

    /// Sorts entries by key. Equal keys keep their order.
    pub fn sort_entries(&self, entries: &mut [(Value<'a>, Value<'a>)]) -> Result<'a, ()> {
        let rounds = entries.len().max(1).ilog2() as usize;
        for (key, _) in entries.iter() {
            if !key.is_key() {
                return Err(
                    self.error(format_args!("unsupported map key type: {}", key.type_name()))
                );
            }
            self.step(rounds * (1 + key.weight() / BYTES_PER_STEP))?;
        }
        entries.sort_by(|a, b| a.0.key_order(b.0));
        Ok(())
    }

    pub fn lookup(&self, map: Map<'a>, key: Value<'a>) -> Result<'a, Option<Value<'a>>> {
        self.scan(key.weight())?;
        let sorted = match (map, key) {
            (Map::Document(entries), Value::Str(key)) if entries.len() <= MAX_UNINDEXED => {
                return Ok(entries
                    .iter()
                    .find(|(name, _)| *name == key)
                    .map(|(_, value)| (*value).into()));
            }
            (Map::Document(entries), Value::Str(_)) => self.index(entries)?,
            (Map::Document(_), _) => return Ok(None),
            (Map::Built(entries), _) => entries,
        };
        Ok(sorted
            .binary_search_by(|(other, _)| other.key_order(key))
            .ok()
            .map(|found| sorted[found].1))
    }

    fn index(&self, entries: &'a [(&'a str, Document<'a>)]) -> Result<'a, Entries<'a>> {
        let identity = (entries.as_ptr().addr(), entries.len());
        if let Some(index) = self.indexes.borrow().get(&identity) {
            return Ok(index);
        }
        let index = self.collect(Map::Document(entries).iter())?;
        self.sort_entries(index)?;
        self.indexes.borrow_mut().insert(identity, index);
        Ok(index)
    }

    pub fn equal(&self, a: Value<'a>, b: Value<'a>) -> Result<'a, bool> {
        self.step(1 + a.weight().min(b.weight()) / BYTES_PER_STEP)?;
        Ok(match (a, b) {
            (Value::Str(a), Value::Str(b)) | (Value::Type(a), Value::Type(b)) => a == b,
            (Value::Null, Value::Null) | (Value::Optional(None), Value::Optional(None)) => true,
            (Value::Optional(Some(a)), Value::Optional(Some(b))) => {
                self.all_equal([Ok((*a, Some(*b)))])?
            }
            (Value::List(a), Value::List(b)) => {
                a.len() == b.len()
                    && self.all_equal(a.iter().zip(b.iter()).map(|(a, b)| Ok((a, Some(b)))))?
            }
            (Value::Map(a), Value::Map(b)) => {
                a.len() == b.len()
                    && self
                        .all_equal(a.iter().map(|(key, value)| Ok((value, self.lookup(b, key)?))))?
            }
            (Value::Object(a), Value::Object(b)) => {
                (a.type_name, a.fields.len()) == (b.type_name, b.fields.len())
                    && self
                        .all_equal(a.fields.iter().map(|(name, value)| Ok((*value, b.get(name)))))?
            }
            (Value::Url(a), Value::Url(b)) => a == b,
            (Value::Ip(a), Value::Ip(b)) => a == b,
            (Value::Cidr(a), Value::Cidr(b)) => a == b,
            (Value::Quantity(a), Value::Quantity(b)) => a == b,
            (Value::Semver(a), Value::Semver(b)) => a.compare(b).is_eq(),
            (Value::Format(a), Value::Format(b)) => a.name == b.name,
            _ => a.compare(b).is_ok_and(std::cmp::Ordering::is_eq),
        })
    }

    fn all_equal(
        &self,
        pairs: impl IntoIterator<Item = Result<'a, (Value<'a>, Option<Value<'a>>)>>,
    ) -> Result<'a, bool> {
        self.descend(|| {
            for pair in pairs {
                match pair? {
                    (a, Some(b)) if self.equal(a, b)? => {}
                    _ => return Ok(false),
                }
            }
            Ok(true)
        })
    }

    /// How many of `items` come before the first that equals `wanted`.
    pub fn position(
        &self,
        items: impl Iterator<Item = Value<'a>>,
        wanted: Value<'a>,
    ) -> Result<'a, Option<usize>> {
        for (index, item) in items.enumerate() {
            if self.equal(item, wanted)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    pub fn no_such_key(&self, key: Value<'a>) -> Error<'a> {
        match key {
            Value::Str(key) => Error::NoSuchKey(key),
            other => self.error(format_args!("no such key: {}", go::Plain(other))),
        }
    }
}

/// A growing slice in the arena, metered.
pub(crate) struct Buffer<'r, 'a, T> {
    runtime: &'r Runtime<'a>,
    items: bumpalo::collections::Vec<'a, T>,
}

impl<'a, T> Buffer<'_, 'a, T> {
    pub fn push(&mut self, item: T) -> Result<'a, ()> {
        self.runtime.reserve(size_of::<T>())?;
        self.items.push(item);
        Ok(())
    }

    pub fn as_slice(&self) -> &[T] {
        &self.items
    }

    pub fn finish(self) -> &'a mut [T] {
        self.items.into_bump_slice_mut()
    }
}

/// A growing string in the arena, metered.
pub(crate) struct Text<'r, 'a> {
    runtime: &'r Runtime<'a>,
    text: bumpalo::collections::String<'a>,
    stopped: Option<Error<'a>>,
}

impl<'a> Text<'_, 'a> {
    pub fn push(&mut self, piece: &str) -> Result<'a, ()> {
        self.runtime.step(1)?;
        self.runtime.reserve(piece.len())?;
        self.text.push_str(piece);
        Ok(())
    }

    pub fn print(&mut self, value: impl fmt::Display) -> Result<'a, ()> {
        write!(self, "{value}").map_err(|_| self.stopped.unwrap_or(Error::Exceeded(Limit::Memory)))
    }

    pub fn finish(self) -> &'a str {
        self.text.into_bump_str()
    }
}

impl Write for Text<'_, '_> {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.stopped = self.push(piece).err();
        self.stopped.map_or(Ok(()), |_| Err(fmt::Error))
    }
}
