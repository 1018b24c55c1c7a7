//! Types, arrays and sets.

use std::cmp::Ordering;

use super::{ANY, ARRAY, ARRAY_OR_SET, BOOLEAN, COLLECTION, NUMBER, OBJECT, SET, STRING};
use super::{Builtin, builtin};
use crate::error::{OrUndefined, Result, defined, require};
use crate::runtime::Runtime;
use crate::value::{Types, Value};

pub(super) const BUILTINS: &[Builtin] = &[
    builtin("is_null", &[ANY], BOOLEAN, |_, it| Ok(it[0].is(Types::NULL).into())),
    builtin("is_boolean", &[ANY], BOOLEAN, |_, it| Ok(it[0].is(BOOLEAN).into())),
    builtin("is_number", &[ANY], BOOLEAN, |_, it| Ok(it[0].is(NUMBER).into())),
    builtin("is_string", &[ANY], BOOLEAN, |_, it| Ok(it[0].is(STRING).into())),
    builtin("is_array", &[ANY], BOOLEAN, |_, it| Ok(it[0].is(ARRAY).into())),
    builtin("is_object", &[ANY], BOOLEAN, |_, it| Ok(it[0].is(OBJECT).into())),
    builtin("is_set", &[ANY], BOOLEAN, |_, it| Ok(it[0].is(SET).into())),
    builtin("type_name", &[ANY], STRING, |_, it| {
        it[0].types().names().next().map(Value::Str).or_undefined()
    }),
    builtin("cast_null", &[ANY], ANY, |_, it| cast(it[0], Types::NULL)).v0_only(),
    builtin("cast_boolean", &[ANY], BOOLEAN, |_, it| cast(it[0], BOOLEAN)).v0_only(),
    builtin("cast_string", &[ANY], STRING, |_, it| cast(it[0], STRING)).v0_only(),
    builtin("cast_object", &[ANY], OBJECT, |_, it| cast(it[0], OBJECT)).v0_only(),
    builtin("cast_array", &[ANY], ARRAY, |rt, it| rt.array(cast(it[0], ARRAY_OR_SET)?.items()))
        .v0_only(),
    builtin("cast_set", &[ANY], SET, |rt, it| rt.set(cast(it[0], ARRAY_OR_SET)?.items())).v0_only(),
    builtin("count", &[COLLECTION.or(STRING)], NUMBER, |_, &[all, ..]| {
        Ok(all.as_str().map_or(all.len(), |text| text.chars().count()).into())
    }),
    builtin("max", &[ARRAY_OR_SET], ANY, |rt, it| extreme(rt, it[0], Ordering::Greater)),
    builtin("min", &[ARRAY_OR_SET], ANY, |rt, it| extreme(rt, it[0], Ordering::Less)),
    builtin("sort", &[ARRAY_OR_SET], ARRAY, |rt, &[all, ..]| {
        let mut items: Vec<_> = all.items().collect();
        rt.sort(&mut items, |&a, &b| rt.compare(a, b))?;
        rt.array(items)
    }),
    builtin("any", &[ARRAY_OR_SET], BOOLEAN, |rt, it| Ok(holds(rt, it[0], true.into())?.into()))
        .v0_only(),
    builtin("all", &[ARRAY_OR_SET], BOOLEAN, |rt, &[all, ..]| {
        rt.step(all.len())?;
        Ok(all.items().all(|item| matches!(item, Value::Bool(true))).into())
    })
    .v0_only(),
    builtin(
        "internal.member_2",
        &[ANY, ANY],
        BOOLEAN,
        |rt, it| Ok(holds(rt, it[1], it[0])?.into()),
    ),
    builtin("internal.member_3", &[ANY; 3], BOOLEAN, |rt, &[key, value, all, _]| {
        let found = defined(rt.get(all, key))?.filter(|_| !all.is(SET));
        Ok(found.map_or(Ok(false), |found| rt.equal(found, value))?.into())
    }),
    builtin("array.concat", &[ARRAY; 2], ARRAY, |rt, it| {
        rt.array(it[0].items().chain(it[1].items()))
    }),
    builtin("array.reverse", &[ARRAY], ARRAY, |rt, &[all, ..]| {
        rt.array((0..all.len()).rev().filter_map(|index| all.item(index)))
    }),
    builtin("array.slice", &[ARRAY, NUMBER, NUMBER], ARRAY, |rt, &[all, from, to, _]| {
        let (from, to) = (from.int()?.max(0) as usize, to.int()?.max(0) as usize);
        rt.array((from..to).map_while(|index| all.item(index)))
    }),
    builtin("array.flatten", &[ARRAY], ARRAY, |rt, &[all, ..]| {
        rt.step(all.len())?;
        let wrapped =
            |item| if Value::is(item, ARRAY) { item } else { Value::Array(rt.arena.copy(&[item])) };
        rt.array(all.items().flat_map(|item| wrapped(item).items()))
    }),
    builtin("or", &[SET; 2], SET, |rt, it| rt.set(it[0].items().chain(it[1].items()))),
    builtin("and", &[SET; 2], SET, |rt, it| filtered(rt, it[0], it[1], true)),
    builtin("set_diff", &[SET; 2], SET, |rt, it| difference(rt, it[0], it[1])).v0_only(),
    builtin("union", &[SET], SET, |rt, &[sets, ..]| {
        rt.set(sets_of(rt, sets)?.flat_map(Value::items))
    }),
    builtin("intersection", &[SET], SET, |rt, &[sets, ..]| {
        let mut sets = sets_of(rt, sets)?;
        let first = sets.next().unwrap_or(Value::Set(&[]));
        sets.try_fold(first, |common, set| filtered(rt, common, set, true))
    }),
    builtin("graph.reachable", &[OBJECT, ARRAY_OR_SET], SET, |rt, it| reachable(rt, it[0], it[1])),
    builtin("trace", &[STRING], BOOLEAN, |_, _| Ok(true.into())),
];

