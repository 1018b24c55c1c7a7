//! Strings. Positions count characters, not bytes.

use super::sprintf::sprintf;
use super::{ARRAY, ARRAY_OR_SET, BOOLEAN, NUMBER, OBJECT, STRING};
use super::{Arguments, Builtin, builtin, strings_of};
use crate::error::{OrUndefined, Result, require};
use crate::print::Text;
use crate::runtime::Runtime;
use crate::value::{Types, Value};

const TWO: &[Types] = &[STRING, STRING];
const STRINGS: Types = STRING.or(ARRAY_OR_SET);

pub(super) const BUILTINS: &[Builtin] = &[
    builtin("sprintf", &[STRING, ARRAY], STRING, |rt, it| sprintf(rt, it[0].str()?, it[1])),
    builtin("concat", &[STRING, ARRAY_OR_SET], STRING, |rt, &[separator, all, ..]| {
        joined(rt, strings_of(rt, all)?, separator.str()?)
    }),
    builtin("contains", TWO, BOOLEAN, |_, it| with_two(it, |text, part| text.contains(part))),
    builtin("startswith", TWO, BOOLEAN, |_, it| with_two(it, |text, part| text.starts_with(part))),
    builtin("endswith", TWO, BOOLEAN, |_, it| with_two(it, |text, part| text.ends_with(part))),
    builtin("strings.any_prefix_match", &[STRINGS; 2], BOOLEAN, |rt, it| {
        any_match(rt, it, |text, prefix| text.starts_with(prefix))
    }),
    builtin("strings.any_suffix_match", &[STRINGS; 2], BOOLEAN, |rt, it| {
        any_match(rt, it, |text, suffix| text.ends_with(suffix))
    }),
    builtin("strings.count", TWO, NUMBER, |_, it| {
        with_two(it, |text, part| text.matches(part).count())
    }),
    builtin("indexof", TWO, NUMBER, |_, &[text, part, ..]| {
        let (text, part) = (text.str()?, part.str()?);
        require(!part.is_empty())?;
        Ok(text.find(part).map_or(Value::Int(-1), |at| text[..at].chars().count().into()))
    }),
    builtin("indexof_n", TWO, ARRAY, |rt, &[text, part, ..]| {
        let (text, part) = (text.str()?, part.str()?);
        require(!part.is_empty())?;
        rt.scan(text.len().saturating_mul(part.len()))?;
        let starts = text.char_indices().map(|(at, _)| text[at..].starts_with(part));
        rt.array(starts.enumerate().filter(|it| it.1).map(|it| it.0))
    }),
    // Go maps each character to one character.
    builtin("lower", &[STRING], STRING, |rt, it| {
        mapped(rt, it, |c| c.to_lowercase().next().unwrap_or(c))
    }),
    builtin("upper", &[STRING], STRING, |rt, it| {
        mapped(rt, it, |c| {
            Some(c.to_uppercase()).filter(|it| it.len() == 1).and_then(Iterator::last).unwrap_or(c)
        })
    }),
    builtin("strings.reverse", &[STRING], STRING, |rt, it| {
        rt.string(String::from_iter(it[0].str()?.chars().rev()))
    }),
    builtin("replace", &[STRING; 3], STRING, |rt, &[text, old, new, _]| {
        joined(rt, text.str()?.split(old.str()?), new.str()?)
    }),
    builtin("strings.replace_n", &[OBJECT, STRING], STRING, |rt, it| {
        replace_all(rt, it[0], it[1].str()?)
    }),
    builtin("split", TWO, ARRAY, |rt, &[text, separator, ..]| match separator.str()? {
        "" => rt.array(text.str()?.split_inclusive(|_| true)),
        separator => rt.array(text.str()?.split(separator)),
    }),
    builtin("substring", &[STRING, NUMBER, NUMBER], STRING, |_, &[text, start, length, _]| {
        let offset =
            |text: &str, count| text.char_indices().nth(count).map_or(text.len(), |it| it.0);
        let (text, start) = (text.str()?, usize::try_from(start.int()?).ok().or_undefined()?);
        let rest = &text[offset(text, start)..];
        Ok(usize::try_from(length.int()?)
            .map_or(rest, |length| &rest[..offset(rest, length)])
            .into())
    }),
    builtin("trim", TWO, STRING, |rt, it| trim(rt, it, |text, cut| text.trim_matches(cut))),
    builtin("trim_left", TWO, STRING, |rt, it| {
        trim(rt, it, |text, cut| text.trim_start_matches(cut))
    }),
    builtin("trim_right", TWO, STRING, |rt, it| {
        trim(rt, it, |text, cut| text.trim_end_matches(cut))
    }),
    builtin("trim_prefix", TWO, STRING, |_, it| {
        with_two(it, |text, part| text.strip_prefix(part).unwrap_or(text))
    }),
    builtin("trim_suffix", TWO, STRING, |_, it| {
        with_two(it, |text, part| text.strip_suffix(part).unwrap_or(text))
    }),
    builtin("trim_space", &[STRING], STRING, |_, it| Ok(it[0].str()?.trim().into())),
];

