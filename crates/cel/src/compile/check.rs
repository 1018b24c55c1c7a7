//! The checker's state, and names and fields.

use cel::IdedExpr;
use cel::common::ast::{Expr, SourceInfo};
use podgate_kubernetes::Release;

use super::unify::Unifier;
use super::{CompileError, Compiler, Declared, Role, declarations, literals};
use crate::program::{Absent, Call, Node, Program, Scalar};
use crate::types::Type;

/// How deep an expression goes, with the variables that it uses. This bounds the interpreter's stack.
const MAX_DEPTH: usize = 300;

pub type Checked<'t> = Result<(Node, Type<'t>), CompileError>;

pub struct Checker<'c, 't> {
    pub compiler: &'c Compiler<'t>,
    pub role: Role,
    pub types: Unifier<'t>,
    /// The loop variables in scope, innermost last.
    pub locals: Vec<(&'c str, Type<'t>)>,
    /// Items of literals that must turn out to have one type: where, the first item's type, and this one's.
    pub alike: Vec<(u64, Type<'t>, Type<'t>)>,
    /// See [`Program::calls`].
    pub calls: Vec<Call>,
    positions: &'c SourceInfo,
    /// See [`Program::reads`].
    reads: u8,
    depth: usize,
    deepest: usize,
}

/// How a field is asked for: `a.b`, `a.?b` or `has(a.b)`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Selection {
    Plain,
    Optional,
    Presence,
}

impl<'c, 't> Checker<'c, 't> {
    pub fn new(compiler: &'c Compiler<'t>, role: Role, positions: &'c SourceInfo) -> Self {
        let types = Unifier::new(compiler.arena);
        Self {
            compiler,
            role,
            types,
            locals: Vec::new(),
            alike: Vec::new(),
            calls: Vec::new(),
            positions,
            reads: 0,
            depth: 0,
            deepest: 0,
        }
    }

    pub fn program(
        mut self,
        source: &str,
        expression: &'c IdedExpr,
    ) -> Result<(Program, Declared<'t>), CompileError> {
        let (root, result) = self.check(expression)?;
        for &(id, first, other) in &self.alike {
            if self.types.settle(first) != self.types.settle(other) {
                return Err(self.mismatch(id, first, other));
            }
        }
        let declared = Declared { result: self.types.settle(result), depth: self.deepest };
        Ok((
            Program { source: source.into(), root, reads: self.reads, calls: self.calls },
            declared,
        ))
    }

    pub fn check(&mut self, expression: &'c IdedExpr) -> Checked<'t> {
        let id = expression.id;
        self.depth += 1;
        self.reach(id, self.depth)?;
        let checked = match &expression.expr {
            Expr::Literal(literal) => Ok(literals::scalar(literal)),
            Expr::Ident(name) => self.name(name).ok_or_else(|| self.undeclared(id, name)),
            Expr::Select(select) => {
                match qualified_name(expression).and_then(|name| self.name(&name)) {
                    Some(checked) => Ok(checked),
                    None => self.select(id, &select.operand, &select.field, Selection::Plain),
                }
            }
            Expr::Call(call) => self.call(id, call),
            Expr::List(list) => self.list(list),
            Expr::Map(map) => self.map(map),
            Expr::Struct(object) => self.object(id, object),
            Expr::Comprehension(_) | Expr::Unspecified => {
                Err(self.error(id, "unsupported expression"))
            }
        };
        self.depth -= 1;
        checked
    }

    pub fn expect(
        &mut self,
        expression: &'c IdedExpr,
        expected: Type<'t>,
    ) -> Result<Node, CompileError> {
        let (node, found) = self.check(expression)?;
        if self.types.unify(found, expected) {
            Ok(node)
        } else {
            Err(self.mismatch(expression.id, expected, found))
        }
    }

    /// Notes that evaluation goes this deep.
    fn reach(&mut self, id: u64, depth: usize) -> Result<(), CompileError> {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_DEPTH {
            return Err(
                self.error(id, format!("expression is nested more than {MAX_DEPTH} levels deep"))
            );
        }
        Ok(())
    }

    fn name(&mut self, name: &str) -> Option<(Node, Type<'t>)> {
        if let Some((distance, (_, local))) =
            self.locals.iter().rev().enumerate().find(|(_, local)| local.0 == name)
        {
            return Some((Node::Local(distance), *local));
        }
        let name = name.trim_start_matches('.');
        // `authorizer.requestResource` goes with `authorizer`.
        let first = name.split('.').next().unwrap_or(name);
        let mut globals = self.compiler.globals.iter().rev();
        if let Some(&(global, declared)) = globals.find(|(global, _)| *global == first) {
            return declared.filter(|_| global == name).map(|of| (Node::Global(global), of));
        }
        if let Some((input, declared)) = declarations::input(name, self.role) {
            self.reads |= input.bit();
            return Some((Node::Input(input), declared));
        }
        declarations::named_type(name).map(|named| (Node::Type(name.into()), Type::Meta(named)))
    }

    pub fn select(
        &mut self,
        id: u64,
        operand: &'c IdedExpr,
        field: &str,
        selection: Selection,
    ) -> Checked<'t> {
        if let Expr::Ident(name) = &operand.expr
            && name == "variables"
            && self.name(name).is_none()
            && !self.compiler.declared.is_empty()
        {
            return self.variable(id, field, selection);
        }
        let (node, container) = self.check(operand)?;
        let (container, optional) = match self.types.resolve(container) {
            Type::Optional(inner) => (*inner, true),
            other => (other, selection == Selection::Optional),
        };
        let result = self.field(id, container, field)?;
        let result = if optional { Type::Optional(self.types.keep(result)) } else { result };
        Ok(match selection {
            Selection::Plain => (Node::Select(node.into(), field.into(), Absent::Error), result),
            Selection::Optional => (Node::Select(node.into(), field.into(), Absent::None), result),
            Selection::Presence => (Node::Has(node.into(), field.into()), Type::Bool),
        })
    }

