//! The built-in functions. As in Gatekeeper, one that cannot use its arguments is undefined.

mod collections;
mod encoding;
mod net;
mod numbers;
mod objects;
mod patterns;
mod sprintf;
mod strings;
mod time;
mod units;

use std::fmt;

use podgate_document::nearest;

use crate::error::{Result, require};
use crate::runtime::Runtime;
use crate::value::{Types, Value};

pub(crate) const MAX_ARGUMENTS: usize = 4;

const ANY: Types = Types::ANY;
const ARRAY: Types = Types::ARRAY;
const ARRAY_OR_SET: Types = Types::ARRAY_OR_SET;
const BOOLEAN: Types = Types::BOOLEAN;
const COLLECTION: Types = Types::COLLECTION;
const NUMBER: Types = Types::NUMBER;
const OBJECT: Types = Types::OBJECT;
const SET: Types = Types::SET;
const STRING: Types = Types::STRING;

const TABLES: [&[Builtin]; 9] = [
    numbers::BUILTINS,
    collections::BUILTINS,
    objects::BUILTINS,
    strings::BUILTINS,
    patterns::BUILTINS,
    encoding::BUILTINS,
    units::BUILTINS,
    net::BUILTINS,
    time::BUILTINS,
];

/// The arguments of a call, filled up with nulls.
type Arguments<'a> = [Value<'a>; MAX_ARGUMENTS];
type Run = for<'a> fn(&Runtime<'a>, &Arguments<'a>) -> Result<Value<'a>>;

pub(crate) struct Builtin {
    pub name: &'static str,
    pub parameters: &'static [Types],
    pub result: Types,
    pub is_v0_only: bool,
    run: Run,
}

const fn builtin(
    name: &'static str,
    parameters: &'static [Types],
    result: Types,
    run: Run,
) -> Builtin {
    Builtin { name, parameters, result, is_v0_only: false, run }
}

impl Builtin {
    const fn v0_only(self) -> Self {
        Self { is_v0_only: true, ..self }
    }

    /// Checks the arguments' types, pays for reading their text, and runs the function.
    #[inline]
    pub fn call<'a>(&self, runtime: &Runtime<'a>, arguments: &Arguments<'a>) -> Result<Value<'a>> {
        let mut bytes = 0;
        for (argument, &types) in arguments.iter().zip(self.parameters) {
            require(argument.is(types))?;
            bytes += argument.as_str().map_or(0, str::len);
        }
        runtime.scan(bytes)?;
        (self.run)(runtime, arguments)
    }
}

impl fmt::Debug for Builtin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

pub(crate) fn all() -> impl Iterator<Item = &'static Builtin> + Clone {
    TABLES.into_iter().flatten()
}

pub(crate) fn find(name: &str) -> Option<&'static Builtin> {
    all().find(|builtin| builtin.name == name)
}

pub(crate) fn why_missing(name: &str) -> String {
    if matches!(name, "http.send" | "external_data" | "net.lookup_ip_addr") {
        return format!("{name} is not supported: a policy cannot reach the network");
    }
    let names = all().map(|builtin| builtin.name);
    let hint = nearest(name, names).map(|near| format!("; did you mean {near}?"));
    format!("the function {name} is undefined or not supported{}", hint.unwrap_or_default())
}

/// The strings of an array or a set, or one string alone.
fn strings_of<'a>(runtime: &Runtime<'a>, value: Value<'a>) -> Result<Vec<&'a str>> {
    runtime.step(value.len())?;
    match value {
        Value::Str(text) => Ok(vec![text]),
        _ => require(value.is(ARRAY_OR_SET)).and_then(|()| value.items().map(Value::str).collect()),
    }
}
