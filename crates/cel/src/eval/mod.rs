//! The interpreter.

mod access;
mod blame;
mod literals;
mod loops;

use std::cell::Cell;

use bumpalo::Bump;
use podgate_document::Value as Document;

use crate::error::{Error, Limit, Result};
use crate::library::authorizer::{Authorizer, Check};
use crate::library::{self, Overload, operators};
use crate::program::{Input, Node, Program, Variables};
use crate::runtime::{Host, MAX_STEPS, Runtime};
use crate::value::Value;

/// What a policy's expressions can read.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    /// `object`.
    pub object: Document<'a>,
    /// `oldObject`.
    pub old_object: Document<'a>,
    /// `request`.
    pub request: Document<'a>,
    /// `params`.
    pub params: Document<'a>,
    /// `namespaceObject`.
    pub namespace: Document<'a>,
    /// Who answers `authorizer`.
    pub authorizer: Option<&'a dyn Authorizer>,
    /// Lowers the step limit, for a caller that must not be kept long.
    pub max_steps: u64,
}

impl Default for Inputs<'_> {
    fn default() -> Self {
        let null = Document::Null;
        Self {
            object: null,
            old_object: null,
            request: null,
            params: null,
            namespace: null,
            authorizer: None,
            max_steps: MAX_STEPS,
        }
    }
}

/// One policy's run over one set of inputs. Its programs share the values of the variables, and the
/// limits on steps and memory.
pub struct Evaluation<'a> {
    runtime: Runtime<'a>,
    inputs: Inputs<'a>,
    variables: &'a Variables,
    /// The variables' values, each from the first time that it is read.
    values: &'a [Cell<Option<Result<'a>>>],
}

/// The loop variables in scope, innermost first.
type Scope<'s, 'a> = Option<&'s Local<'s, 'a>>;

struct Local<'s, 'a> {
    /// An error is raised only where the local is read, as `cel.bind` is lazy.
    value: Result<'a>,
    outer: Scope<'s, 'a>,
}

impl<'a> Evaluation<'a> {
    /// `variables` must come from the compiler that made the programs to be run.
    pub fn new(arena: &'a Bump, variables: &'a Variables, inputs: Inputs<'a>) -> Self {
        let values = arena.alloc_slice_fill_default(variables.0.len());
        Self { runtime: Runtime::new(arena, inputs.max_steps), inputs, variables, values }
    }

    /// Names who gives the values of added variables, and answers added functions.
    #[must_use]
    pub fn with_host(mut self, host: &'a dyn Host) -> Self {
        self.runtime.host = Some(host);
        self
    }

    /// Evaluates one expression.
    pub fn run(&self, program: &'a Program) -> Result<'a> {
        self.runtime.expression(|| self.eval(&program.root, None))
    }

    /// The cost so far, in the API server's units.
    pub fn cost(&self) -> u64 {
        self.runtime.total_cost()
    }

    /// The steps taken so far.
    pub fn steps(&self) -> u64 {
        self.runtime.total_steps()
    }

    /// Counts a copy of `value`, without its parts, against the limits. A value can share its parts,
    /// so whoever copies a result needs this to be sure of finishing.
    pub fn meter(&self, value: Value<'a>) -> Result<'a, ()> {
        self.runtime.reserve(size_of::<Value>() + value.weight())
    }

    fn eval(&self, node: &'a Node, scope: Scope<'_, 'a>) -> Result<'a> {
        self.runtime.step(1)?;
        match node {
            Node::Scalar(scalar) => Ok((*scalar).into()),
            Node::Str(text) => Ok(Value::Str(text)),
            Node::Bytes(bytes) => Ok(Value::Bytes(bytes)),
            Node::Type(name) => Ok(Value::Type(name)),
            Node::Input(input) => self.input(*input),
            Node::Global(name) => self.runtime.global(name),
            Node::Variable(index) => self.variable(*index),
            Node::Local(distance) => self.local(*distance, scope),
            Node::Select(operand, field, absent) => self.select(operand, field, *absent, scope),
            Node::Has(operand, field) => self.has(operand, field, scope),
            Node::Index(operands, absent) => self.index(operands, *absent, scope),
            Node::Junction { decisive, terms } => self.junction(*decisive, terms, scope),
            Node::Not(operand) => self.not(operand, scope),
            Node::Equal { wanted, operands } => self.equal(*wanted, operands, scope),
            Node::Conditional(operands) => self.conditional(operands, scope),
            Node::Or { unwrap, operands } => self.or(*unwrap, operands, scope),
            Node::Call(overloads, arguments) => self.call(overloads, arguments, scope),
            Node::Search(search, pattern, arguments) => {
                self.with_arguments(arguments, scope, |arguments| {
                    pattern.search(&self.runtime, *search, arguments[0], arguments.get(1).copied())
                })
            }
            Node::List(items) => self.list(node, items, scope),
            Node::Map(entries) => self.map(node, entries, scope),
            Node::Object(type_name, fields) => self.object(type_name, fields, scope),
            Node::Loop(comprehension) => self.fold(comprehension, scope),
            Node::Bind(operands) => self.bind(operands, scope),
            Node::OptionalMap { wrap, operands } => self.optional_map(*wrap, operands, scope),
        }
    }

    fn input(&self, input: Input) -> Result<'a> {
        self.runtime.charge(1)?;
        let authorizer =
            || self.inputs.authorizer.ok_or(Error::Failed("no such attribute(s): authorizer"));
        Ok(match input {
            Input::Object => self.inputs.object.into(),
            Input::OldObject => self.inputs.old_object.into(),
            Input::Request => self.inputs.request.into(),
            Input::Params => self.inputs.params.into(),
            Input::Namespace => self.inputs.namespace.into(),
            Input::Authorizer => Value::Check(self.runtime.keep(Check::new(authorizer()?))?),
            Input::RequestResource => {
                Value::Check(self.runtime.keep(Check::request_resource(authorizer()?))?)
            }
        })
    }

    fn variable(&self, index: usize) -> Result<'a> {
        self.runtime.charge(2)?;
        if let Some(known) = self.values[index].get() {
            return known;
        }
        let (name, program) = &self.variables.0[index];
        let result = self.run(program).map_err(|error| match error {
            // The cost limit is the variable's own, so its reader can go on.
            Error::NoSuchKey(_) | Error::Failed(_) | Error::Exceeded(Limit::Cost) => {
                let message =
                    format_args!("composited variable \"{name}\" fails to evaluate: {error}");
                self.runtime.error(message)
            }
            fatal => fatal,
        });
        self.values[index].set(Some(result));
        result
    }

    fn local(&self, distance: usize, scope: Scope<'_, 'a>) -> Result<'a> {
        self.runtime.charge(1)?;
        let local = std::iter::successors(scope, |local| local.outer).nth(distance);
        local.map_or(Err(Error::Failed("no such attribute")), |local| local.value)
    }