    pub fn field(
        &mut self,
        id: u64,
        container: Type<'t>,
        field: &str,
    ) -> Result<Type<'t>, CompileError> {
        match container {
            Type::Map(_, value) => Ok(*value),
            Type::Struct(_, fields) => {
                let found = fields.iter().find(|(name, _)| *name == field);
                found.map(|(_, declared)| *declared).ok_or_else(|| self.undefined(id, field))
            }
            Type::Dyn | Type::Open(_) | Type::Var(_) => {
                self.types.unify(Type::Dyn, container);
                Ok(Type::Dyn)
            }
            other => {
                let other = self.types.settle(other);
                Err(self.error(id, format!("type '{other}' does not support field selection")))
            }
        }
    }

    fn variable(&mut self, id: u64, name: &str, selection: Selection) -> Checked<'t> {
        let variables = &self.compiler.variables.0;
        let index = variables
            .iter()
            .rposition(|(other, _)| **other == *name)
            .ok_or_else(|| self.undefined(id, name))?;
        let Declared { result, depth } = self.compiler.declared[index];
        self.reach(id, self.depth + depth)?;
        self.reads |= variables[index].1.reads;
        let node = Node::Variable(index);
        if selection == Selection::Plain {
            return Ok((node, result));
        }
        // A variable is always present, but asking evaluates it, and so raises its error.
        let present = self.overloaded(id, "optional.of", false, vec![(node, result)])?;
        if selection == Selection::Optional {
            return Ok(present);
        }
        let absent = Node::Scalar(Scalar::Null);
        Ok((Node::Equal { wanted: false, operands: [present.0, absent].into() }, Type::Bool))
    }

    pub fn error(&self, id: u64, message: impl Into<String>) -> CompileError {
        let offset = self.positions.offset_for(id).map_or(0, |(start, _)| start as usize);
        CompileError {
            message: message.into(),
            offset: self.positions.source.floor_char_boundary(offset),
        }
    }

    pub fn mismatch(&self, id: u64, expected: Type<'t>, found: Type<'t>) -> CompileError {
        let (expected, found) = (self.types.settle(expected), self.types.settle(found));
        self.error(id, format!("expected type '{expected}' but found '{found}'"))
    }

    pub fn undeclared(&self, id: u64, name: &str) -> CompileError {
        match name {
            "variables" if !self.compiler.declared.is_empty() => {
                self.error(id, "'variables' can be used only as 'variables.<name>'")
            }
            _ => self.error(id, format!("undeclared reference to '{name}' (in container '')")),
        }
    }

    /// Refuses what the compiler's release lacks, and says which one has it.
    pub fn require(&self, id: u64, name: &str, since: Release) -> Result<(), CompileError> {
        let release = self.compiler.release;
        if since <= release {
            return Ok(());
        }
        let CompileError { message, offset } = self.undeclared(id, name);
        let message = format!("{message}: this needs Kubernetes {since}, not {release}");
        Err(CompileError { message, offset })
    }

    fn undefined(&self, id: u64, field: &str) -> CompileError {
        self.error(id, format!("undefined field '{field}'"))
    }
}

/// `a.b.c`, if the expression is only a name and fields.
pub fn qualified_name(expression: &IdedExpr) -> Option<String> {
    match &expression.expr {
        Expr::Ident(name) => Some(name.clone()),
        Expr::Select(select) => Some(qualified_name(&select.operand)? + "." + &select.field),
        _ => None,
    }
}
