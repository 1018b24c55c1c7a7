//! The comprehension macros, run directly rather than through their expansions, at the same cost.

use super::{Evaluation, Local, Scope, decide};
use crate::error::{Error, Result};
use crate::go;
use crate::library::lists;
use crate::program::{Fold, Loop};
use crate::value::{List, Map, Value};

/// A list's index and item, or a map's key and value.
pub(super) type Entry<'a> = (Value<'a>, Value<'a>);

impl<'a> Evaluation<'a> {
    pub(super) fn fold(&self, comprehension: &'a Loop, scope: Scope<'_, 'a>) -> Result<'a> {
        let entries = self.entries(comprehension, scope)?;
        self.runtime.charge(1)?;
        match comprehension.fold {
            Fold::All => self.quantify(false, comprehension, entries, scope),
            Fold::Exists => self.quantify(true, comprehension, entries, scope),
            _ => self.gather(comprehension, entries, scope),
        }
    }

    /// What the loop binds on each turn. With one variable, that is the second of the pair.
    pub(super) fn entries(
        &self,
        comprehension: &'a Loop,
        scope: Scope<'_, 'a>,
    ) -> Result<'a, impl Iterator<Item = Entry<'a>> + use<'a>> {
        let two_variables = comprehension.two_variables;
        let (list, map) = match self.eval(&comprehension.range, scope)? {
            Value::List(list) => (list, Map::Built(&[])),
            Value::Map(map) => (List::Built(&[]), map),
            other => {
                let found = go::type_of(other);
                return Err(self.runtime.error(match two_variables {
                    true => format!("unsupported comprehension range type: {found}"),
                    false => format!("got '{found}', expected iterable type"),
                }));
            }
        };
        let items = (0..).map(Value::Int).zip(list.iter());
        Ok(items.chain(
            map.iter().map(move |(key, value)| (key, if two_variables { value } else { key })),
        ))
    }

    /// `exists` if true is decisive, and otherwise `all`.
    fn quantify(
        &self,
        decisive: bool,
        comprehension: &'a Loop,
        entries: impl Iterator<Item = Entry<'a>>,
        scope: Scope<'_, 'a>,
    ) -> Result<'a> {
        let turn = |entry| {
            self.runtime.charge(3 + usize::from(decisive))?;
            bind(comprehension, entry, scope, |scope| self.test(&comprehension.body, scope))
        };
        decide(decisive, entries.map(turn))
    }

    /// Every other macro, all of which visit each entry.
    fn gather(
        &self,
        comprehension: &'a Loop,
        entries: impl Iterator<Item = Entry<'a>>,
        scope: Scope<'_, 'a>,
    ) -> Result<'a> {
        let Loop { fold, filter, body, .. } = comprehension;
        let (mut results, mut failure) = (self.runtime.buffer(), None);
        for entry in entries {
            let outcome = bind(comprehension, entry, scope, |scope| {
                let is_kept =
                    filter.as_ref().map_or(Ok(true), |filter| self.test(filter, scope))?;
                Ok(is_kept.then(|| {
                    self.runtime.charge(turn_cost(*fold))?;
                    self.eval(body, scope)
                }))
            });
            let label = if *fold == Fold::SortBy { entry.1 } else { entry.0 };
            // As in the macros' expansions, a filter's last error wins, and a body's first.
            match outcome {
                Err(error) | Ok(Some(Err(error))) if Error::is_fatal(error) => return Err(error),
                Err(of_filter) => failure = Some(of_filter),
                Ok(Some(Err(of_body))) => failure = failure.or(Some(of_body)),
                Ok(Some(Ok(value))) => results.push((label, value))?,
                Ok(None) => {}
            }
        }
        failure.map_or_else(|| self.combine(*fold, results.finish()), Err)
    }

    /// `results` has each value of the body, after its index or key or, for sorting, its item.
    fn combine(&self, fold: Fold, results: &'a mut [Entry<'a>]) -> Result<'a> {
        match fold {
            Fold::List => self.runtime.list(results.iter().map(|(_, value)| *value)),
            Fold::SortBy => lists::sort_by_keys(&self.runtime, results),
            Fold::Map => self.distinct_map(results),
            Fold::MapEntries => {
                let mut entries = self.runtime.buffer();
                for (_, value) in results {
                    let Value::Map(map) = value else {
                        let found = value.type_name();
                        return Err(self.runtime.error(format_args!(
                            "no such overload: cel.@mapInsert(map, {found})"
                        )));
                    };
                    map.iter().try_for_each(|entry| entries.push(entry))?;
                }
                self.distinct_map(entries.finish())
            }
            Fold::ExistsOne | Fold::All | Fold::Exists => Ok(Value::Bool(results.len() == 1)),
        }
    }

    fn distinct_map(&self, entries: &'a mut [Entry<'a>]) -> Result<'a> {
        self.runtime.sort_entries(entries)?;
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].0.key_order(pair[1].0).is_eq()) {
            return Err(self.runtime.error(format_args!(
                "insert failed: key {} already exists",
                go::Plain(pair[0].0)
            )));
        }
        Ok(Value::Map(Map::Built(entries)))
    }
}

/// What the API server pays to add one result to the accumulator.
fn turn_cost(fold: Fold) -> usize {
    if matches!(fold, Fold::List | Fold::SortBy) { 12 } else { 2 }
}

/// Runs `inner` with the loop's variables in scope.
pub(super) fn bind<'a, T>(
    comprehension: &Loop,
    (first, second): Entry<'a>,
    scope: Scope<'_, 'a>,
    inner: impl FnOnce(Scope<'_, 'a>) -> T,
) -> T {
    let first = Local { value: Ok(first), outer: scope };
    let outer = if comprehension.two_variables { Some(&first) } else { scope };
    inner(Some(&Local { value: Ok(second), outer }))
}
