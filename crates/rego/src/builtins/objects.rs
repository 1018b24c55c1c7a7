//! Objects, and paths into them.

use super::collections::{difference, holds};
use super::{ANY, ARRAY, ARRAY_OR_SET, BOOLEAN, COLLECTION, OBJECT, SET};
use super::{Builtin, builtin};
use crate::error::{OrUndefined, Result, Stop, defined, require};
use crate::runtime::Runtime;
use crate::value::Value;

pub(super) const BUILTINS: &[Builtin] = &[
    builtin("object.get", &[OBJECT, ANY, ANY], ANY, |rt, &[object, key, default, _]| {
        let found = match key.is(ARRAY) {
            true => key.items().try_fold(object, |value, key| rt.get(value, key)),
            false => rt.get(object, key),
        };
        Ok(defined(found)?.unwrap_or(default))
    }),
    builtin("object.keys", &[OBJECT], SET, |rt, it| keys(rt, it[0])),
    builtin("object.filter", &[OBJECT, COLLECTION], OBJECT, |rt, it| {
        select(rt, it[0], it[1], true)
    }),
    builtin("object.remove", &[OBJECT, COLLECTION], OBJECT, |rt, it| {
        select(rt, it[0], it[1], false)
    }),
    builtin("object.union", &[OBJECT; 2], OBJECT, |rt, it| union(rt, it[0], it[1])),
    builtin("object.union_n", &[ARRAY], OBJECT, |rt, &[all, ..]| {
        all.items().try_fold(Value::Object(&[]), |merged, object| {
            require(object.is(OBJECT)).and_then(|()| union(rt, merged, object))
        })
    }),
    builtin("object.subset", &[COLLECTION; 2], BOOLEAN, |rt, &[whole, part, ..]| {
        if whole.is(ARRAY) && part.is(SET) {
            return Ok(has_part(rt, rt.set(whole.items())?, part)?.into());
        }
        require(whole.types() == part.types())?;
        Ok(has_part(rt, whole, part)?.into())
    }),
    builtin("json.filter", &[OBJECT, ARRAY_OR_SET], ANY, |rt, it| prune_by(rt, it[0], it[1], true)),
    builtin("json.remove", &[OBJECT, ARRAY_OR_SET], ANY, |rt, it| {
        prune_by(rt, it[0], it[1], false)
    }),
    builtin("json.patch", &[ANY, ARRAY], ANY, |rt, &[value, operations, ..]| {
        operations.items().try_fold(value, |value, operation| patch(rt, value, operation))
    }),
];

fn keys<'a>(runtime: &Runtime<'a>, object: Value<'a>) -> Result<Value<'a>> {
    runtime.set(runtime.pairs(object)?.iter().map(|pair| pair.0))
}

/// The entries whose keys are `listed`, or else the others.
fn select<'a>(
    runtime: &Runtime<'a>,
    object: Value<'a>,
    listed: Value<'a>,
    keeps: bool,
) -> Result<Value<'a>> {
    let listed =
        if listed.is(OBJECT) { keys(runtime, listed) } else { runtime.set(listed.items()) }?;
    let mut kept = Vec::new();
    for &pair in &*runtime.pairs(object)? {
        if holds(runtime, listed, pair.0)? == keeps {
            kept.push(pair);
        }
    }
    Ok(Value::Object(runtime.keep(&kept)?))
}

fn union<'a>(runtime: &Runtime<'a>, earlier: Value<'a>, later: Value<'a>) -> Result<Value<'a>> {
    if !earlier.is(OBJECT) || !later.is(OBJECT) {
        return Ok(later);
    }
    let pairs = [runtime.pairs(earlier)?, runtime.pairs(later)?].concat();
    runtime.nested(|| runtime.object_with(pairs, |earlier, later| union(runtime, earlier, later)))
}

fn has_part<'a>(runtime: &Runtime<'a>, whole: Value<'a>, part: Value<'a>) -> Result<bool> {
    if whole.types() != part.types() || !whole.is(COLLECTION) {
        return Ok(runtime.equal(whole, part)?);
    }
    if whole.is(SET) {
        return Ok(difference(runtime, part, whole)?.len() == 0);
    }
    if whole.is(ARRAY) {
        for start in 0..(whole.len() + 1).saturating_sub(part.len()) {
            let run = (start..).map_while(|index| whole.item(index));
            if runtime.first_difference(run.zip(part.items()))?.is_eq() {
                return Ok(true);
            }
        }
        return Ok(false);
    }
    for &(key, value) in &*runtime.pairs(part)? {
        let Some(other) = defined(runtime.get(whole, key))? else { return Ok(false) };
        if !runtime.nested(|| has_part(runtime, other, value))? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The keys of a JSON pointer, whose first slash is optional, or of an array.
fn path_of<'a>(runtime: &Runtime<'a>, path: Value<'a>) -> Result<Vec<Value<'a>>> {
    match path {
        Value::Str("") => Ok(Vec::new()),
        Value::Str(pointer) => {
            let keys = pointer.trim_start_matches('/').split('/');
            runtime
                .collect(keys.map(|key| runtime.string(key.replace("~1", "/").replace("~0", "~"))))
        }
        _ => require(path.is(ARRAY)).and_then(|()| runtime.collect(path.items().map(Ok))),
    }
}

fn prune_by<'a>(
    runtime: &Runtime<'a>,
    value: Value<'a>,
    paths: Value<'a>,
    keeps: bool,
) -> Result<Value<'a>> {
    let paths = runtime.collect(paths.items().map(|path| path_of(runtime, path)))?;
    let paths: Vec<_> = paths.iter().map(Vec::as_slice).filter(|path| !path.is_empty()).collect();
    prune(runtime, value, &paths, keeps)
}

