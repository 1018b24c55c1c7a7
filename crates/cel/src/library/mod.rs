//! The functions: CEL's standard ones, and the libraries that Kubernetes adds.
//!
//! Each module declares its overloads in one table, which serves both the checker and the interpreter.

pub(crate) mod authorizer;
mod conversions;
mod declare;
pub(crate) mod format;
pub(crate) mod lists;
pub(crate) mod named_formats;
pub(crate) mod net;
pub(crate) mod operators;
mod optionals;
pub(crate) mod quantity;
pub(crate) mod regex;
mod regex_syntax;
pub(crate) mod semver;
mod strings;
pub(crate) mod time;
pub(crate) mod url;

use std::cmp::Ordering;
use std::sync::LazyLock;

use podgate_kubernetes::Release;

pub(crate) use self::declare::MAX_ARGUMENTS;
pub use self::declare::{Cost, Library, Overload, Run};
use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::types::Type::{self, *};
use crate::value::Value;

/// The type parameters of a signature.
const A: Type = Var(0);
const B: Type = Var(1);

/// The types that `<` and sorting take.
pub(crate) const ORDERED: &[Type] = &[Int, Uint, Double, Bool, Duration, Timestamp, Str, Bytes];

impl Library {
    /// The three comparisons that quantities and versions have.
    fn comparisons(&mut self, of: Type<'static>) {
        fn order<'a>(arguments: &[Value<'a>]) -> Result<'a, Ordering> {
            match arguments[0] {
                Value::Semver(version) => Ok(version.compare(arguments[1].semver()?)),
                other => Ok(other.quantity()?.cmp(arguments[1].quantity()?)),
            }
        }
        self.method("isGreaterThan", &[of, of], Bool, |_, args| {
            Ok(Value::Bool(order(args)?.is_gt()))
        });
        self.method("isLessThan", &[of, of], Bool, |_, args| Ok(Value::Bool(order(args)?.is_lt())));
        self.method("compareTo", &[of, of], Int, |_, args| Ok(Value::Int(order(args)? as i64)));
    }
}

/// Every release's functions. Each overload knows the release that brought it.
pub(crate) static KUBERNETES: LazyLock<Library> = LazyLock::new(|| {
    type Declare = fn(&mut Library);
    let mut library = Library::default();
    let parts: [(u16, Declare); _] = [
        (29, operators::declare),
        (29, conversions::declare),
        (29, optionals::declare),
        (29, lists::declare),
        (29, strings::declare),
        (29, format::declare),
        (29, regex::declare),
        (29, time::declare),
        (29, url::declare),
        (29, quantity::declare),
        (29, authorizer::declare),
        (30, net::declare),
        (31, named_formats::declare),
        (31, authorizer::declare_selectors),
        (33, optionals::declare_lists),
        (33, semver::declare),
        (34, lists::declare_extensions),
        (37, lists::declare_includes),
    ];
    for (minor, declare) in parts {
        library.since = Some(Release::v1(minor));
        declare(&mut library);
    }
    library
});

/// Runs the first of `overloads` that takes the arguments.
pub(crate) fn call<'a>(
    runtime: &Runtime<'a>,
    overloads: &[&Overload],
    arguments: &[Value<'a>],
) -> Result<'a> {
    let takes = |overload: &&&Overload| {
        !overload.guarded
            || arguments.iter().zip(&overload.parameters).all(|(value, wanted)| value.fits(*wanted))
    };
    let Some(overload) = overloads.iter().find(takes) else {
        return Err(no_overload(
            runtime,
            overloads.first().map_or("", |overload| overload.name),
            arguments,
        ));
    };
    // The API server prices an operator by its overload, which `dyn` operands leave open.
    let priced = overload.guarded || overloads.len() == 1;
    runtime.charge(if priced { (overload.cost)(arguments) } else { 1 })?;
    runtime.scan(arguments.iter().map(|argument| argument.extent()).sum())?;
    (overload.run)(runtime, arguments)
}

pub(crate) fn no_overload<'a>(
    runtime: &Runtime<'a>,
    name: &str,
    arguments: &[Value<'a>],
) -> Error<'a> {
    let types: Vec<_> = arguments.iter().map(|argument| argument.type_name()).collect();
    runtime.error(format_args!("no such overload: {name}({})", types.join(", ")))
}

/// The price of reading the first argument once.
fn one_pass(arguments: &[Value<'_>]) -> usize {
    traversal(arguments[0].weight())
}

fn two_passes(arguments: &[Value<'_>]) -> usize {
    traversal(2 * arguments[0].weight())
}

/// The API server's price for reading this many bytes or items.
fn traversal(length: usize) -> usize {
    length.div_ceil(10)
}

/// A length or position as CEL's `int`.
fn count(length: usize) -> Value<'static> {
    Value::Int(length as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_recorded_expressions_call_every_function() {
        let recorded = include_str!("../../tests/cel/expressions.txt");
        // No server that can be run here has `includes`, which has a test of its own.
        let named = (KUBERNETES.functions.keys())
            .filter(|name| name.starts_with(char::is_alphabetic) && **name != "includes");
        let missing: Vec<_> =
            named.filter(|name| !recorded.contains(&format!("{name}("))).collect();
        assert!(missing.is_empty(), "{missing:?}");
    }
}
