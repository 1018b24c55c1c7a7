//! Modules as they are written, and their parser.

mod cursor;
mod rules;
mod statements;
mod terms;

pub(crate) use rules::parse;

use crate::error::Place;

/// The two versions of Rego's syntax.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// `if`, `contains`, `in` and `every` are keywords only where a module imports them.
    #[default]
    V0,
    /// They always are, and a rule's body needs `if`.
    V1,
}

pub(crate) struct Module<'s> {
    pub dialect: Dialect,
    pub package: Vec<String>,
    pub imports: Vec<Import>,
    pub rules: Vec<Rule<'s>>,
}

pub(crate) struct Import {
    pub name: String,
    /// Starts with `data` or `input`.
    pub path: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Rule<'s> {
    pub place: Place,
    /// The leading names of the head: `a.b` of `a.b[key]`.
    pub path: Vec<String>,
    /// The rest of the head: `key` of `a.b[key]`.
    pub keys: Vec<Term<'s>>,
    pub parameters: Vec<Term<'s>>,
    /// Whether the value is one member of a set.
    pub contains: bool,
    pub is_default: bool,
    /// The value and its condition, then those of each `else`.
    pub branches: Vec<(Term<'s>, Body<'s>)>,
}

pub(crate) type Body<'s> = Vec<Statement<'s>>;

#[derive(Clone)]
pub(crate) struct Statement<'s> {
    pub place: Place,
    pub literal: Literal<'s>,
    /// Each `with TARGET as VALUE`.
    pub with: Vec<(Term<'s>, Term<'s>)>,
}

#[derive(Clone)]
pub(crate) enum Literal<'s> {
    Test(Term<'s>),
    Unify(Term<'s>, Term<'s>),
    Assign(Term<'s>, Term<'s>),
    Not(Box<Literal<'s>>),
    Declare(Vec<Term<'s>>),
    SomeIn(Iteration<'s>),
    Every(Iteration<'s>, Body<'s>),
}

/// `KEY, VALUE in COLLECTION`.
#[derive(Clone)]
pub(crate) struct Iteration<'s> {
    pub key: Term<'s>,
    pub value: Term<'s>,
    pub collection: Term<'s>,
}

#[derive(Clone)]
pub(crate) enum Term<'s> {
    Scalar(Scalar),
    Var(&'s str),
    /// A term, and the keys that follow it.
    Ref(Box<Term<'s>>, Vec<Term<'s>>),
    Call(Vec<String>, Vec<Term<'s>>),
    /// A call of the builtin behind an operator, which no rule can shadow.
    Operator(&'static str, Vec<Term<'s>>),
    /// An object's keys and values alternate.
    Collection(Shape, Vec<Term<'s>>),
    Comprehension(Shape, Vec<Term<'s>>, Body<'s>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    Null,
    Bool(bool),
    Int(i64),
    Decimal(Box<str>),
    Str(Box<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Array,
    Set,
    Object,
}

impl Term<'_> {
    pub const WILDCARD: Self = Self::Var("_");
    pub const TRUE: Self = Self::Scalar(Scalar::Bool(true));

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Scalar(Scalar::Str(text)) = self { Some(text) } else { None }
    }

    /// The names of `a.b["c"]`, if the term is no more than that.
    pub fn as_path(&self) -> Option<Vec<String>> {
        match self {
            Self::Var(name) => Some(vec![(*name).into()]),
            Self::Ref(root, keys) => {
                let keys = keys.iter().map(|key| key.as_str().map(String::from));
                root.as_path()?.into_iter().map(Some).chain(keys).collect()
            }
            _ => None,
        }
    }
}
