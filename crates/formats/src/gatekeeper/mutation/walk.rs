//! Following a mutator's location through an object, and making what is missing on the way.

use podgate_document::{Arena, Path, Value};

use super::location::Step;
use super::{Condition, Mutator};
use crate::gatekeeper::matching::Subject;

/// A value after the mutator, or `None` if the mutator did not reach its location through it.
/// `Err` is the type that a value on the way should have.
type Walked<'a> = Result<Option<Value<'a>>, &'static str>;

pub(super) struct Walk<'w, 'a> {
    pub arena: &'a Arena,
    pub mutator: &'a Mutator,
    pub subject: &'w Subject<'a>,
}

impl<'a> Walk<'_, 'a> {
    /// Applies the steps from `depth` on to `value`. What does not change stays shared.
    pub fn from(&self, depth: usize, value: Value<'a>) -> Walked<'a> {
        match (&self.mutator.location[depth], value) {
            (Step::Field(name), Value::Map(_) | Value::Null) => self.field(depth, value, name),
            (Step::Items { key, value: wanted }, Value::List(_) | Value::Null) => {
                self.items(depth, value, key, wanted.value())
            }
            (Step::Field(_), _) => Err("a map"),
            (Step::Items { .. }, _) => Err("a list"),
        }
    }

    /// Whether the path tests let the walk go on from a place that `exists` or does not.
    fn allows(&self, depth: usize, exists: bool) -> bool {
        let forbidden = if exists { Condition::MustNotExist } else { Condition::MustExist };
        !self.mutator.tests.contains(&(depth, forbidden))
    }

    fn is_last(&self, depth: usize) -> bool {
        depth + 1 == self.mutator.location.len()
    }

    /// Goes on from the place at `depth`, which holds `old`.
    fn enter(&self, depth: usize, old: Option<Value<'a>>, blank: Value<'a>) -> Walked<'a> {
        let new = match self.is_last(depth) {
            true => self.mutator.effect.apply(self.arena, old, self.subject)?,
            false => self.from(depth + 1, old.unwrap_or(blank))?,
        };
        Ok(if new == old { old } else { new })
    }

    fn field(&self, depth: usize, map: Value<'a>, name: &'a str) -> Walked<'a> {
        let old = map.find(name).filter(|old| !old.is_null());
        if !self.allows(depth, old.is_some()) {
            return Ok(None);
        }
        Ok(match self.enter(depth, old, Value::Null)? {
            Some(new) if Some(new) == old => Some(map),
            Some(new) => Some(map.with(self.arena, Path::ROOT.join(self.arena, name), new)),
            // Gatekeeper makes the way to a list that it prunes, even if there is no list.
            None if self.is_last(depth) => Some(if map.is_null() { Value::Map(&[]) } else { map }),
            None => None,
        })
    }

    /// With no `wanted` key, every item is selected and none is made.
    fn items(
        &self,
        depth: usize,
        list: Value<'a>,
        key: &'a str,
        wanted: Option<Value<'a>>,
    ) -> Walked<'a> {
        let is_selected = |item: &Value<'a>| wanted.is_none() || item.find(key) == wanted;
        let exists = list.items().iter().any(is_selected);
        if !self.allows(depth, exists) {
            return Ok(None);
        }
        let (mut items, mut is_reached) = (list.items().to_vec(), false);
        for item in items.iter_mut().filter(|item| is_selected(item)) {
            if let Some(new) = self.enter(depth, Some(*item), Value::Null)? {
                (*item, is_reached) = (new, true);
            }
        }
        if let Some(wanted) = wanted.filter(|_| !exists) {
            let made = self.enter(depth, None, self.arena.map([(key, wanted)]))?;
            is_reached = made.is_some();
            items.extend(made);
        }
        Ok(is_reached.then(|| if items == list.items() { list } else { self.arena.list(items) }))
    }
}
