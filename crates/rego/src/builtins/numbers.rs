//! Comparisons, arithmetic and conversions of numbers.

use num_bigint::BigInt;

use super::{ANY, ARRAY, ARRAY_OR_SET, Arguments, BOOLEAN, Builtin, NUMBER, SET, STRING};
use super::{builtin, collections};
use crate::error::{Error, OrUndefined, Result, Stop, require};
use crate::number::{self, Ratio};
use crate::runtime::Runtime;
use crate::value::{Types, Value};

const PAIR: &[Types] = &[ANY, ANY];
const NUMBERS: &[Types] = &[NUMBER, NUMBER];
const NUMBER_OR_SET: Types = NUMBER.or(SET);
const SCALAR: Types = NUMBER.or(STRING).or(BOOLEAN).or(Types::NULL);
const MAX_SHIFT: u16 = 1024;

pub(super) const BUILTINS: &[Builtin] = &[
    builtin("equal", PAIR, BOOLEAN, |rt, &[a, b, ..]| Ok(rt.equal(a, b)?.into())),
    builtin("neq", PAIR, BOOLEAN, |rt, &[a, b, ..]| Ok((!rt.equal(a, b)?).into())),
    builtin("lt", PAIR, BOOLEAN, |rt, &[a, b, ..]| Ok(rt.compare(a, b)?.is_lt().into())),
    builtin("lte", PAIR, BOOLEAN, |rt, &[a, b, ..]| Ok(rt.compare(a, b)?.is_le().into())),
    builtin("gt", PAIR, BOOLEAN, |rt, &[a, b, ..]| Ok(rt.compare(a, b)?.is_gt().into())),
    builtin("gte", PAIR, BOOLEAN, |rt, &[a, b, ..]| Ok(rt.compare(a, b)?.is_ge().into())),
    builtin("plus", NUMBERS, NUMBER, |rt, &[a, b, ..]| plus(rt, a, b)),
    builtin("minus", &[NUMBER_OR_SET; 2], NUMBER_OR_SET, |rt, &[a, b, ..]| match (a, b) {
        (Value::Set(_), Value::Set(_)) => collections::difference(rt, a, b),
        _ => calculate(rt, a, b, i64::checked_sub, |a, b| Ok(a.minus(b))),
    }),
    builtin("mul", NUMBERS, NUMBER, |rt, &[a, b, ..]| times(rt, a, b)),
    builtin("div", NUMBERS, NUMBER, |rt, &[a, b, ..]| {
        calculate(rt, a, b, |a, b| (a.checked_rem(b)? == 0).then(|| a / b), Ratio::over)
    }),
    builtin("rem", NUMBERS, NUMBER, |rt, it| {
        on_integers(rt, it, |a, b| (b.bits() > 0).then(|| a % b))
    }),
    builtin("sum", &[ARRAY_OR_SET], NUMBER, |rt, &[all, ..]| {
        all.items().try_fold(Value::Int(0), |sum, item| plus(rt, sum, item))
    }),
    builtin("product", &[ARRAY_OR_SET], NUMBER, |rt, &[all, ..]| {
        all.items().try_fold(Value::Int(1), |product, item| times(rt, product, item))
    }),
    builtin("abs", &[NUMBER], NUMBER, |rt, &[number, ..]| {
        times(rt, number, Value::Int(rt.compare(number, Value::Int(0))? as i64))
    }),
    builtin("round", &[NUMBER], NUMBER, |rt, it| {
        number::whole(rt, Ratio::of(rt, it[0])?.rounded().nearest(false))
    }),
    builtin("ceil", &[NUMBER], NUMBER, |rt, it| towards(rt, it[0], 1)),
    builtin("floor", &[NUMBER], NUMBER, |rt, it| towards(rt, it[0], -1)),
    builtin("numbers.range", NUMBERS, ARRAY, |rt, it| range(rt, it[0], it[1], 1)),
    builtin("numbers.range_step", &[NUMBER; 3], ARRAY, |rt, it| {
        range(rt, it[0], it[1], it[2].int()?)
    }),
    builtin("bits.and", NUMBERS, NUMBER, |rt, it| on_integers(rt, it, |a, b| Some(a & b))),
    builtin("bits.or", NUMBERS, NUMBER, |rt, it| on_integers(rt, it, |a, b| Some(a | b))),
    builtin("bits.xor", NUMBERS, NUMBER, |rt, it| on_integers(rt, it, |a, b| Some(a ^ b))),
    builtin("bits.negate", &[NUMBER], NUMBER, |rt, it| number::whole(rt, !integer(rt, it[0])?)),
    builtin("bits.lsh", NUMBERS, NUMBER, |rt, it| {
        let shift = u64::try_from(it[1].int()?).ok().or_undefined()?;
        if shift > MAX_SHIFT.into() {
            return Err(Error::OutOfMemory.into());
        }
        number::whole(rt, integer(rt, it[0])? << shift)
    }),
    builtin("bits.rsh", NUMBERS, NUMBER, |rt, it| {
        on_integers(rt, it, |a, b| Some(a >> u64::try_from(b).ok()?))
    }),
    builtin("format_int", NUMBERS, STRING, |rt, &[number, base, ..]| match base.int()? {
        base @ (2 | 8 | 10 | 16) => {
            rt.string(Ratio::of(rt, number)?.truncated().to_str_radix(base as u32))
        }
        _ => Err(Stop::Undefined),
    }),
    builtin("to_number", &[SCALAR], NUMBER, |rt, &[value, ..]| match value {
        Value::Null => Ok(Value::Int(0)),
        Value::Bool(flag) => Ok(Value::Int(flag.into())),
        Value::Str(text) => {
            require(text.parse().is_ok_and(f64::is_finite))?;
            number::from_text(rt, text)
        }
        number => Ok(number),
    }),
];

