use foldhash::HashMap;

use crate::bulk::FEW;
use crate::{Arena, Entry, Spans, Value};

/// The children of every open list and map, innermost last.
pub(super) struct Builder<'a> {
    pub arena: &'a Arena,
    pub items: Vec<Value<'a>>,
    pub entries: Vec<Entry<'a>>,
    pub spans: Vec<Spans<'a>>,
}

impl<'a> Builder<'a> {
    pub fn new(arena: &'a Arena) -> Self {
        Self {
            arena,
            items: Vec::with_capacity(32),
            entries: Vec::with_capacity(64),
            spans: Vec::new(),
        }
    }

    /// Closes the list whose items begin at `start`.
    pub fn list(&mut self, start: usize) -> Value<'a> {
        Value::List(close(self.arena, &mut self.items, start))
    }

    /// Closes the map whose entries begin at `start`. The last of a repeated key wins.
    #[inline]
    pub fn map(&mut self, start: usize) -> Value<'a> {
        if may_repeat(&self.entries[start..]) {
            self.merge_repeats(start);
        }
        Value::Map(close(self.arena, &mut self.entries, start))
    }

    /// Closes the spans of the list or map at `value`, whose children begin at `start`.
    pub fn close_spans(&mut self, start: usize, value: (usize, usize)) -> Spans<'a> {
        Spans::around(self.arena, value, close(self.arena, &mut self.spans, start))
    }

    #[cold]
    fn merge_repeats(&mut self, start: usize) {
        let mut places = HashMap::default();
        for entry in self.entries.split_off(start) {
            let place = *places.entry(entry.0).or_insert(self.entries.len());
            match self.entries.get_mut(place) {
                Some(earlier) => *earlier = entry,
                None => self.entries.push(entry),
            }
        }
    }
}

#[inline]
fn close<'a, T: Copy>(arena: &'a Arena, stack: &mut Vec<T>, start: usize) -> &'a [T] {
    if stack.len() == start {
        return &[];
    }
    let closed = arena.copy(&stack[start..]);
    stack.truncate(start);
    closed
}

#[inline]
fn may_repeat(entries: &[Entry<'_>]) -> bool {
    // One bit for each key's length and last byte spares nearly all comparisons.
    let mut seen = 0u64;
    entries.len() > FEW
        || entries.iter().enumerate().any(|(index, (key, _))| {
            let last = usize::from(key.bytes().last().unwrap_or(0));
            let bit = 1 << ((key.len() * 7 + last) % 64);
            let clash = seen & bit != 0;
            seen |= bit;
            clash && entries[..index].iter().any(|(earlier, _)| earlier == key)
        })
}
