//! The functions on a [`Quantity`].

use podgate_kubernetes::Quantity;

use super::{Library, one_pass};
use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::types::Type::{self, *};
use crate::value::Value;

pub(crate) const QUANTITY: Type = Opaque("kubernetes.Quantity");

pub(super) fn declare(library: &mut Library) {
    library
        .function("quantity", &[Str], QUANTITY, |runtime, args| {
            Ok(Value::Quantity(
                runtime.keep(Quantity::parse(args[0].str()?).map_err(Error::Failed)?)?,
            ))
        })
        .costs(one_pass);
    library
        .function("isQuantity", &[Str], Bool, |_, args| {
            Ok(Value::Bool(Quantity::parse(args[0].str()?).is_ok()))
        })
        .costs(one_pass);
    library.function("sign", &[QUANTITY], Int, |_, args| {
        Ok(Value::Int(args[0].quantity()?.cmp(&0.into()) as i64))
    });
    library.comparisons(QUANTITY);
    library.method("isInteger", &[QUANTITY], Bool, |_, args| {
        Ok(Value::Bool(args[0].quantity()?.integer().is_some()))
    });
    library.method("asInteger", &[QUANTITY], Int, |_, args| {
        args[0]
            .quantity()?
            .integer()
            .map(Value::Int)
            .ok_or(Error::Failed("cannot convert value to integer"))
    });
    library.method("asApproximateFloat", &[QUANTITY], Double, |_, args| {
        Ok(Value::Double(args[0].quantity()?.approximately()))
    });
    for other in [QUANTITY, Int] {
        library.method("add", &[QUANTITY, other], QUANTITY, |runtime, args| {
            add(runtime, args, |other| other)
        });
        library.method("sub", &[QUANTITY, other], QUANTITY, |runtime, args| {
            add(runtime, args, |other| -other)
        });
    }
}

fn add<'a>(
    runtime: &Runtime<'a>,
    args: &[Value<'a>],
    signed: fn(Quantity) -> Quantity,
) -> Result<'a> {
    let other = match args[1] {
        Value::Int(units) => units.into(),
        other => *other.quantity()?,
    };
    Ok(Value::Quantity(runtime.keep(*args[0].quantity()? + signed(other))?))
}