fn calculate<'a>(
    runtime: &Runtime<'a>,
    a: Value<'a>,
    b: Value<'a>,
    small: fn(i64, i64) -> Option<i64>,
    exact: fn(&Ratio, &Ratio) -> Result<Ratio>,
) -> Result<Value<'a>> {
    runtime.step(1)?;
    if let (Value::Int(a), Value::Int(b)) = (a, b)
        && let Some(result) = small(a, b)
    {
        return Ok(Value::Int(result));
    }
    exact(&Ratio::of(runtime, a)?.rounded(), &Ratio::of(runtime, b)?.rounded())?.value(runtime)
}

fn plus<'a>(runtime: &Runtime<'a>, a: Value<'a>, b: Value<'a>) -> Result<Value<'a>> {
    calculate(runtime, a, b, i64::checked_add, |a, b| Ok(a.plus(b)))
}

fn times<'a>(runtime: &Runtime<'a>, a: Value<'a>, b: Value<'a>) -> Result<Value<'a>> {
    calculate(runtime, a, b, i64::checked_mul, |a, b| Ok(a.times(b)))
}

fn integer<'a>(runtime: &Runtime<'a>, number: Value<'a>) -> Result<BigInt> {
    match number {
        Value::Int(int) => Ok(int.into()),
        _ => Ratio::of(runtime, number)?.rounded().whole().or_undefined(),
    }
}

/// An operation on two whole numbers.
fn on_integers<'a>(
    runtime: &Runtime<'a>,
    &[a, b, ..]: &Arguments<'a>,
    operate: fn(BigInt, BigInt) -> Option<BigInt>,
) -> Result<Value<'a>> {
    number::whole(runtime, operate(integer(runtime, a)?, integer(runtime, b)?).or_undefined()?)
}

/// Rounds up for a `direction` of 1, and down for -1. Like OPA, it takes a number between -1 and 0
/// for a positive one.
fn towards<'a>(runtime: &Runtime<'a>, number: Value<'a>, direction: i32) -> Result<Value<'a>> {
    let number = Ratio::of(runtime, number)?.rounded();
    let moves = number.whole().is_none() && (number.truncated() < BigInt::ZERO) == (direction < 0);
    number::whole(runtime, number.truncated() + if moves { direction } else { 0 })
}

fn range<'a>(
    runtime: &Runtime<'a>,
    from: Value<'a>,
    to: Value<'a>,
    step: i64,
) -> Result<Value<'a>> {
    let (from, to) = (from.int()?, to.int()?);
    require(step > 0)?;
    match from <= to {
        true => runtime.array((from..=to).step_by(step as usize).map(Value::Int)),
        false => runtime.array((to..=from).rev().step_by(step as usize).map(Value::Int)),
    }
}
