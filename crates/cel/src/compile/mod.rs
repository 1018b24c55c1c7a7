//! From source text to a [`Program`]: parse, then type-check and lower in one pass.

mod calls;
mod check;
mod declarations;
mod literals;
mod macros;
mod parse;
mod unify;

use bumpalo::Bump;
use podgate_kubernetes::Release;

use crate::library::Library;
use crate::program::{Program, Variables};
use crate::types::Type;
use check::Checker;

/// Compiles the expressions of one policy.
pub struct Compiler<'t> {
    arena: &'t Bump,
    release: Release,
    libraries: Vec<&'static Library>,
    /// The top-level names that the caller has added, and with no type, those that it has hidden.
    globals: Vec<(&'static str, Option<Type<'static>>)>,
    variables: Variables,
    declared: Vec<Declared<'t>>,
}

/// What later expressions need to know of a variable.
#[derive(Clone, Copy)]
struct Declared<'t> {
    result: Type<'t>,
    depth: usize,
}

/// The field of a policy that an expression is for, which settles its type and what it may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A validation or a match condition.
    Condition,
    /// A `messageExpression`, which cannot use `authorizer`.
    Message,
    /// An audit annotation's `valueExpression`.
    Annotation,
    /// A mutation that gives a list of `JSONPatch`es.
    JsonPatch,
    /// A mutation that gives an `Object`.
    ApplyConfiguration,
    /// An expression of any type.
    Variable,
}

impl Role {
    fn mutates(self) -> bool {
        matches!(self, Self::JsonPatch | Self::ApplyConfiguration)
    }
}

/// Why an expression cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct CompileError {
    /// The fault, in the API server's words where it has any.
    pub message: String,
    /// Where the fault is, in bytes from the start of the expression.
    pub offset: usize,
}

impl<'t> Compiler<'t> {
    /// A compiler with an admission policy's variables and the newest release's libraries.
    ///
    /// `params` is declared only for a policy with a `paramKind`. Programs do not borrow from `arena`.
    pub fn new(arena: &'t Bump, has_params: bool) -> Self {
        let compiler = Self {
            arena,
            release: Release::NEWEST,
            libraries: Vec::new(),
            globals: Vec::new(),
            variables: Variables::default(),
            declared: Vec::new(),
        };
        if has_params { compiler } else { compiler.without_global("params") }
    }

    /// Leaves out the functions that this release's API server cannot run.
    #[must_use]
    pub fn for_release(self, release: Release) -> Self {
        Self { release: release.nearest_known(), ..self }
    }

    /// Adds the caller's own functions. Where a signature fits both, Kubernetes' is called.
    #[must_use]
    pub fn with_library(mut self, library: &'static Library) -> Self {
        self.libraries.push(library);
        self
    }

    /// Adds or replaces a top-level variable, whose value [`Host::global`](crate::Host::global) gives.
    #[must_use]
    pub fn with_global(mut self, name: &'static str, of: Type<'static>) -> Self {
        self.globals.push((name, Some(of)));
        self
    }

    /// Hides a top-level variable, such as `authorizer`.
    #[must_use]
    pub fn without_global(mut self, name: &'static str) -> Self {
        self.globals.push((name, None));
        self
    }

    /// Adds `variables.<name>` for the expressions compiled after it.
    pub fn define(&mut self, name: &str, source: &str) -> Result<(), CompileError> {
        let (program, declared) = self.check(source, Role::Variable)?;
        self.declared.push(Declared { result: self.variable_type(declared.result), ..declared });
        self.variables.0.push((name.into(), program));
        Ok(())
    }

    /// Compiles an expression, which must have the type that its role calls for.
    pub fn compile(&self, source: &str, role: Role) -> Result<Program, CompileError> {
        let (program, Declared { result, .. }) = self.check(source, role)?;
        let (fits, wanted) = match role {
            Role::Condition => (result == Type::Bool, "bool"),
            Role::Message => (result == Type::Str, "string"),
            Role::Annotation => {
                (matches!(result, Type::Str | Type::Null), "one of [string null_type]")
            }
            Role::JsonPatch => (result == Type::List(&declarations::JSON_PATCH), "list(JSONPatch)"),
            Role::ApplyConfiguration => (result == Type::Open("Object"), "Object"),
            Role::Variable => (true, "dyn"),
        };
        if !fits {
            return Err(CompileError {
                message: format!("must evaluate to {wanted} but got {result}"),
                offset: 0,
            });
        }
        Ok(program)
    }

    /// The variables that were defined, for running the programs.
    pub fn finish(self) -> Variables {
        self.variables
    }

    fn check(&self, source: &str, role: Role) -> Result<(Program, Declared<'t>), CompileError> {
        let (expression, positions) = parse::parse(source)?;
        Checker::new(self, role, &positions).program(source, &expression)
    }

    /// A variable keeps its type only as far as that is made of scalars, lists and maps.
    fn variable_type(&self, result: Type<'t>) -> Type<'t> {
        let inner = |inner: &Type<'t>| &*self.arena.alloc(self.variable_type(*inner));
        match result {
            Type::List(item) => Type::List(inner(item)),
            Type::Map(key, value) => Type::Map(inner(key), inner(value)),
            Type::Optional(_)
            | Type::Meta(_)
            | Type::Opaque(_)
            | Type::Struct(..)
            | Type::Open(_) => Type::Dyn,
            scalar => scalar,
        }
    }
}
