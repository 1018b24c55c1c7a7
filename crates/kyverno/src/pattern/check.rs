//! Holding a value against a pattern.

use std::fmt::{self, Display};

use podgate_document::{Arena, Node, Path, Step, Value};
use podgate_jmespath::go::{Plain, type_of};
use podgate_jmespath::wildcard;

use super::{Anchor, Field, Pattern, Scalar};
use crate::{Environment, Error, Result};

/// Steps are reported to the environment in batches of this size.
const BATCH: usize = 1024;

/// Why a value does not match.
#[derive(Clone, Copy)]
pub(crate) struct Mismatch<'p> {
    pub severity: Severity,
    /// The field at fault.
    pub path: Path<'p>,
    cause: Cause<'p>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Severity {
    /// An anchor's condition does not hold, so the pattern does not apply.
    Skip,
    Fail,
    /// A mismatch for which Kyverno gives no path, and which it takes for an error.
    Error,
}

#[derive(Clone, Copy, PartialEq)]
enum Cause<'p> {
    /// A `(key)` or `<(key)` of the map being checked.
    Condition,
    /// Everything in a list or an inner map was skipped.
    NothingApplied,
    Forbidden,
    Missing,
    NotAMap(Value<'p>),
    NotAList,
    NoItemMatches,
    Differs {
        found: Value<'p>,
        wanted: Value<'p>,
    },
    Other(&'static str),
}

type Checked<'p> = std::result::Result<(), Mismatch<'p>>;

struct Checker<'p, 'a> {
    environment: &'p dyn Environment<'a>,
    steps: usize,
    is_interrupted: bool,
    /// The `(key)` and `^(key)` anchors that were reached, and whether any map had them.
    sought: Vec<(&'p Field, bool)>,
}

impl Pattern {
    /// Paths start at `value`.
    pub fn check<'p, 'a: 'p>(
        &'p self,
        environment: &'p dyn Environment<'a>,
        value: Value<'p>,
    ) -> Result<'a, Option<Mismatch<'p>>> {
        let arena: &'p Arena = environment.arena();
        let mut checker =
            Checker { environment, steps: 0, is_interrupted: false, sought: Vec::new() };
        let mismatch = checker.any(self, Node::root(arena, value)).err();
        if checker.is_interrupted {
            return Err(Error::Interrupted);
        }
        environment.spend(checker.steps)?;
        Ok(mismatch.map(|mismatch| {
            let is_plain =
                mismatch.severity == Severity::Fail && mismatch.cause != Cause::Forbidden;
            let lacks_anchor = checker.sought.iter().any(|&(_, was_found)| !was_found);
            if is_plain && lacks_anchor {
                Mismatch { severity: Severity::Error, ..mismatch }
            } else {
                mismatch
            }
        }))
    }
}

fn fail<'p>(node: Node<'p>, cause: Cause<'p>) -> Checked<'p> {
    Err(Mismatch { severity: Severity::Fail, path: node.path(), cause })
}

fn skip<'p>(node: Node<'p>, cause: Cause<'p>) -> Checked<'p> {
    Err(Mismatch { severity: Severity::Skip, path: node.path(), cause })
}

impl<'p> Checker<'p, '_> {
    fn any(&mut self, pattern: &'p Pattern, node: Node<'p>) -> Checked<'p> {
        if !self.spend(1) {
            return Ok(());
        }
        match (pattern, node.value()) {
            (Pattern::Scalar(scalar), _) => self.scalar(scalar, node),
            (Pattern::Map { anchored, others }, Value::Map(_)) => self.map(anchored, others, node),
            (Pattern::Map { .. }, other) => fail(node, Cause::NotAMap(other)),
            (Pattern::List(patterns), Value::List(items)) => match patterns.first() {
                None => fail(node, Cause::Other("pattern Array empty")),
                Some(Pattern::Scalar(scalar)) => self.scalar(scalar, node),
                Some(each @ Pattern::Map { .. }) => self.items(std::iter::repeat(each), node),
                Some(_) if items.len() >= patterns.len() => self.items(patterns.iter(), node),
                Some(_) => {
                    let cause = Cause::Other("validate Array failed, array length mismatch");
                    Err(Mismatch { severity: Severity::Error, path: node.path(), cause })
                }
            },
            (Pattern::List(_), _) => fail(node, Cause::NotAList),
        }
    }

    /// False once the environment has stopped the check.
    fn spend(&mut self, steps: usize) -> bool {
        self.steps += steps;
        if self.steps >= BATCH {
            self.is_interrupted |= self.environment.spend(std::mem::take(&mut self.steps)).is_err();
        }
        !self.is_interrupted
    }

    fn scalar(&mut self, scalar: &'p Scalar, node: Node<'p>) -> Checked<'p> {
        let (found, wanted) = (node.value(), scalar.written());
        let values =
            if let Value::List(items) = found { items } else { std::slice::from_ref(&found) };
        let cost = |value: Value<'_>| 1 + wanted.text().len() * (1 + value.text().len()) / 256;
        match values.iter().all(|&value| self.spend(cost(value)) && scalar.matches(value)) {
            true => Ok(()),
            false => fail(node, Cause::Differs { found, wanted }),
        }
    }

    fn items(
        &mut self,
        patterns: impl Iterator<Item = &'p Pattern>,
        list: Node<'p>,
    ) -> Checked<'p> {
        let (mut applied, mut skipped) = (false, false);
        for (pattern, item) in patterns.zip(list.items()) {
            match self.any(pattern, item) {
                Ok(()) => applied = true,
                Err(mismatch) if mismatch.severity == Severity::Skip => skipped = true,
                failure => return failure,
            }
        }
        if skipped && !applied { skip(list, Cause::NothingApplied) } else { Ok(()) }
    }

    fn map(&mut self, anchored: &'p [Field], others: &'p [Field], map: Node<'p>) -> Checked<'p> {
        self.spend((anchored.len() + others.len()) * (1 + map.entries().len() / 16));
        for field in anchored
            .iter()
            .filter(|field| matches!(field.anchor, Some(Anchor::Condition | Anchor::Existence)))
        {
            let is_here = map.entries().any(|(key, _)| field.names(key));
            match self
                .sought
                .iter_mut()
                .find(|(other, _)| other.key == field.key && other.anchor == field.anchor)
            {
                Some((_, was_found)) => *was_found |= is_here,
                None => self.sought.push((field, is_here)),
            }
        }
        let (mut applied, mut skipped, mut is_excused) = (false, false, false);
        for field in anchored {
            match self.field(field, map) {
                Ok(()) => applied = true,
                Err(Mismatch { cause: Cause::Condition, .. }) => is_excused = true,
                Err(Mismatch { cause: Cause::NothingApplied, .. }) => skipped = true,
                Err(_) if is_excused => {}
                failure => return failure,
            }
        }
        if is_excused || skipped && !applied {
            return skip(map, Cause::NothingApplied);
        }
        others.iter().try_for_each(|field| self.field(field, map))
    }

    /// Kyverno tries one of the keys that a wildcard covers, at random. Here the worst one counts.
    fn field(&mut self, field: &'p Field, map: Node<'p>) -> Checked<'p> {
        if field.is_wild {
            let results = map
                .entries()
                .filter(|(key, _)| field.names(key))
                .map(|(_, node)| self.present(field, node));
            let rank = |result: &Checked<'p>| {
                result.map_or_else(|m| if m.severity == Severity::Skip { 2 } else { 0 }, |()| 1)
            };
            if let Some(worst) = results.min_by_key(rank) {
                return worst;
            }
        } else if map.find(&field.key).is_some() {
            return self.present(field, map.get(&field.key));
        }
        match field.anchor {
            None => self.present(field, map.get(&field.key)),
            Some(Anchor::Condition) => skip(map, Cause::Condition),
            Some(_) => Ok(()),
        }
    }

    fn present(&mut self, field: &'p Field, node: Node<'p>) -> Checked<'p> {
        match (field.anchor, &field.pattern) {
            (Some(Anchor::Negation), _) => fail(node, Cause::Forbidden),
            (Some(Anchor::Condition | Anchor::Global), pattern) => {
                self.any(pattern, node).or_else(|_| skip(node, Cause::Condition))
            }
            (Some(Anchor::Existence), Pattern::List(patterns))
                if matches!(node.value(), Value::List(_)) =>
            {
                let exists = |pattern| node.items().any(|item| self.any(pattern, item).is_ok());
                if patterns.iter().all(exists) { Ok(()) } else { fail(node, Cause::NoItemMatches) }
            }
            (Some(Anchor::Existence), _) => fail(
                node,
                Cause::Other("Existence ^ () anchor can be used only on list/array type resource"),
            ),
            (None, Pattern::Scalar(scalar)) if scalar.written().as_str() == Some("*") => {
                if node.is_null() { fail(node, Cause::Missing) } else { Ok(()) }
            }
            (_, pattern) => self.any(pattern, node),
        }
    }
}