/// Keeps only what `paths` lead to, or else removes that. A path names an index by a string.
fn prune<'a>(
    runtime: &Runtime<'a>,
    value: Value<'a>,
    paths: &[&[Value<'a>]],
    keeps: bool,
) -> Result<Value<'a>> {
    if !value.is(COLLECTION) {
        return Ok(value);
    }
    let mut kept = Vec::new();
    for &(key, inner) in &*runtime.pairs(value)? {
        let name = if value.is(ARRAY) { runtime.string(key.int()?.to_string())? } else { key };
        let mut below = Vec::new();
        for path in paths {
            if runtime.compare(path[0], name)?.is_eq() {
                below.push(&path[1..]);
            }
        }
        let is_listed = below.iter().any(|path| path.is_empty());
        if !is_listed && !below.is_empty() {
            kept.push((key, runtime.nested(|| prune(runtime, inner, &below, keeps))?));
        } else if is_listed == keeps {
            kept.push((key, inner));
        }
    }
    rebuilt(runtime, value, kept)
}

/// A collection of the type of `like`.
fn rebuilt<'a>(
    runtime: &Runtime<'a>,
    like: Value<'a>,
    pairs: Vec<(Value<'a>, Value<'a>)>,
) -> Result<Value<'a>> {
    match like.types() {
        OBJECT => runtime.object(pairs),
        SET => runtime.set(pairs.into_iter().map(|pair| pair.1)),
        _ => runtime.array(pairs.into_iter().map(|pair| pair.1)),
    }
}

#[derive(Clone, Copy)]
enum Change<'a> {
    Add(Value<'a>),
    Replace(Value<'a>),
    Remove,
}

fn patch<'a>(runtime: &Runtime<'a>, whole: Value<'a>, operation: Value<'a>) -> Result<Value<'a>> {
    let field = |name| runtime.get(operation, Value::Str(name));
    let read = |path: &[Value<'a>]| {
        path.iter().try_fold(whole, |value, &key| runtime.get(value, key_in(value, key)))
    };
    let (path, from) = (path_of(runtime, field("path")?)?, || path_of(runtime, field("from")?));
    match field("op")?.str()? {
        "add" => change(runtime, whole, &path, Change::Add(field("value")?)),
        "replace" => change(runtime, whole, &path, Change::Replace(field("value")?)),
        "remove" => change(runtime, whole, &path, Change::Remove),
        "copy" => change(runtime, whole, &path, Change::Add(read(&from()?)?)),
        "move" => {
            let without = change(runtime, whole, &from()?, Change::Remove)?;
            change(runtime, without, &path, Change::Add(read(&from()?)?))
        }
        "test" => require(runtime.equal(read(&path)?, field("value")?)?).map(|()| whole),
        _ => Err(Stop::Undefined),
    }
}

/// In an array, a pointer's key stands for an index.
fn key_in<'a>(collection: Value<'a>, key: Value<'a>) -> Value<'a> {
    match key.as_str().filter(|_| collection.is(ARRAY)) {
        Some("-") => collection.len().into(),
        Some(text) => {
            text.parse::<usize>().ok().filter(|it| it.to_string() == text).map_or(key, Value::from)
        }
        None => key,
    }
}

fn change<'a>(
    runtime: &Runtime<'a>,
    whole: Value<'a>,
    path: &[Value<'a>],
    what: Change<'a>,
) -> Result<Value<'a>> {
    let Some((&key, rest)) = path.split_first() else {
        return if let Change::Add(it) | Change::Replace(it) = what {
            Ok(it)
        } else {
            Err(Stop::Undefined)
        };
    };
    require(whole.is(COLLECTION))?;
    let (key, mut pairs) = (key_in(whole, key), runtime.pairs(whole)?.into_owned());
    let mut at = 0;
    while at < pairs.len() && !runtime.equal(pairs[at].0, key)? {
        at += 1;
    }
    match what {
        Change::Add(value) if rest.is_empty() && whole.is(ARRAY) => {
            require(key.int()? == at as i64)?;
            pairs.insert(at, (key, value));
        }
        Change::Add(value) if rest.is_empty() => pairs.push((key, value)),
        Change::Remove if rest.is_empty() && at < pairs.len() => _ = pairs.remove(at),
        _ => {
            let inner = &mut pairs.get_mut(at).or_undefined()?.1;
            *inner = runtime.nested(|| change(runtime, *inner, rest, what))?;
        }
    }
    rebuilt(runtime, whole, pairs)
}
