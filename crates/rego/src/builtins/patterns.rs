//! Regular expressions in Go's syntax, and globs.

use std::sync::{Arc, LazyLock, PoisonError, RwLock};
use std::time::Instant;

use foldhash::HashMap;
use podgate_cel::go_regex;
use regex::Regex;

use super::{ANY, ARRAY, BOOLEAN, NUMBER, STRING};
use super::{Arguments, Builtin, builtin, strings_of};
use crate::error::{OrUndefined, Result, defined, require};
use crate::print::Text;
use crate::runtime::Runtime;
use crate::value::{Types, Value};

/// Each pattern by its source. `None` is an invalid one.
type Patterns = HashMap<Box<str>, Option<Arc<Regex>>>;

/// Patterns come from templates and parameters, so they recur in every request.
static CACHE: LazyLock<RwLock<Patterns>> = LazyLock::new(RwLock::default);
const MAX_CACHED: usize = 512;
const NANOSECONDS_PER_STEP: u128 = 10;
/// Compiling is paid for by the clock, which also runs while the thread waits for a core.
const MAX_STEPS_TO_COMPILE: u128 = 200_000;

pub(super) const BUILTINS: &[Builtin] = &[
    builtin("regex.match", &[STRING; 2], BOOLEAN, |rt, it| {
        is_match(rt, it[0].str()?, it[1].str()?)
    }),
    builtin("re_match", &[STRING; 2], BOOLEAN, |rt, it| is_match(rt, it[0].str()?, it[1].str()?))
        .v0_only(),
    builtin("regex.is_valid", &[ANY], BOOLEAN, |rt, &[source, ..]| {
        Ok(defined(source.str().and_then(|source| compiled(rt, source, "")))?.is_some().into())
    }),
    builtin("regex.split", &[STRING; 2], ARRAY, |rt, it| split(rt, it[0].str()?, it[1].str()?)),
    builtin("regex.find_n", &[STRING, STRING, NUMBER], ARRAY, |rt, &[source, text, limit, _]| {
        let regex = compiled(rt, source.str()?, text.str()?)?;
        rt.array(
            regex.find_iter(text.str()?).take(limit.int()? as usize).map(|found| found.as_str()),
        )
    }),
    builtin(
        "regex.find_all_string_submatch_n",
        &[STRING, STRING, NUMBER],
        ARRAY,
        |rt, &[source, text, limit, _]| {
            let regex = compiled(rt, source.str()?, text.str()?)?;
            let matches = regex.captures_iter(text.str()?).take(limit.int()? as usize);
            let groups =
                matches.map(|all| rt.array(all.iter().map(|it| it.map_or("", |it| it.as_str()))));
            rt.array(rt.collect(groups)?)
        },
    ),
    builtin("regex.replace", &[STRING; 3], STRING, replace),
    builtin("regex.template_match", &[STRING; 4], BOOLEAN, |rt, &[template, text, open, close]| {
        let source = template_source(template.str()?, single(open.str()?)?, single(close.str()?)?)?;
        is_match(rt, &source, text.str()?)
    }),
    builtin(
        "glob.match",
        &[STRING, ARRAY.or(Types::NULL), STRING],
        BOOLEAN,
        |rt, &[glob, separators, text, _]| {
            let separators = match separators {
                Value::Null => Vec::new(),
                _ if separators.len() == 0 => vec!['.'],
                _ => rt.collect(strings_of(rt, separators)?.into_iter().map(single))?,
            };
            glob_match(rt, glob.str()?, &separators, text.str()?)
        },
    ),
    builtin("glob.quote_meta", &[STRING], STRING, |rt, &[text, ..]| {
        let escaped = |c| r"*?\[]{}".contains(c).then_some('\\').into_iter().chain([c]);
        rt.string(String::from_iter(text.str()?.chars().flat_map(escaped)))
    }),
];

/// The pattern, with a search of `text` paid for.
fn compiled(runtime: &Runtime<'_>, source: &str, text: &str) -> Result<Arc<Regex>> {
    runtime.step(8 + text.len().saturating_mul(1 + source.len() / 64) / 4)?;
    if let Some(regex) = CACHE.read().unwrap_or_else(PoisonError::into_inner).get(source) {
        return regex.clone().or_undefined();
    }
    runtime.reserve::<[u8; 64]>(source.len())?;
    let start = Instant::now();
    let regex = go_regex(source).ok().map(Arc::new);
    let steps = (start.elapsed().as_nanos() / NANOSECONDS_PER_STEP).min(MAX_STEPS_TO_COMPILE);
    let mut cache = CACHE.write().unwrap_or_else(PoisonError::into_inner);
    if cache.len() >= MAX_CACHED {
        cache.clear();
    }
    cache.insert(source.into(), regex.clone());
    runtime.step(steps as usize)?;
    regex.or_undefined()
}

fn is_match<'a>(runtime: &Runtime<'a>, source: &str, text: &str) -> Result<Value<'a>> {
    Ok(compiled(runtime, source, text)?.is_match(text).into())
}

