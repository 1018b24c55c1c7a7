//! Kubernetes' list library, and cel-go's list and set extensions.

use std::cmp::Ordering;

use super::{A, Library, ORDERED, Run, count, operators};
use crate::error::{Error, Result};
use crate::runtime::{Buffer, Runtime};
use crate::types::Type::*;
use crate::value::{self, Value};

pub(super) fn declare(library: &mut Library) {
    for item in ORDERED {
        let list = List(item);
        library.method("isSorted", &[list], Bool, is_sorted).costs(items);
        library.method("min", &[list], *item, min).costs(items);
        library.method("max", &[list], *item, max).costs(items);
    }
    let sums: [(_, Run); 4] = [
        (&Int, |runtime, args| sum(runtime, args, Value::Int(0))),
        (&Uint, |runtime, args| sum(runtime, args, Value::Uint(0))),
        (&Double, |runtime, args| sum(runtime, args, Value::Double(0.0))),
        (&Duration, |runtime, args| sum(runtime, args, Value::Duration(0))),
    ];
    for (item, run) in sums {
        library.method("sum", &[List(item)], *item, run).costs(items);
    }
    library.method("indexOf", &[List(&A), A], Int, index_of).costs(items);
    library.method("lastIndexOf", &[List(&A), A], Int, last_index_of).costs(items);

    let sets: [(_, Run); 3] = [
        ("sets.contains", |runtime, args| is_subset(runtime, args[1], args[0]).map(Value::Bool)),
        ("sets.equivalent", |runtime, args| {
            Ok(Value::Bool(
                is_subset(runtime, args[1], args[0])? && is_subset(runtime, args[0], args[1])?,
            ))
        }),
        ("sets.intersects", |runtime, args| {
            any_member(runtime, args[0], args[1], true).map(Value::Bool)
        }),
    ];
    for (name, run) in sets {
        library
            .function(name, &[List(&A), List(&A)], Bool, run)
            .costs(|args| 1 + items(args) * args[1].weight());
    }
}

pub(super) fn declare_extensions(library: &mut Library) {
    for item in ORDERED {
        library.method("sort", &[List(item)], List(item), sort).unguarded();
    }
    library.method("slice", &[List(&A), Int, Int], List(&A), slice);
    library.method("flatten", &[List(&List(&A))], List(&A), flatten).unguarded().costs(items);
    library.method("flatten", &[List(&Dyn), Int], List(&Dyn), flatten).unguarded().costs(items);
    library
        .method("reverse", &[List(&A)], List(&A), |runtime, args| {
            runtime.list(args[0].list()?.iter().rev())
        })
        .costs(items);
    library
        .method("distinct", &[List(&A)], List(&A), distinct)
        .costs(|args| 2 * items(args).pow(2));
    library
        .function("lists.range", &[Int], List(&Int), |runtime, args| {
            runtime.list((0..args[0].int()?).map(Value::Int))
        })
        .costs(|args| args[0].int().map_or(0, |length| length.max(0) as usize));
}

/// Whether a list has the item, or anything else is the item.
pub(super) fn declare_includes(library: &mut Library) {
    let includes: Run = |runtime, args| match args[0] {
        Value::List(list) => Ok(Value::Bool(runtime.position(list.iter(), args[1])?.is_some())),
        other => runtime.equal(other, args[1]).map(Value::Bool),
    };
    library.method("includes", &[Dyn, Dyn], Bool, includes).costs(items);
}

/// The price of visiting each item of the first argument.
fn items(args: &[Value<'_>]) -> usize {
    args[0].weight()
}

/// Compares neighbours as Kubernetes does: items that cannot be compared with each other are in order.
fn order<'a>(runtime: &Runtime<'a>, a: Value<'a>, b: Value<'a>) -> Result<'a, Ordering> {
    runtime.scan(a.weight().min(b.weight()))?;
    runtime.step(1)?;
    if b.is_ordered() {
        Ok(a.compare(b).unwrap_or(Ordering::Equal))
    } else {
        Err(Error::NO_OVERLOAD)
    }
}

fn is_sorted<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    let list = args[0].list()?;
    for (a, b) in list.iter().zip(list.iter().skip(1)) {
        if order(runtime, a, b)?.is_gt() {
            return Ok(Value::Bool(false));
        }
    }
    Ok(Value::Bool(true))
}

fn min<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    extreme(runtime, args[0], Ordering::Greater, "min called on empty list")
}

fn max<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    extreme(runtime, args[0], Ordering::Less, "max called on empty list")
}

/// The best item, where one is `beaten` by the next if it compares so with it.
fn extreme<'a>(
    runtime: &Runtime<'a>,
    list: Value<'a>,
    beaten: Ordering,
    if_empty: &'static str,
) -> Result<'a> {
    let mut items = list.list()?.iter();
    let first = items.next().ok_or(Error::Failed(if_empty))?;
    items.try_fold(first, |best, item| {
        Ok(if order(runtime, best, item)? == beaten { item } else { best })
    })
}

