//! The functions: CEL's standard ones, and the libraries that Kubernetes adds.
//!
//! Each module declares its overloads in one table, which serves both the checker and the interpreter.

pub(crate) mod authorizer;
mod conversions;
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

use foldhash::HashMap;

use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::types::Type::{self, *};
use crate::value::Value;

/// The most that any function takes, with its receiver.
pub(crate) const MAX_ARGUMENTS: usize = 4;

/// The type parameters of a signature.
const A: Type = Var(0);
const B: Type = Var(1);

/// The types that `<` and sorting take.
pub(crate) const ORDERED: &[Type] = &[Int, Uint, Double, Bool, Duration, Timestamp, Str, Bytes];

type Run = for<'a> fn(&Runtime<'a>, &[Value<'a>]) -> Result<'a>;
/// The API server's price for a call with these arguments.
type Cost = fn(&[Value<'_>]) -> usize;

#[derive(Debug)]
pub(crate) struct Overload {
    pub name: &'static str,
    /// Whether the first parameter is a receiver.
    pub method: bool,
    pub parameters: Vec<Type<'static>>,
    pub result: Type<'static>,
    /// Whether the arguments are checked against `parameters` before `run` sees them.
    guarded: bool,
    cost: Cost,
    run: Run,
}

impl Overload {
    fn costs(&mut self, cost: Cost) -> &mut Self {
        self.cost = cost;
        self
    }

    /// For a function with one implementation for all types, and its own words for a wrong one.
    fn unguarded(&mut self) -> &mut Self {
        self.guarded = false;
        self
    }
}

#[derive(Default)]
struct Library(HashMap<&'static str, Vec<Overload>>);

type Parameters<'p> = &'p [Type<'static>];

impl Library {
    fn function(
        &mut self,
        name: &'static str,
        parameters: Parameters,
        result: Type<'static>,
        run: Run,
    ) -> &mut Overload {
        let overload = Overload {
            name,
            method: false,
            parameters: parameters.into(),
            result,
            guarded: true,
            cost: |_| 1,
            run,
        };
        self.0.entry(name).or_default().push_mut(overload)
    }

    fn method(
        &mut self,
        name: &'static str,
        parameters: Parameters,
        result: Type<'static>,
        run: Run,
    ) -> &mut Overload {
        let overload = self.function(name, parameters, result, run);
        overload.method = true;
        overload
    }

    /// Declares the types of something that the compiler turns into a node of its own.
    fn intrinsic(
        &mut self,
        name: &'static str,
        parameters: Parameters,
        result: Type<'static>,
    ) -> &mut Overload {
        self.function(name, parameters, result, |_, _| Err(Error::NO_OVERLOAD))
    }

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

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let mut library = Library::default();
    for declare in [
        operators::declare,
        conversions::declare,
        optionals::declare,
        lists::declare,
        strings::declare,
        format::declare,
        regex::declare,
        time::declare,
        url::declare,
        net::declare,
        quantity::declare,
        semver::declare,
        named_formats::declare,
        authorizer::declare,
    ] {
        declare(&mut library);
    }
    library
});

pub(crate) fn overloads(name: &str) -> &'static [Overload] {
    LIBRARY.0.get(name).map_or(&[], Vec::as_slice)
}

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
    fn no_function_takes_more_arguments_than_the_interpreter_passes() {
        assert!(
            LIBRARY.0.values().flatten().all(|overload| overload.parameters.len() <= MAX_ARGUMENTS)
        );
    }

    #[test]
    fn the_recorded_expressions_call_every_function() {
        let recorded = include_str!("../../tests/expressions.txt");
        let named = LIBRARY.0.keys().filter(|name| name.starts_with(char::is_alphabetic));
        let missing: Vec<_> =
            named.filter(|name| !recorded.contains(&format!("{name}("))).collect();
        assert!(missing.is_empty(), "{missing:?}");
    }
}