/// Unlike Rust's, Go's split makes no empty part for an empty match at either end.
fn split<'a>(runtime: &Runtime<'a>, source: &str, text: &'a str) -> Result<Value<'a>> {
    let regex = compiled(runtime, source, text)?;
    if text.is_empty() {
        return runtime.array((!source.is_empty()).then_some(""));
    }
    let mut start = 0;
    let separators = regex.find_iter(text).map(|found| found.range());
    let separators = separators.filter(|at| !at.is_empty() || (1..text.len()).contains(&at.start));
    let parts = separators.chain(std::iter::once(text.len()..text.len()));
    runtime.array(parts.map(|at| &text[std::mem::replace(&mut start, at.end)..at.start]))
}

fn replace<'a>(
    runtime: &Runtime<'a>,
    &[text, source, new, _]: &Arguments<'a>,
) -> Result<Value<'a>> {
    let (text, new) = (text.str()?, new.str()?);
    let (mut out, mut copied) = (Text::new(runtime), 0);
    for groups in compiled(runtime, source.str()?, text)?.captures_iter(text) {
        let (found, mut expanded) = (groups.get_match(), String::new());
        runtime.reserve::<u8>(new.len() + found.len().saturating_mul(new.matches('$').count()))?;
        groups.expand(new, &mut expanded);
        out.push(&text[copied..found.start()])?;
        out.push(&expanded)?;
        copied = found.end();
    }
    out.push(&text[copied..])?;
    out.finish()
}

fn single(text: &str) -> Result<char> {
    text.parse().ok().or_undefined()
}

fn literal(c: char) -> String {
    if c.is_ascii_alphanumeric() { c.into() } else { format!(r"\x{{{:x}}}", u32::from(c)) }
}

/// Plain text, with regular expressions between `open` and `close`.
fn template_source(template: &str, open: char, close: char) -> Result<String> {
    let (mut source, mut depth) = (String::from("^"), 0_usize);
    for c in template.chars() {
        let before = depth;
        depth =
            (depth + usize::from(c == open)).checked_sub(usize::from(c == close)).or_undefined()?;
        match (before, depth) {
            (0, 0) => source += &literal(c),
            (0, _) => source.push('('),
            (_, 0) => source.push(')'),
            _ => source.push(c),
        }
    }
    require(depth == 0).map(|()| source + "$")
}

/// OPA's glob library has two shortcuts that match more than the pattern says. Verdicts rest on them.
fn glob_match<'a>(
    runtime: &Runtime<'a>,
    glob: &str,
    separators: &[char],
    text: &str,
) -> Result<Value<'a>> {
    // The texts around a lone `**` may overlap: `a/**/b` matches `a/b`.
    let is_plain = |part: &str| !part.contains(['*', '?', '[', '{', '\\']);
    let ends = glob.split_once("**").or(glob.split_once('*').filter(|_| separators.is_empty()));
    if let Some((prefix, suffix)) = ends.filter(|it| is_plain(it.0) && is_plain(it.1)) {
        return Ok((text.starts_with(prefix) && text.ends_with(suffix)).into());
    }
    // A lone `?` or class takes the empty text for one invalid character.
    let is_lone = glob == "?" || (glob.starts_with('[') && glob.find(']') == Some(glob.len() - 1));
    let text = if is_lone && text.is_empty() { "\u{fffd}" } else { text };
    runtime.reserve::<[u8; 16]>(glob.len().saturating_mul(separators.len()))?;
    is_match(runtime, &glob_source(glob, separators)?, text)
}

/// The regular expression for a glob, in which `*` and `?` stop at `separators`.
fn glob_source(glob: &str, separators: &[char]) -> Result<String> {
    let one = match separators {
        [] => ".".into(),
        _ => format!("[^{}]", String::from_iter(separators.iter().copied().map(literal))),
    };
    let (mut source, mut depth, mut chars) = (String::from("(?s)^"), 0, glob.chars().peekable());
    while let Some(c) = chars.next() {
        source += &match c {
            '*' if chars.next_if_eq(&'*').is_some() => ".*".into(),
            '*' => format!("{one}*"),
            '?' => one.clone(),
            '\\' => chars.next().map(literal).unwrap_or_default(),
            '{' => {
                depth += 1;
                "(?:".into()
            }
            ',' if depth > 0 => "|".into(),
            '}' if depth > 0 => {
                depth -= 1;
                ")".into()
            }
            '[' => {
                let negation = if chars.next_if_eq(&'!').is_some() { "^" } else { "" };
                let listed: Vec<char> =
                    std::iter::from_fn(|| chars.next_if(|&c| c != ']')).collect();
                chars.next().or_undefined()?;
                // A class is one range, or else a list in which a dash is itself.
                let class = match listed[..] {
                    [low, '-', high] => format!("{}-{}", literal(low), literal(high)),
                    [] | [_, '-', ..] => return None.or_undefined(),
                    _ => listed.into_iter().map(literal).collect(),
                };
                format!("[{negation}{class}]")
            }
            _ => literal(c),
        };
    }
    Ok(source + &")".repeat(depth) + "$")
}