impl Field {
    fn names(&self, key: &str) -> bool {
        if self.is_wild { wildcard::matches(&self.key, key) } else { *self.key == *key }
    }
}

impl Mismatch<'_> {
    /// The path as Kyverno reports it: `/spec/containers/0/`.
    pub fn reported_path(&self) -> impl Display {
        let mut steps = self.path.steps();
        if self.cause == Cause::Missing {
            steps.pop();
        }
        fmt::from_fn(move |f| {
            f.write_str("/")?;
            steps.iter().try_for_each(|step| match step {
                Step::Key(key) => write!(f, "{key}/"),
                Step::Index(index) => write!(f, "{index}/"),
            })
        })
    }

    /// The field at fault, below `base`.
    pub fn path_from<'a>(&self, arena: &'a Arena, base: Path<'a>) -> Path<'a> {
        self.path.steps().into_iter().fold(base, |path, step| match step {
            Step::Key(key) => path.join(arena, arena.str(key)),
            Step::Index(index) => path.join(arena, index),
        })
    }
}

/// The cause, in Kyverno's words.
impl Display for Mismatch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.reported_path();
        match (self.cause, self.path.split_last()) {
            (Cause::Missing, Some((_, Step::Key(key)))) => write!(f, "{path}/{key} not found"),
            (Cause::NotAMap(found), _) => write!(
                f,
                "pattern and resource have different structures. Path: {path}. Expected map[string]interface {{}}, found {}",
                type_of(found)
            ),
            (Cause::NotAList, _) => write!(
                f,
                "validation rule failed at path {path}, resource does not satisfy the expected overlay pattern"
            ),
            (Cause::NoItemMatches, _) => {
                write!(f, "existence anchor validation failed at path {path}")
            }
            (Cause::Differs { found, wanted }, _) => {
                write!(
                    f,
                    "resource value '{}' does not match '{}' at path {path}",
                    Plain(found),
                    Plain(wanted)
                )
            }
            (Cause::Other(cause), _) => f.write_str(cause),
            _ => write!(f, "{path} is not allowed"),
        }
    }
}