fn with_two<'a, T: Into<Value<'a>>>(
    &[first, second, ..]: &Arguments<'a>,
    run: impl Fn(&'a str, &'a str) -> T,
) -> Result<Value<'a>> {
    Ok(run(first.str()?, second.str()?).into())
}

fn mapped<'a>(
    runtime: &Runtime<'a>,
    arguments: &Arguments<'a>,
    map: fn(char) -> char,
) -> Result<Value<'a>> {
    runtime.string(String::from_iter(arguments[0].str()?.chars().map(map)))
}

fn trim<'a>(
    runtime: &Runtime<'a>,
    &[text, cut, ..]: &Arguments<'a>,
    trim: fn(&'a str, &[char]) -> &'a str,
) -> Result<Value<'a>> {
    let (text, cut) = (text.str()?, Vec::from_iter(cut.str()?.chars()));
    runtime.scan(text.len().saturating_mul(cut.len()))?;
    Ok(trim(text, &cut).into())
}

fn joined<'a>(
    runtime: &Runtime<'a>,
    parts: impl IntoIterator<Item = &'a str>,
    separator: &str,
) -> Result<Value<'a>> {
    let mut text = Text::new(runtime);
    for (index, part) in parts.into_iter().enumerate() {
        text.push(if index == 0 { "" } else { separator })?;
        text.push(part)?;
    }
    text.finish()
}

fn any_match<'a>(
    runtime: &Runtime<'a>,
    &[texts, parts, ..]: &Arguments<'a>,
    matches: fn(&str, &str) -> bool,
) -> Result<Value<'a>> {
    let (texts, parts) = (strings_of(runtime, texts)?, strings_of(runtime, parts)?);
    for part in parts {
        runtime.scan(texts.len().saturating_mul(part.len() + 8))?;
        if texts.iter().any(|text| matches(text, part)) {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

/// At each position, the first key that is found there is replaced.
fn replace_all<'a>(
    runtime: &Runtime<'a>,
    replacements: Value<'a>,
    mut rest: &str,
) -> Result<Value<'a>> {
    let pairs = runtime.pairs(replacements)?;
    let pairs = runtime.collect(pairs.iter().map(|(old, new)| Ok((old.str()?, new.str()?))))?;
    let (mut text, size) = (Text::new(runtime), pairs.iter().map(|it| it.0.len() + 8).sum());
    loop {
        runtime.scan(size)?;
        // An empty key sorts first, and matches once before each character and at the end.
        let (empty, others) = pairs.split_at(pairs.partition_point(|pair| pair.0.is_empty()));
        empty.iter().try_for_each(|pair| text.push(pair.1))?;
        let Some(first) = rest.split_inclusive(|_| true).next() else { return text.finish() };
        let found = others.iter().find(|pair| rest.starts_with(pair.0));
        let (old, new) = found.copied().unwrap_or((first, first));
        text.push(new)?;
        rest = &rest[old.len()..];
    }
}