    fn bind(&self, [value, body]: &'a [Node; 2], scope: Scope<'_, 'a>) -> Result<'a> {
        match self.eval(value, scope) {
            Err(error) if error.is_fatal() => Err(error),
            value => self.eval(body, Some(&Local { value, outer: scope })),
        }
    }

    fn test(&self, node: &'a Node, scope: Scope<'_, 'a>) -> Result<'a, bool> {
        self.eval(node, scope)?.bool()
    }

    fn junction(&self, decisive: bool, terms: &'a [Node], scope: Scope<'_, 'a>) -> Result<'a> {
        decide(decisive, terms.iter().map(|term| self.test(term, scope)))
    }

    fn not(&self, operand: &'a Node, scope: Scope<'_, 'a>) -> Result<'a> {
        let value = self.test(operand, scope)?;
        self.runtime.charge(1)?;
        Ok(Value::Bool(!value))
    }

    fn equal(&self, wanted: bool, [a, b]: &'a [Node; 2], scope: Scope<'_, 'a>) -> Result<'a> {
        operators::equality(&self.runtime, wanted, self.eval(a, scope)?, self.eval(b, scope)?)
    }

    fn conditional(
        &self,
        [condition, then, otherwise]: &'a [Node; 3],
        scope: Scope<'_, 'a>,
    ) -> Result<'a> {
        self.eval(if self.test(condition, scope)? { then } else { otherwise }, scope)
    }

    fn or(
        &self,
        unwrap: bool,
        [optional, fallback]: &'a [Node; 2],
        scope: Scope<'_, 'a>,
    ) -> Result<'a> {
        match self.eval(optional, scope)? {
            Value::Optional(None) => self.eval(fallback, scope),
            Value::Optional(Some(value)) if unwrap => Ok(*value),
            other => Ok(other),
        }
    }

    fn optional_map(
        &self,
        wrap: bool,
        [optional, body]: &'a [Node; 2],
        scope: Scope<'_, 'a>,
    ) -> Result<'a> {
        let value = match self.eval(optional, scope)? {
            Value::Optional(Some(value)) => *value,
            Value::Optional(None) => return Ok(Value::NONE),
            other => return Err(library::no_overload(&self.runtime, "hasValue", &[other])),
        };
        let result = self.eval(body, Some(&Local { value: Ok(value), outer: scope }))?;
        if wrap { self.runtime.optional(Some(result)) } else { Ok(result) }
    }

    fn call(
        &self,
        overloads: &[&Overload],
        arguments: &'a [Node],
        scope: Scope<'_, 'a>,
    ) -> Result<'a> {
        self.with_arguments(arguments, scope, |arguments| {
            library::call(&self.runtime, overloads, arguments)
        })
    }

    fn with_arguments(
        &self,
        arguments: &'a [Node],
        scope: Scope<'_, 'a>,
        call: impl FnOnce(&[Value<'a>]) -> Result<'a>,
    ) -> Result<'a> {
        let mut values = [Value::Null; library::MAX_ARGUMENTS];
        for (value, argument) in values.iter_mut().zip(arguments) {
            *value = self.eval(argument, scope)?;
        }
        call(&values[..arguments.len()])
    }
}

/// CEL's logic: one decisive term settles the matter, even after an error. Otherwise the first error stands.
fn decide<'a>(decisive: bool, terms: impl Iterator<Item = Result<'a, bool>>) -> Result<'a> {
    let mut outcome = Ok(Value::Bool(!decisive));
    for term in terms {
        match term {
            Ok(value) if value == decisive => return Ok(Value::Bool(decisive)),
            Err(error) if error.is_fatal() => return Err(error),
            Err(error) if outcome.is_ok() => outcome = Err(error),
            _ => {}
        }
    }
    outcome
}