fn cast(value: Value<'_>, types: Types) -> Result<Value<'_>> {
    require(value.is(types)).map(|()| value)
}

fn sets_of<'a>(runtime: &Runtime<'a>, sets: Value<'a>) -> Result<impl Iterator<Item = Value<'a>>> {
    runtime.step(sets.len())?;
    require(sets.items().all(|set| set.is(SET))).map(|()| sets.items())
}

/// `value in collection`.
pub(super) fn holds<'a>(
    runtime: &Runtime<'a>,
    collection: Value<'a>,
    value: Value<'a>,
) -> Result<bool> {
    if collection.is(SET) {
        return Ok(defined(runtime.get(collection, value))?.is_some());
    }
    let mut matches =
        collection.items().map(|item| runtime.compare(item, value).map(Ordering::is_eq));
    Ok(matches.find(|found| *found != Ok(false)).unwrap_or(Ok(false))?)
}

fn extreme<'a>(runtime: &Runtime<'a>, all: Value<'a>, wanted: Ordering) -> Result<Value<'a>> {
    all.items().try_fold(all.item(0).or_undefined()?, |best, item| {
        Ok(if runtime.compare(item, best)? == wanted { item } else { best })
    })
}

pub(super) fn difference<'a>(
    runtime: &Runtime<'a>,
    set: Value<'a>,
    other: Value<'a>,
) -> Result<Value<'a>> {
    filtered(runtime, set, other, false)
}

/// The members of `set` that `other` holds, or those that it does not.
fn filtered<'a>(
    runtime: &Runtime<'a>,
    set: Value<'a>,
    other: Value<'a>,
    held: bool,
) -> Result<Value<'a>> {
    let mut members = Vec::new();
    runtime.step(set.len())?;
    for member in set.items() {
        if holds(runtime, other, member)? == held {
            members.push(member);
        }
    }
    Ok(Value::Set(runtime.keep(&members)?))
}

fn reachable<'a>(runtime: &Runtime<'a>, graph: Value<'a>, roots: Value<'a>) -> Result<Value<'a>> {
    let edges = runtime.pairs(graph)?;
    let positions: Vec<_> =
        edges.iter().zip(0_usize..).map(|(edge, at)| (edge.0, at.into())).collect();
    let positions = runtime.object(positions)?;
    let (mut is_reached, mut waiting) = (vec![false; edges.len()], vec![roots]);
    while let Some(neighbours) = waiting.pop() {
        runtime.step(neighbours.len())?;
        for vertex in neighbours.items().filter(|_| neighbours.is(ARRAY_OR_SET)) {
            if let Some(Value::Int(at)) = defined(runtime.get(positions, vertex))?
                && !std::mem::replace(&mut is_reached[at as usize], true)
            {
                waiting.push(edges[at as usize].1);
            }
        }
    }
    runtime.set(edges.iter().zip(is_reached).filter(|it| it.1).map(|(edge, _)| edge.0))
}
