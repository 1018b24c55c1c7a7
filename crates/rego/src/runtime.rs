//! The budget of an evaluation, and the work on values that is charged to it.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::cmp::Ordering;
use std::ptr;

use podgate_document::Arena;

use crate::error::{Error, OrUndefined, Result, Stop};
use crate::number;
use crate::value::{Pair, Types, Value};

const MAX_BYTES: usize = 64 << 20;
/// Of values, calls and loops together. It keeps an evaluation within a thread's 2 MiB stack.
const MAX_DEPTH: usize = 400;
const BYTES_PER_STEP: usize = 32;
const KEYS_PER_STEP: usize = 8;

/// The memory and the steps that an evaluation may use. A step is about 10 ns of work.
pub struct Runtime<'a> {
    pub(crate) arena: &'a Arena,
    steps_left: Cell<u64>,
    bytes_left: Cell<usize>,
    depth: Cell<usize>,
    /// The time, which stands still during an evaluation.
    pub(crate) now: OnceCell<jiff::Timestamp>,
}

impl<'a> Runtime<'a> {
    /// A runtime that builds at most 64 MiB of values in `arena`, and takes at most `steps`.
    pub fn new(arena: &'a Arena, steps: u64) -> Self {
        let (steps_left, bytes_left) = (Cell::new(steps), Cell::new(MAX_BYTES));
        Self { arena, steps_left, bytes_left, depth: Cell::new(0), now: OnceCell::new() }
    }

    /// The steps that have not been taken.
    pub fn steps_left(&self) -> u64 {
        self.steps_left.get()
    }

    #[inline]
    pub(crate) fn step(&self, count: usize) -> Result<(), Error> {
        let left = self.steps_left.get().saturating_sub(count as u64);
        self.steps_left.set(left);
        if left == 0 { Err(Error::OutOfSteps) } else { Ok(()) }
    }

    /// Pays for reading `bytes` of text.
    #[inline]
    pub(crate) fn scan(&self, bytes: usize) -> Result<(), Error> {
        self.step(1 + bytes / BYTES_PER_STEP)
    }

    /// Pays for `count` values of type `T`, before they are made.
    #[inline]
    pub(crate) fn reserve<T>(&self, count: usize) -> Result<(), Error> {
        let bytes = count.saturating_mul(size_of::<T>());
        self.bytes_left.set(self.bytes_left.get().checked_sub(bytes).ok_or(Error::OutOfMemory)?);
        self.scan(bytes)
    }

    /// Runs `work` one level deeper.
    #[inline]
    pub(crate) fn nested<T, E: From<Error>>(
        &self,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let depth = self.depth.get();
        if depth >= MAX_DEPTH {
            return Err(Error::TooDeep.into());
        }
        self.depth.set(depth + 1);
        let result = work();
        self.depth.set(depth);
        result
    }

