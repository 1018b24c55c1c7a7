//! The standard's functions and Kyverno's own. Those that Kyverno's CEL shares are public.

mod arithmetic;
mod collections;
mod encoding;
mod image;
mod random;
mod standard;
mod text;
mod time;
mod versions;
mod x509;

use std::borrow::Cow;
use std::fmt::Display;

use podgate_cel::go_regex;
use podgate_document::{Arena, Value};
use regex::Regex;

pub use self::encoding::{Hash, parse_yaml};
pub use self::image::Image;
pub use self::random::random;
pub use self::time::{to_cron, truncated};
pub use self::x509::decode as decode_x509;
use crate::compile::{self, Node};
use crate::eval::{BYTES_PER_STEP, Search};
use crate::go::{self, Plain};
use crate::{Error, Result, weigh};

/// What compiling a regular expression is charged, beside its length.
const REGEX_STEPS: usize = 2_000;

#[derive(Debug)]
pub(crate) struct Function {
    pub name: &'static str,
    /// For each parameter, the types that it takes.
    parameters: &'static [&'static [Type]],
    /// Whether the last parameter may be repeated.
    is_variadic: bool,
    run: Run,
}

type Run = for<'c, 'a> fn(&Call<'c, 'a>) -> Result<'a>;

#[derive(Clone, Copy, Debug)]
enum Type {
    Any,
    Text,
    Number,
    List,
    Map,
    Texts,
    Numbers,
    Reference,
}

const ANY: &[Type] = &[Type::Any];
const TEXT: &[Type] = &[Type::Text];
const NUMBER: &[Type] = &[Type::Number];
const LIST: &[Type] = &[Type::List];
const MAP: &[Type] = &[Type::Map];
const TEXT_OR_NUMBER: &[Type] = &[Type::Text, Type::Number];

/// One call, whose arguments have the declared types.
struct Call<'c, 'a> {
    search: &'c Search<'c, 'a>,
    written: &'c compile::Call,
    arena: &'a Arena,
    arguments: &'a [Value<'a>],
}

const fn function(
    name: &'static str,
    parameters: &'static [&'static [Type]],
    run: Run,
) -> Function {
    Function { name, parameters, is_variadic: false, run }
}

pub(crate) fn all() -> impl Iterator<Item = &'static Function> {
    [
        standard::FUNCTIONS,
        arithmetic::FUNCTIONS,
        collections::FUNCTIONS,
        encoding::FUNCTIONS,
        text::FUNCTIONS,
        time::FUNCTIONS,
    ]
    .into_iter()
    .flatten()
}

pub(crate) fn call<'a>(
    search: &Search<'_, 'a>,
    written: &compile::Call,
    arguments: &'a [Value<'a>],
) -> Result<'a> {
    let size = |value: &Value<'_>| {
        value.text().len() / BYTES_PER_STEP + value.items().len() + value.entries().len()
    };
    search.environment.spend(arguments.iter().map(size).sum())?;
    let declared = written.function.parameters;
    for (index, (&value, node)) in arguments.iter().zip(&written.arguments).enumerate() {
        let types = declared[index.min(declared.len() - 1)];
        if !types.iter().any(|wanted| wanted.admits(value, node)) {
            let value = Plain(weigh(search.environment, value)?);
            let names: Vec<_> = types.iter().map(|wanted| format!("{:?}", wanted.name())).collect();
            let expected = format!("[]jmespath.JpType{{{}}}", names.join(", "));
            let message = format_args!("Invalid type for: {value}, expected: {expected}");
            return Err(Error::failed(search.arena, message));
        }
    }
    (written.function.run)(&Call { search, written, arena: search.arena, arguments })
}

impl Function {
    pub(crate) fn takes(&self, count: usize) -> bool {
        count == self.parameters.len() || self.is_variadic && count > self.parameters.len()
    }
}

impl Type {
    fn admits(self, value: Value<'_>, node: &Node) -> bool {
        let list_of = |item: Self| {
            Self::List.admits(value, node) && value.items().iter().all(|&v| item.admits(v, node))
        };
        match self {
            Self::Any => true,
            Self::Text => matches!(value, Value::Str(_)),
            Self::Number => go::number(value).is_some(),
            Self::List => matches!(value, Value::List(_)),
            Self::Map => matches!(value, Value::Map(_)),
            Self::Texts => list_of(Self::Text),
            Self::Numbers => list_of(Self::Number),
            Self::Reference => matches!(node, Node::Reference(_)),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Any => "any",
            Self::Text => "string",
            Self::Number => "number",
            Self::List => "array",
            Self::Map => "object",
            Self::Texts => "array[string]",
            Self::Numbers => "array[number]",
            Self::Reference => "expref",
        }
    }
}

impl<'a> Call<'_, 'a> {
    fn text(&self, index: usize) -> &'a str {
        self.arguments[index].text()
    }

    /// A text, or a number written out.
    fn printed(&self, index: usize) -> &'a str {
        let value = self.arguments[index];
        value.as_str().unwrap_or_else(|| self.arena.format(Plain(value)))
    }

    fn number(&self, index: usize) -> f64 {
        go::number(self.arguments[index]).unwrap_or_default()
    }

    fn items(&self, index: usize) -> &'a [Value<'a>] {
        self.arguments[index].items()
    }

    /// The `&expression` argument, applied to each of `items`.
    fn mapped(&self, index: usize, items: &[Value<'a>]) -> Result<'a, &'a [Value<'a>]> {
        let Node::Reference(each) = &self.written.arguments[index] else { return Ok(&[]) };
        self.search.collect(items.iter().map(|&item| self.search.on(each, item)))
    }

    /// The first argument, compiled.
    fn regex(&self) -> Result<'a, Cow<'_, Regex>> {
        let compile = || go_regex(self.text(0)).map_err(|error| error.to_string());
        if let Node::Literal(_) = self.written.arguments[0] {
            let compiled = self.written.regex.get_or_init(compile).as_ref();
            return compiled.map(Cow::Borrowed).map_err(|cause| self.refuse(cause));
        }
        self.search.environment.spend(REGEX_STEPS + 100 * self.text(0).len())?;
        compile().map(Cow::Owned).map_err(|cause| self.refuse(cause))
    }

    fn string(&self, text: impl Display) -> Result<'a> {
        let text = self.arena.format(text);
        self.search.reserve(text.len()).map(|()| text.into())
    }

    /// An error in the words of Kyverno's own functions.
    fn refuse(&self, cause: impl Display) -> Error<'a> {
        let name = self.written.function.name;
        Error::failed(self.arena, format_args!("JMESPath function '{name}': {cause}"))
    }
}
