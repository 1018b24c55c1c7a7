//! `matches`, `find` and `findAll`.

use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use foldhash::HashMap;
use regex::{Regex, RegexBuilder};

use super::regex_syntax::{Translation, translate};
use super::{Library, operators, strings, traversal};
use crate::error::{Parsed, Result};
use crate::runtime::Runtime;
use crate::types::Type::*;
use crate::value::Value;

/// Limits on compiled size. A computed pattern may come from the object under review.
const MAX_CONSTANT_SIZE: usize = 32 << 20;
const MAX_COMPUTED_SIZE: usize = 2 << 20;
/// What is charged for compiling a computed pattern.
const STEPS_PER_PATTERN: usize = 2000;
const STEPS_PER_STATE: usize = 20;
const BYTES_PER_UNICODE_CLASS: usize = 16 << 10;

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
    states: usize,
    may_read_ahead: bool,
}

/// Compiles a pattern in Go's syntax.
pub fn go_regex(source: &str) -> Parsed<Regex> {
    Pattern::build(source, &translate(source)?, MAX_COMPUTED_SIZE).map(|pattern| pattern.regex)
}

pub(super) fn declare(library: &mut Library) {
    // A search charges its own price.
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
        let preamble = if search == Search::Matches { "" } else { "Illegal regex: " };
        let illegal = |why| runtime.error(format_args!("{preamble}{why}"));
        patterns.insert(source, compile(runtime, source)?.map_err(illegal)?);
    }
    patterns[source].search(runtime, search, args[0], args.get(2).copied())
}

/// Each stage is paid for before it runs, and whether or not the cache has the pattern, so that a
/// result never depends on earlier requests.
fn compile<'a>(runtime: &Runtime<'a>, source: &str) -> Result<'a, Parsed<Arc<Pattern>>> {
    let pay_for = |states: usize| {
        runtime.step(states.saturating_mul(STEPS_PER_STATE))?;
        runtime.reserve(states.saturating_mul(size_of::<Value>()))
    };
    runtime.step(STEPS_PER_PATTERN + source.len())?;
    let unicode_classes = source.matches(r"\p").count() + source.matches(r"\P").count();
    runtime.reserve(unicode_classes.saturating_mul(BYTES_PER_UNICODE_CLASS))?;
    if let Some(pattern) = COMPUTED.read().unwrap_or_else(PoisonError::into_inner).get(source) {
        pay_for(pattern.states)?;
        return Ok(Ok(pattern.clone()));
    }
    let translation = match translate(source) {
        Ok(translation) => translation,
        Err(why) => return Ok(Err(why)),
    };
    pay_for(translation.states)?;
    let pattern = Pattern::build(source, &translation, MAX_COMPUTED_SIZE).map(Arc::new);
    Ok(pattern.inspect(|pattern| remember(source, pattern)))
}

fn remember(source: &str, pattern: &Arc<Pattern>) {
    if pattern.states + source.len() <= MAX_CACHED_STATES {
        let mut cache = COMPUTED.write().unwrap_or_else(PoisonError::into_inner);
        if cache.len() >= MAX_CACHED {
            cache.clear();
        }
        cache.insert(source.into(), pattern.clone());
    }
}

impl Pattern {
    pub fn constant(source: &str) -> Parsed<Self> {
        Self::build(source, &translate(source)?, MAX_CONSTANT_SIZE)
    }

    fn build(source: &str, translation: &Translation, max_size: usize) -> Parsed<Self> {
        let why = match RegexBuilder::new(&translation.pattern).size_limit(max_size).build() {
            Ok(regex) => {
                let Translation { states, may_read_ahead, .. } = *translation;
                return Ok(Self { regex, source_length: source.len(), states, may_read_ahead });
            }
            Err(regex::Error::CompiledTooBig(_)) => "expression too large",
            Err(_) => "invalid or unsupported syntax",
        };
        Err(format!("error parsing regexp: {why}: `{source}`"))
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
                let mut outcome = Ok(());
                let paid = found.map_while(|found| {
                    if self.may_read_ahead {
                        outcome = runtime.scan(text.len() - found.end());
                    }
                    outcome.is_ok().then(|| Value::Str(found.as_str()))
                });
                let list = runtime.list(paid);
                outcome.and(list)
            }
        }
    }
}
