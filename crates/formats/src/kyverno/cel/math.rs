//! cel-go's `math` library, with Kyverno's `math.round` to a number of places.

use std::cmp::Ordering;

use podgate_cel::Type::{Bool, Double, Dyn, Int, Uint};
use podgate_cel::{Error, Library, Result, Value};

pub(super) fn declare(library: &mut Library) {
    library.function("math.ceil", &[Double], Double, |_, args| {
        Ok(Value::Double(double(args[0])?.ceil()))
    });
    library.function("math.floor", &[Double], Double, |_, args| {
        Ok(Value::Double(double(args[0])?.floor()))
    });
    library.function("math.round", &[Double], Double, |_, args| {
        Ok(Value::Double(double(args[0])?.round()))
    });
    library.function("math.trunc", &[Double], Double, |_, args| {
        Ok(Value::Double(double(args[0])?.trunc()))
    });
    library.function("math.round", &[Double, Int], Double, |_, args| {
        let shift = 10_f64.powf(args[1].int()? as f64);
        Ok(Value::Double((double(args[0])? * shift).round() / shift))
    });
    library.function("math.isInf", &[Double], Bool, |_, args| {
        Ok(Value::Bool(double(args[0])?.is_infinite()))
    });
    library.function("math.isNaN", &[Double], Bool, |_, args| {
        Ok(Value::Bool(double(args[0])?.is_nan()))
    });
    library.function("math.isFinite", &[Double], Bool, |_, args| {
        Ok(Value::Bool(double(args[0])?.is_finite()))
    });
    for number in [Int, Uint, Double] {
        library.function("math.sqrt", &[number], Double, |_, args| {
            Ok(Value::Double(double(args[0])?.sqrt()))
        });
        library.function("math.abs", &[number], number, |_, args| match args[0] {
            Value::Int(number) => {
                number.checked_abs().map(Value::Int).ok_or(Error::Failed("integer overflow"))
            }
            Value::Double(number) => Ok(Value::Double(number.abs())),
            unsigned => Ok(unsigned),
        });
        library.function("math.sign", &[number], number, |_, args| {
            Ok(match args[0] {
                Value::Int(number) => Value::Int(number.signum()),
                Value::Uint(number) => Value::Uint(number.min(1)),
                Value::Double(number) if number != 0.0 => Value::Double(number.signum()),
                zero => zero,
            })
        });
    }
    for whole in [Int, Uint] {
        library.function("math.bitAnd", &[whole, whole], whole, |_, args| bits(args, |a, b| a & b));
        library.function("math.bitOr", &[whole, whole], whole, |_, args| bits(args, |a, b| a | b));
        library.function("math.bitXor", &[whole, whole], whole, |_, args| bits(args, |a, b| a ^ b));
        library.function("math.bitNot", &[whole], whole, |_, args| {
            bits(&[args[0], args[0]], |a, _| !a)
        });
        library.function("math.bitShiftLeft", &[whole, Int], whole, |_, args| {
            shift(args, |a, by| a.unbounded_shl(by.min(64) as u32))
        });
        library.function("math.bitShiftRight", &[whole, Int], whole, |_, args| {
            shift(args, |a, by| a.unbounded_shr(by.min(64) as u32))
        });
    }
    for count in 1..=6 {
        library.function("math.least", &[Dyn; 6][..count], Dyn, |_, args| {
            extreme(args, Ordering::Less)
        });
        library.function("math.greatest", &[Dyn; 6][..count], Dyn, |_, args| {
            extreme(args, Ordering::Greater)
        });
    }
}

fn double<'r>(value: Value<'r>) -> Result<'r, f64> {
    match value {
        Value::Int(number) => Ok(number as f64),
        Value::Uint(number) => Ok(number as f64),
        Value::Double(number) => Ok(number),
        _ => Err(Error::NO_OVERLOAD),
    }
}

/// The result has the first argument's type.
fn bits<'r>(args: &[Value<'r>], combine: fn(u64, u64) -> u64) -> Result<'r> {
    let raw = |value| {
        if let Value::Uint(bits) = value {
            Ok(bits)
        } else {
            Value::int(value).map(i64::cast_unsigned)
        }
    };
    let combined = combine(raw(args[0])?, raw(args[1])?);
    Ok(if let Value::Uint(_) = args[0] {
        Value::Uint(combined)
    } else {
        Value::Int(combined.cast_signed())
    })
}

fn shift<'r>(args: &[Value<'r>], shift: fn(u64, u64) -> u64) -> Result<'r> {
    if args[1].int()? < 0 {
        Err(Error::Failed("math.bitShift() negative offset"))
    } else {
        bits(args, shift)
    }
}

/// Of the arguments, or of the items of one list.
fn extreme<'r>(args: &[Value<'r>], better: Ordering) -> Result<'r> {
    let numbers = match args {
        [Value::List(list)] => list.iter().collect(),
        several => several.to_vec(),
    };
    let first = *numbers.first().ok_or(Error::Failed("the list of numbers must not be empty"))?;
    numbers.into_iter().try_fold(first, |best, next| {
        double(next).and_then(|_| Ok(if next.compare(best)? == better { next } else { best }))
    })
}
