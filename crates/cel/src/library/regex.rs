//! `matches`, `find` and `findAll`.

use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use foldhash::HashMap;
use regex::{Regex, RegexBuilder};

use super::regex_syntax::translate;
use super::{Library, operators, strings, traversal};
use crate::error::Result;
use crate::runtime::Runtime;
use crate::types::Type::*;
use crate::value::Value;

/// Limits on compiled size. A computed pattern may come from the object under review.
const MAX_CONSTANT_SIZE: usize = 32 << 20;
const MAX_COMPUTED_SIZE: usize = 2 << 20;
/// What is charged for compiling, in steps for the pattern and for each of its states.
const COMPILE_STEPS: (usize, usize) = (2000, 20);

/// Computed patterns, which mostly come from parameters and so recur in every request.
static COMPUTED: LazyLock<RwLock<HashMap<Box<str>, Arc<Pattern>>>> = LazyLock::new(RwLock::default);
const MAX_CACHED: usize = 256;
const MAX_CACHED_STATES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Search {
    Matches,
    Find,
    FindAll,
}

impl Search {
    pub fn named(function: &str) -> Option<Self> {
        match function {
            "matches" => Some(Self::Matches),
            "find" => Some(Self::Find),
            "findAll" => Some(Self::FindAll),
            _ => None,
        }
    }
}

/// A compiled pattern in Go's syntax.
#[derive(Debug)]
pub(crate) struct Pattern {
    regex: Regex,
    source_length: usize,
    /// Roughly how many states its automaton has.
    states: usize,
}

/// Compiles a pattern in Go's syntax.
pub fn go_regex(source: &str) -> std::result::Result<Regex, String> {
    let (translated, states) = translate(source)?;
    Pattern::build(source, &translated, states, MAX_COMPUTED_SIZE).map(|pattern| pattern.regex)
}

pub(super) fn declare(library: &mut Library) {
    library.function("matches", &[Str, Str], Bool, matches).unguarded().costs(|_| 0);
    library.method("matches", &[Str, Str], Bool, matches).unguarded().costs(|_| 0);
    library
        .method("find", &[Str, Str], Str, |runtime, args| computed(runtime, Search::Find, args))
        .costs(|_| 0);
    for parameters in [&[Str, Str][..], &[Str, Str, Int]] {
        library
            .method("findAll", parameters, List(&Str), |runtime, args| {
                computed(runtime, Search::FindAll, args)
            })
            .costs(|_| 0);
    }
}

fn matches<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    args[0].str().map_err(|_| operators::unsupported(runtime, "matches", args[0]))?;
    computed(runtime, Search::Matches, args)
}

fn computed<'a>(runtime: &Runtime<'a>, search: Search, args: &[Value<'a>]) -> Result<'a> {
    let source = args[1].str()?;
    let mut patterns = runtime.patterns.borrow_mut();
    if !patterns.contains_key(source) {
        // Charged whether or not the cache has it, so that a result never depends on earlier requests.
        runtime.step(COMPILE_STEPS.0 + source.len())?;
        let (pattern, states) = cached(source);
        runtime.step(states.saturating_mul(COMPILE_STEPS.1))?;
        runtime.reserve(states.saturating_mul(size_of::<Value>()))?;
        let preamble = if search == Search::Matches { "" } else { "Illegal regex: " };
        patterns
            .insert(source, pattern.map_err(|why| runtime.error(format_args!("{preamble}{why}")))?);
    }
    patterns[source].search(runtime, search, args[0], args.get(2).copied())
}

/// The pattern, and how many states it took to build it or to give up.
fn cached(source: &str) -> (std::result::Result<Arc<Pattern>, String>, usize) {
    if let Some(pattern) = COMPUTED.read().unwrap_or_else(PoisonError::into_inner).get(source) {
        return (Ok(pattern.clone()), pattern.states);
    }
    let (translated, states) = match translate(source) {
        Ok(translation) => translation,
        Err(why) => return (Err(why), 0),
    };
    let pattern = Pattern::build(source, &translated, states, MAX_COMPUTED_SIZE).map(Arc::new);
    if let Ok(pattern) = &pattern
        && states + source.len() <= MAX_CACHED_STATES
    {
        let mut cache = COMPUTED.write().unwrap_or_else(PoisonError::into_inner);
        if cache.len() >= MAX_CACHED {
            cache.clear();
        }
        cache.insert(source.into(), pattern.clone());
    }
    (pattern, states)
}

impl Pattern {
    pub fn constant(source: &str) -> std::result::Result<Self, String> {
        let (translated, states) = translate(source)?;
        Self::build(source, &translated, states, MAX_CONSTANT_SIZE)
    }

    fn build(
        source: &str,
        translated: &str,
        states: usize,
        size: usize,
    ) -> std::result::Result<Self, String> {
        let regex =
            RegexBuilder::new(translated).size_limit(size).build().map_err(
                |error| match error {
                    regex::Error::CompiledTooBig(_) => {
                        format!("error parsing regexp: expression too large: `{source}`")
                    }
                    _ => format!("error parsing regexp: invalid or unsupported syntax: `{source}`"),
                },
            )?;
        Ok(Self { regex, source_length: source.len(), states })
    }

    pub fn search<'a>(
        &self,
        runtime: &Runtime<'a>,
        search: Search,
        text: Value<'a>,
        limit: Option<Value<'a>>,
    ) -> Result<'a> {
        let text = text.str()?;
        runtime.charge(traversal(text.len() + 1) * self.source_length.div_ceil(4))?;
        runtime.scan(text.len().saturating_mul(4 + self.states / 16))?;
        match search {
            Search::Matches => Ok(Value::Bool(self.regex.is_match(text))),
            Search::Find => {
                Ok(Value::Str(self.regex.find(text).map_or("", |found| found.as_str())))
            }
            Search::FindAll => {
                let found = self.regex.find_iter(text).take(strings::limit(limit)?);
                runtime.list(found.map(|found| Value::Str(found.as_str())))
            }
        }
    }
}