    pub(crate) fn keep<T: Copy>(&self, items: &[T]) -> Result<&'a [T], Error> {
        self.reserve::<T>(items.len()).map(|()| self.arena.copy(items))
    }

    pub(crate) fn string(&self, text: impl AsRef<str>) -> Result<Value<'a>> {
        self.reserve::<u8>(text.as_ref().len())?;
        Ok(Value::Str(self.arena.str(text.as_ref())))
    }

    /// Collects `items`, and stops when they no longer fit.
    pub(crate) fn collect<T>(&self, items: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
        items.into_iter().map(|item| self.reserve::<T>(1).map_err(Stop::from).and(item)).collect()
    }

    pub(crate) fn array<T: Into<Value<'a>>>(
        &self,
        items: impl IntoIterator<Item = T>,
    ) -> Result<Value<'a>> {
        let items = self.collect(items.into_iter().map(|item| Ok(item.into())))?;
        Ok(Value::Array(self.arena.copy(&items)))
    }

    pub(crate) fn set(&self, members: impl IntoIterator<Item = Value<'a>>) -> Result<Value<'a>> {
        let mut members = self.collect(members.into_iter().map(Ok))?;
        self.sort(&mut members, |&a, &b| self.compare(a, b))?;
        let mut distinct: Vec<Value<'a>> = Vec::with_capacity(members.len());
        for member in members {
            if !distinct.last().map_or(Ok(false), |&last| self.equal(last, member))? {
                distinct.push(member);
            }
        }
        Ok(Value::Set(self.arena.copy(&distinct)))
    }

    /// An object in which `settle` chooses between the earlier and the later value of a key.
    pub(crate) fn object_with(
        &self,
        mut pairs: Vec<Pair<'a>>,
        settle: impl Fn(Value<'a>, Value<'a>) -> Result<Value<'a>>,
    ) -> Result<Value<'a>> {
        self.sort(&mut pairs, |a, b| self.compare(a.0, b.0))?;
        let mut distinct: Vec<Pair<'a>> = Vec::with_capacity(pairs.len());
        for (key, value) in pairs {
            match distinct.last_mut() {
                Some(last) if self.equal(last.0, key)? => last.1 = settle(last.1, value)?,
                _ => distinct.push((key, value)),
            }
        }
        Ok(Value::Object(self.keep(&distinct)?))
    }

    /// An object that has the last value of each key.
    pub(crate) fn object(&self, pairs: Vec<Pair<'a>>) -> Result<Value<'a>> {
        self.object_with(pairs, |_, later| Ok(later))
    }

    /// The keys and values of a collection, in Rego's order. A set's members are their own keys.
    pub(crate) fn pairs(&self, collection: Value<'a>) -> Result<Cow<'a, [Pair<'a>]>, Error> {
        self.step(1 + collection.len())?;
        Ok(match collection {
            Value::Object(pairs) => Cow::Borrowed(pairs),
            Value::Map(entries) => {
                let mut pairs: Vec<Pair<'a>> =
                    entries.iter().map(|&(key, value)| (key.into(), value.into())).collect();
                pairs.sort_unstable_by_key(|pair| pair.0.as_str());
                self.step(pairs.len() * pairs.len().max(1).ilog2() as usize)?;
                Cow::Owned(pairs)
            }
            Value::Set(members) => members.iter().map(|&member| (member, member)).collect(),
            other => (0_usize..).map(Value::from).zip(other.items()).collect(),
        })
    }

    /// `collection[key]`.
    #[inline]
    pub(crate) fn get(&self, collection: Value<'a>, key: Value<'a>) -> Result<Value<'a>> {
        match (collection, key) {
            (Value::Map(entries), Value::Str(key)) => {
                self.step(1 + entries.len() / KEYS_PER_STEP)?;
                entries.iter().find(|entry| entry.0 == key).map(|entry| entry.1.into())
            }
            (Value::Array(_) | Value::List(_), Value::Int(index)) => {
                usize::try_from(index).ok().and_then(|index| collection.item(index))
            }
            (Value::Object(pairs), _) => self.search(pairs, |pair| pair.0, key)?.map(|pair| pair.1),
            (Value::Set(members), _) => self.search(members, |member| member, key)?,
            _ => None,
        }
        .or_undefined()
    }

    fn search<T: Copy>(
        &self,
        mut sorted: &[T],
        key_of: impl Fn(T) -> Value<'a>,
        key: Value<'a>,
    ) -> Result<Option<T>, Error> {
        while let Some(&middle) = sorted.get(sorted.len() / 2) {
            sorted = match self.compare(key, key_of(middle))? {
                Ordering::Equal => return Ok(Some(middle)),
                Ordering::Less => &sorted[..sorted.len() / 2],
                Ordering::Greater => &sorted[sorted.len() / 2 + 1..],
            };
        }
        Ok(None)
    }

    #[inline]
    pub(crate) fn equal(&self, a: Value<'a>, b: Value<'a>) -> Result<bool, Error> {
        Ok(a.len() == b.len() && self.compare(a, b)?.is_eq())
    }

    /// Rego's order, which covers values of different types.
    pub(crate) fn compare(&self, a: Value<'a>, b: Value<'a>) -> Result<Ordering, Error> {
        self.step(1)?;
        match (a, b) {
            (Value::Str(a), Value::Str(b)) => self.scan(a.len().min(b.len())).map(|()| a.cmp(b)),
            (Value::Int(a), Value::Int(b)) => Ok(a.cmp(&b)),
            (Value::Bool(a), Value::Bool(b)) => Ok(a.cmp(&b)),
            (Value::Map(a), Value::Map(b)) if ptr::eq(a, b) => Ok(Ordering::Equal),
            (Value::List(a), Value::List(b)) if ptr::eq(a, b) => Ok(Ordering::Equal),
            _ if a.types() != b.types() => Ok(a.types().cmp(&b.types())),
            _ if a.is(Types::NUMBER) => number::compare(self, a, b),
            _ if a.is(Types::OBJECT) => {
                let (ours, theirs) = (self.pairs(a)?, self.pairs(b)?);
                let parts = ours.iter().zip(&*theirs).flat_map(|(a, b)| [(a.0, b.0), (a.1, b.1)]);
                self.first_difference(parts).map(|order| order.then(a.len().cmp(&b.len())))
            }
            _ => {
                let parts = a.items().zip(b.items());
                self.first_difference(parts).map(|order| order.then(a.len().cmp(&b.len())))
            }
        }
    }

    pub(crate) fn first_difference(
        &self,
        parts: impl Iterator<Item = Pair<'a>>,
    ) -> Result<Ordering, Error> {
        self.nested(|| {
            let mut orders = parts.map(|(a, b)| self.compare(a, b));
            orders.find(|order| *order != Ok(Ordering::Equal)).unwrap_or(Ok(Ordering::Equal))
        })
    }

    /// A stable merge sort. The standard library's sorts cannot stop when the steps run out.
    pub(crate) fn sort<T: Copy>(
        &self,
        items: &mut [T],
        order: impl Fn(&T, &T) -> Result<Ordering, Error> + Copy,
    ) -> Result<(), Error> {
        let middle = items.len() / 2;
        if middle == 0 {
            return Ok(());
        }
        self.sort(&mut items[..middle], order)?;
        self.sort(&mut items[middle..], order)?;
        if order(&items[middle - 1], &items[middle])?.is_le() {
            return Ok(());
        }
        let (mut next, mut right) = (0, middle);
        for left in Vec::from(&items[..middle]) {
            while right < items.len() && order(&items[right], &left)?.is_lt() {
                items[next] = items[right];
                (next, right) = (next + 1, right + 1);
            }
            items[next] = left;
            next += 1;
        }
        Ok(())
    }
}
