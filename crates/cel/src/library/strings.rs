//! String functions. Positions count characters.

use super::{Library, Run, count, one_pass, traversal, two_passes};
use crate::error::{Error, Result};
use crate::go;
use crate::runtime::Runtime;
use crate::types::Type::*;
use crate::value::Value;

pub(super) fn declare(library: &mut Library) {
    library
        .method("contains", &[Str, Str], Bool, |_, args| {
            Ok(Value::Bool(args[0].str()?.contains(args[1].str()?)))
        })
        .unguarded()
        .costs(|args| one_pass(args) * traversal(args[1].weight()));
    let affixes: [(_, Run); 2] = [
        ("startsWith", |_, args| Ok(Value::Bool(args[0].str()?.starts_with(args[1].str()?)))),
        ("endsWith", |_, args| Ok(Value::Bool(args[0].str()?.ends_with(args[1].str()?)))),
    ];
    for (name, run) in affixes {
        library.method(name, &[Str, Str], Bool, run).unguarded().costs(one_pass);
    }

    let edits: [(_, Run); 3] = [
        ("lowerAscii", |runtime, args| runtime.string(args[0].str()?.to_ascii_lowercase())),
        ("upperAscii", |runtime, args| runtime.string(args[0].str()?.to_ascii_uppercase())),
        ("trim", |_, args| Ok(Value::Str(args[0].str()?.trim()))),
    ];
    for (name, run) in edits {
        library.method(name, &[Str], Str, run).costs(one_pass);
    }
    library.method("charAt", &[Str, Int], Str, char_at);
    library.method("substring", &[Str, Int], Str, substring).costs(one_pass);
    library.method("substring", &[Str, Int, Int], Str, substring).costs(one_pass);
    for parameters in [&[Str, Str][..], &[Str, Str, Int]] {
        library.method("indexOf", parameters, Int, index_of).costs(one_pass);
        library.method("lastIndexOf", parameters, Int, last_index_of).costs(one_pass);
        library.method("split", parameters, List(&Str), split).costs(two_passes);
    }
    library.method("replace", &[Str, Str, Str], Str, replace).costs(two_passes);
    library.method("replace", &[Str, Str, Str, Int], Str, replace).costs(two_passes);
    // Its price depends on its result, so it charges that itself.
    library.method("join", &[List(&Str)], Str, join).costs(|_| 0);
    library.method("join", &[List(&Str), Str], Str, join).costs(|_| 0);
    library.function("strings.quote", &[Str], Str, quote).costs(one_pass);
    library
        .function("jsonpatch.escapeKey", &[Str], Str, |runtime, args| {
            runtime.string(args[0].str()?.replace('~', "~0").replace('/', "~1"))
        })
        .costs(one_pass);
}

/// The byte offset of a character, or of the end.
fn offset(text: &str, index: i64) -> Option<usize> {
    text.char_indices().map(|(offset, _)| offset).chain([text.len()]).nth(index.try_into().ok()?)
}

fn out_of_range<'a>(runtime: &Runtime<'a>, index: i64) -> Error<'a> {
    runtime.error(format_args!("index out of range: {index}"))
}

/// An optional last argument that caps a number of results. A negative one is no cap.
pub(super) fn limit<'a>(argument: Option<Value<'a>>) -> Result<'a, usize> {
    Ok(argument.map_or(Ok(-1), Value::int)?.try_into().unwrap_or(usize::MAX))
}

fn char_at<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    let (text, index) = (args[0].str()?, args[1].int()?);
    let rest = &text[offset(text, index).ok_or_else(|| out_of_range(runtime, index))?..];
    Ok(Value::Str(&rest[..rest.ceil_char_boundary(1)]))
}

fn substring<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    let (text, start) = (args[0].str()?, args[1].int()?);
    let find = |index| offset(text, index).ok_or_else(|| out_of_range(runtime, index));
    match args.get(2).map(|end| end.int()).transpose()? {
        None => Ok(Value::Str(&text[find(start)?..])),
        Some(end) if start <= end => Ok(Value::Str(&text[find(start)?..find(end)?])),
        Some(end) => {
            Err(runtime.error(format_args!("invalid substring range. start: {start}, end: {end}")))
        }
    }
}

fn index_of<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    let from = args.get(2).map_or(Ok(0), |from| from.int())?;
    search(runtime, args, from, |text, wanted, start| Some(start + text[start..].find(wanted)?))
}

fn last_index_of<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    let (text, wanted) = (args[0].str()?, args[1].str()?);
    let Some(from) = args.get(2) else { return Ok(position(text, text.rfind(wanted))) };
    search(runtime, args, from.int()?, |text, wanted, start| {
        text[..text.floor_char_boundary(start + wanted.len())].rfind(wanted)
    })
}

fn search<'a>(
    runtime: &Runtime<'a>,
    args: &[Value<'a>],
    from: i64,
    find: fn(&str, &str, usize) -> Option<usize>,
) -> Result<'a> {
    let (text, wanted) = (args[0].str()?, args[1].str()?);
    if wanted.is_empty() {
        return Ok(Value::Int(from));
    }
    if from < 0 {
        return Err(out_of_range(runtime, from));
    }
    let start = offset(text, from).filter(|start| *start < text.len());
    Ok(position(text, start.and_then(|start| find(text, wanted, start))))
}

fn position(text: &str, offset: Option<usize>) -> Value<'static> {
    offset.map_or(Value::Int(-1), |offset| count(text[..offset].chars().count()))
}

fn split<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    let (text, separator, limit) = (args[0].str()?, args[1].str()?, limit(args.get(2).copied())?);
    if !separator.is_empty() {
        return runtime.list(text.splitn(limit, separator).map(Value::Str));
    }
    let characters = text.char_indices().take(limit).enumerate();
    runtime.list(characters.map(|(index, (start, c))| {
        Value::Str(if index + 1 == limit {
            &text[start..]
        } else {
            &text[start..start + c.len_utf8()]
        })
    }))
}

fn replace<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    let (text, old, new) = (args[0].str()?, args[1].str()?, args[2].str()?);
    let (mut result, mut copied) = (runtime.text(), 0);
    for (start, _) in text.match_indices(old).take(limit(args.get(3).copied())?) {
        result.push(&text[copied..start])?;
        result.push(new)?;
        copied = start + old.len();
    }
    result.push(&text[copied..])?;
    Ok(Value::Str(result.finish()))
}

fn join<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    let separator = args.get(1).map_or(Ok(""), |separator| separator.str())?;
    let mut result = runtime.text();
    for (index, item) in args[0].list()?.iter().enumerate() {
        result.push(if index == 0 { "" } else { separator })?;
        let Value::Str(text) = item else {
            return Err(runtime.error(format_args!("join: invalid input: {}", go::Plain(item))));
        };
        result.push(text)?;
    }
    let result = Value::Str(result.finish());
    runtime.charge(two_passes(&[result]))?;
    Ok(result)
}

fn quote<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    let mut result = runtime.text();
    result.push("\"")?;
    for c in args[0].str()?.chars() {
        match go::short_escape(c) {
            Some(letter) => result.print(format_args!("\\{letter}"))?,
            None => result.print(c)?,
        }
    }
    result.push("\"")?;
    Ok(Value::Str(result.finish()))
}
