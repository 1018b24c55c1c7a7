//! Moving images from one prefix to another, such that doing it twice changes nothing.
//!
//! An image follows the longest prefix that it has among all sources and all targets. Under a
//! target it has arrived; under a source it moves, and is looked at again. So every result is a
//! fixed point, whatever the rules and however many policies they come from.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use podgate_document::Arena;
use podgate_kubernetes::image::{InvalidReference, Reference};
use schemars::JsonSchema;
use serde::Deserialize;

use super::prefix::{Prefix, Prefixes, below};

/// More moves than any chain of real mirrors takes.
const MAX_MOVES: usize = 32;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Rewrite {
    /// A registry, and optionally whole segments of a path, such as `docker.io/library`.
    #[schemars(with = "String")]
    from: Prefix,
    /// What takes its place.
    #[schemars(with = "String")]
    to: Prefix,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<Rewrite>")]
pub(super) struct Rewrites {
    steps: Prefixes<Step>,
    pub targets: Vec<Prefix>,
}

#[derive(Clone, Debug)]
enum Step {
    Stay,
    MoveTo(Prefix),
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum RewriteError {
    #[error("the result is not valid: {0}")]
    Invalid(#[from] InvalidReference),
    #[error("the result would be a registry with no path")]
    NoPath,
    #[error("the rewrites lead in a circle")]
    Circle,
}

impl TryFrom<Vec<Rewrite>> for Rewrites {
    type Error = String;

    fn try_from(rules: Vec<Rewrite>) -> Result<Self, String> {
        let mut sources = HashMap::default();
        for Rewrite { from, to } in &rules {
            if sources.insert(from.key(), to).is_some_and(|other| other != to) {
                return Err(format!("`{}` is rewritten to two places", from.as_str()));
            }
        }
        let next = |from: &String| sources.get(from).map(|to| to.key()).filter(|to| to != from);
        for Rewrite { from, .. } in &rules {
            if std::iter::successors(Some(from.key()), next).nth(MAX_MOVES).is_some() {
                return Err(format!("from `{}`, {}", from.as_str(), RewriteError::Circle));
            }
        }
        let step = |Rewrite { from, to }: &Rewrite| match from.key() == to.key() {
            true => Step::Stay,
            false => Step::MoveTo(to.clone()),
        };
        let official = rules.iter().filter_map(|r| Some((r.from.official_image()?, step(r))));
        let arrivals = rules.iter().map(|rule| (rule.to.key(), Step::Stay));
        let departures = rules.iter().map(|rule| (rule.from.key(), step(rule)));
        let steps = official.chain(arrivals).chain(departures).collect();
        Ok(Self { steps, targets: rules.into_iter().map(|rule| rule.to).collect() })
    }
}

impl Rewrites {
    pub fn moves(&self, image: &Reference<'_>) -> bool {
        matches!(self.steps.longest(&image.key()), Some((_, Step::MoveTo(_))))
    }
}

/// The prefixes to which `tables` send the images under `prefix`, and those on the way.
pub(super) fn destinations<'t>(
    tables: impl Iterator<Item = &'t Rewrites> + Clone,
    prefix: &Prefix,
) -> HashSet<String> {
    let starts = prefix.official_image().into_iter().chain([prefix.key()]);
    let (mut seen, mut open) = (HashSet::default(), starts.map(|key| (key, 0)).collect::<Vec<_>>());
    while let Some((key, moves)) = open.pop() {
        if moves == MAX_MOVES || !seen.insert(key.clone()) {
            continue;
        }
        if let Some((length, target)) = next_move(tables.clone(), &key) {
            open.push(([&target.key(), &key[length..]].concat(), moves + 1));
        }
        // Some of the images under a prefix may have a rewrite of their own.
        let all = tables.clone().flat_map(|table| table.steps.keys());
        open.extend(all.filter(|it| below(it, &key).is_some()).map(|it| (it.clone(), 0)));
    }
    seen
}

/// The length of the prefix of `key` that moves, and where to. Of two equal sources, the first counts.
fn next_move<'t>(
    tables: impl Iterator<Item = &'t Rewrites>,
    key: &str,
) -> Option<(usize, &'t Prefix)> {
    let matches = tables.filter_map(|table| table.steps.longest(key));
    match matches.min_by_key(|&(length, step)| (Reverse(length), matches!(step, Step::Stay)))? {
        (length, Step::MoveTo(target)) => Some((length, target)),
        (_, Step::Stay) => None,
    }
}

/// Where `tables` together send `image`, if it moves.
pub(super) fn rewrite<'a, 't>(
    arena: &'a Arena,
    tables: impl Iterator<Item = &'t Rewrites> + Clone,
    image: &Reference<'a>,
) -> Result<Option<Reference<'a>>, RewriteError> {
    let mut moved = None;
    for _ in 0..MAX_MOVES {
        let current: &Reference = moved.as_ref().unwrap_or(image);
        let next = next_move(tables.clone(), &current.key());
        let Some((length, target)) = next else { return Ok(moved) };
        // A bare host would read as the name of an image on Docker Hub.
        if length == current.name().len() && !target.as_str().contains('/') {
            return Err(RewriteError::NoPath);
        }
        moved = Some(current.moved(arena, length, target.as_str())?);
    }
    Err(RewriteError::Circle)
}
