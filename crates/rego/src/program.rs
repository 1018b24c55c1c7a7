//! A compiled program: rules whose bodies are steps over numbered variables.

use crate::builtins::Builtin;
use crate::syntax::{Scalar, Shape};

/// The number of a variable in its clause. A function's arguments come first.
pub(crate) type Slot = usize;
/// An index into [`Program::rules`].
pub(crate) type RuleId = usize;

/// Compiled modules, ready to be evaluated from any thread.
#[derive(Debug)]
pub struct Program {
    pub(crate) rules: Vec<Rule>,
    pub(crate) entry: RuleId,
    /// How many [`Expr::Constant`]s there are.
    pub(crate) constants: usize,
    pub(crate) libraries: Vec<Vec<String>>,
    pub(crate) data_paths: Vec<Vec<Option<Box<str>>>>,
}

impl Program {
    /// The package of each module but the first.
    pub fn library_packages(&self) -> &[Vec<String>] {
        &self.libraries
    }

    /// The paths below `data` that the program asks its [`Data`](crate::Data) for. `None` is a key
    /// that is not a constant string.
    pub fn data_paths(&self) -> &[Vec<Option<Box<str>>>] {
        &self.data_paths
    }
}

/// Everything that is defined at one path below `data`. A package is an object of its rules.
#[derive(Debug, Default)]
pub(crate) struct Rule {
    pub kind: RuleKind,
    /// Each definition is a clause followed by those of its `else`s.
    pub definitions: Vec<Vec<Clause>>,
    pub default: Option<Clause>,
    /// Whether all clauses give the same constant, so that the first to succeed decides.
    pub has_one_value: bool,
    pub children: Vec<(Box<str>, RuleId)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum RuleKind {
    #[default]
    Object,
    Set,
    Complete,
    Function {
        arity: usize,
    },
}

#[derive(Debug)]
pub(crate) struct Clause {
    pub slots: usize,
    pub steps: Vec<Step>,
    /// Where in the rule's object the value goes.
    pub keys: Vec<Expr>,
    pub value: Expr,
    /// Whether the value joins a set there.
    pub contains: bool,
}

/// A step fails, succeeds, or succeeds several times. It fails if an expression is undefined.
#[derive(Debug)]
pub(crate) enum Step {
    Let(Slot, Expr),
    /// Fails on `false`.
    Test(Expr),
    Equal(Expr, Expr),
    /// The variable holds an array or an object of this size.
    HasShape(Slot, Shape, usize),
    Not(Vec<Step>),
    Each(Loop),
    Every(Loop, Vec<Step>),
    /// Binds each `[path, value]` inside a value.
    Walk(Expr, Slot),
    With(Vec<(Target, Expr)>, Vec<Step>),
}

#[derive(Debug)]
pub(crate) struct Loop {
    pub collection: Expr,
    pub key: Slot,
    pub value: Slot,
}

/// What a `with` replaces.
#[derive(Clone, Debug)]
pub(crate) enum Target {
    Input(Vec<String>),
    Data(Vec<String>),
    Rule(RuleId),
}

/// An expression has one value, or is undefined.
#[derive(Debug)]
pub(crate) enum Expr {
    Scalar(Scalar),
    Var(Slot),
    Input,
    /// `data` outside the rules, with at least what lies along these keys. `None` is any key.
    Data(Vec<Option<Expr>>),
    Rule(RuleId),
    /// A value inside another.
    Get(Box<Expr>, Vec<Expr>),
    Builtin(&'static Builtin, Vec<Expr>),
    Function(RuleId, Vec<Expr>),
    /// An object's keys and values alternate.
    Collection(Shape, Vec<Expr>),
    Comprehension(Shape, Vec<Expr>, Vec<Step>),
    /// A collection of constants, which is built once in an evaluation and kept under this number.
    Constant(usize, Box<Expr>),
}