fn sum<'a>(runtime: &Runtime<'a>, args: &[Value<'a>], zero: Value<'a>) -> Result<'a> {
    runtime.step(items(args))?;
    args[0].list()?.iter().try_fold(zero, |total, item| operators::add(runtime, &[total, item]))
}

fn index_of<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    Ok(runtime.position(args[0].list()?.iter(), args[1])?.map_or(Value::Int(-1), count))
}

fn last_index_of<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    let list = args[0].list()?;
    Ok(runtime
        .position(list.iter().rev(), args[1])?
        .map_or(Value::Int(-1), |back| count(list.len() - 1 - back)))
}

fn slice<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    let (list, start, end) = (args[0].list()?, args[1].int()?, args[2].int()?);
    let refuse = |why: &dyn std::fmt::Display| {
        Err(runtime.error(format_args!("cannot slice({start}, {end}), {why}")))
    };
    let range = match (usize::try_from(start), usize::try_from(end)) {
        (Err(_), _) | (_, Err(_)) => return refuse(&"negative indexes not supported"),
        _ if start > end => return refuse(&"start index must be less than or equal to end index"),
        (_, Ok(end)) if end > list.len() => {
            return refuse(&format_args!("list is length {}", list.len()));
        }
        (Ok(start), Ok(end)) => start..end,
    };
    runtime.charge(range.len())?;
    Ok(Value::List(match list {
        value::List::Document(items) => value::List::Document(&items[range]),
        value::List::Built(items) => value::List::Built(&items[range]),
    }))
}

fn flatten<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    fn gather<'a>(
        runtime: &Runtime<'a>,
        list: value::List<'a>,
        depth: i64,
        flat: &mut Buffer<'_, 'a, Value<'a>>,
    ) -> Result<'a, ()> {
        runtime.step(list.len())?;
        list.iter().try_for_each(|item| match item {
            Value::List(nested) if depth > 0 => {
                runtime.descend(|| gather(runtime, nested, depth - 1, flat))
            }
            _ => flat.push(item),
        })
    }
    let (Value::List(list), Ok(depth)) = (args[0], args.get(1).map_or(Ok(1), |depth| depth.int()))
    else {
        let depth = args.get(1).map_or("", |depth| depth.type_name());
        return Err(runtime
            .error(format_args!("no such overload: {}.flatten({depth})", args[0].type_name())));
    };
    if depth < 0 {
        return Err(Error::Failed("level must be non-negative"));
    }
    let mut flat = runtime.buffer();
    gather(runtime, list, depth, &mut flat)?;
    Ok(Value::List(value::List::Built(flat.finish())))
}

fn distinct<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    let mut unique = runtime.buffer();
    for item in args[0].list()?.iter() {
        if runtime.position(unique.as_slice().iter().copied(), item)?.is_none() {
            unique.push(item)?;
        }
    }
    Ok(Value::List(value::List::Built(unique.finish())))
}

fn sort<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    let list = args[0].list().map_err(|_| operators::unsupported(runtime, "sort", args[0]))?;
    sort_by_keys(runtime, runtime.collect(list.iter().map(|item| (item, item)))?)
}

/// Sorts pairs of an item and its key, and gives the items.
pub(crate) fn sort_by_keys<'a>(
    runtime: &Runtime<'a>,
    pairs: &mut [(Value<'a>, Value<'a>)],
) -> Result<'a> {
    let rounds = pairs.len().max(1).ilog2() as usize;
    for (_, key) in pairs.iter() {
        if !pairs[0].1.is_ordered() {
            return Err(Error::Failed("list elements must be comparable"));
        }
        if key.shallow_type() != pairs[0].1.shallow_type() {
            return Err(Error::Failed("list elements must have the same type"));
        }
        runtime.step(rounds)?;
        runtime.scan(rounds * key.weight())?;
    }
    // Only NaN has no order, and it goes last.
    let is_nan = |key: Value| key.compare(key).is_err();
    pairs.sort_by(|a, b| a.1.compare(b.1).unwrap_or_else(|_| is_nan(a.1).cmp(&is_nan(b.1))));
    runtime.list(pairs.iter().map(|(item, _)| *item))
}

fn is_subset<'a>(runtime: &Runtime<'a>, part: Value<'a>, whole: Value<'a>) -> Result<'a, bool> {
    Ok(!any_member(runtime, part, whole, false)?)
}

/// Whether any of `items` is, or is not, a member of `set`.
fn any_member<'a>(
    runtime: &Runtime<'a>,
    items: Value<'a>,
    set: Value<'a>,
    member: bool,
) -> Result<'a, bool> {
    for item in items.list()?.iter() {
        runtime.step(1)?;
        if runtime.position(set.list()?.iter(), item)?.is_some() == member {
            return Ok(true);
        }
    }
    Ok(false)
}
