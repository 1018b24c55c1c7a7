//! Functions and operators.

use cel::common::ast::{CallExpr, Expr, LiteralValue, operators};

use super::CompileError;
use super::check::{Checked, Checker, Selection, qualified_name};
use crate::library::regex::{Pattern, Search};
use crate::library::{self, Overload, format};
use crate::program::{Absent, Call, Node};
use crate::runtime::{MAX_STEPS, Runtime};
use crate::types::Type;

impl<'c, 't> Checker<'c, 't> {
    pub fn call(&mut self, id: u64, call: &'c CallExpr) -> Checked<'t> {
        if let Some(expanded) = self.expand(id, call) {
            return expanded;
        }
        match (call.func_name.as_str(), call.args.as_slice()) {
            (operators::LOGICAL_AND, _) => self.junction(false, call),
            (operators::LOGICAL_OR, _) => self.junction(true, call),
            (operators::OPT_SELECT, [operand, field]) => match &field.expr {
                Expr::Literal(LiteralValue::String(name)) => {
                    self.select(id, operand, name.inner(), Selection::Optional)
                }
                _ => Err(self.error(id, "unsupported optional field selection")),
            },
            _ => self.function(id, call),
        }
    }

    fn junction(&mut self, decisive: bool, call: &'c CallExpr) -> Checked<'t> {
        let mut terms = Vec::new();
        for argument in &call.args {
            match self.expect(argument, Type::Bool)? {
                Node::Junction { decisive: inner, terms: nested } if inner == decisive => {
                    terms.extend(nested)
                }
                term => terms.push(term),
            }
        }
        Ok((Node::Junction { decisive, terms }, Type::Bool))
    }

    fn function(&mut self, id: u64, call: &'c CallExpr) -> Checked<'t> {
        // `sets.contains(a, b)` is parsed as a method of `sets`.
        let prefix = call.target.as_deref().and_then(qualified_name);
        let qualified = prefix.map(|prefix| prefix + "." + &call.func_name);
        let (name, receiver) = match &qualified {
            Some(name) if !self.overloads(name).is_empty() => (name.as_str(), None),
            _ => (call.func_name.trim_start_matches('.'), call.target.as_deref()),
        };
        let earlier_literals = self.alike.len();
        let mut arguments =
            Vec::from_iter(receiver.map(|receiver| self.check(receiver)).transpose()?);
        match self.overloads(name).iter().map(|overload| overload.since).min() {
            None => return Err(self.undeclared(id, name)),
            Some(Some(since)) => self.require(id, name, since)?,
            Some(None) => {}
        }
        for argument in &call.args {
            arguments.push(self.check(argument)?);
        }
        // A template's arguments may be of mixed types.
        if name == "format" {
            self.alike.truncate(earlier_literals);
        }
        self.overloaded(id, name, receiver.is_some(), arguments)
    }

    fn overloads(&self, name: &str) -> Vec<&'static Overload> {
        let is_hidden = name.starts_with("jsonpatch.") && !self.role.mutates();
        let built_in = (!is_hidden).then(|| &*library::KUBERNETES);
        let libraries = built_in.into_iter().chain(self.compiler.libraries.iter().copied());
        libraries.flat_map(|library| library.overloads(name)).collect()
    }

    /// A call of a library function, on arguments that have been checked.
    pub fn overloaded(
        &mut self,
        id: u64,
        name: &str,
        method: bool,
        arguments: Vec<(Node, Type<'t>)>,
    ) -> Checked<'t> {
        let (nodes, types): (Vec<_>, Vec<_>) = arguments.into_iter().unzip();
        let (overloads, result) = self.resolve(id, name, method, &types)?;
        if let Some(added) = overloads.iter().find(|overload| overload.since.is_none()) {
            let text = |node: &Node| Some(node.constant()?.str().ok()?.into());
            self.calls.push(Call { name: added.name, constants: nodes.iter().map(text).collect() });
        }
        // The API server vets these literals on their own, with a shorter message.
        let vetted = matches!(name, "matches" | "duration" | "timestamp")
            && types.last() != Some(&Type::Dyn);
        let node = lower(name, overloads, nodes).map_err(|why| {
            self.error(id, if vetted { format!("invalid {name} argument: {why}") } else { why })
        })?;
        Ok((node, result))
    }

    /// The overloads that fit the arguments, and their result type.
    pub fn resolve(
        &mut self,
        id: u64,
        name: &str,
        method: bool,
        arguments: &[Type<'t>],
    ) -> Result<(Vec<&'static Overload>, Type<'t>), CompileError> {
        let (mut fitting, mut result) = (Vec::new(), None);
        let release = Some(self.compiler.release);
        let is_open = |overload: &&Overload| overload.method == method && overload.since <= release;
        for overload in self.overloads(name).into_iter().filter(is_open) {
            if let Some(found) = self.types.apply(&overload.parameters, overload.result, arguments)
            {
                fitting.push(overload);
                let agrees = result.is_none_or(|earlier| earlier == found);
                result = Some(if agrees { found } else { Type::Dyn });
            }
        }
        result.map(|result| (fitting, result)).ok_or_else(|| {
            let mut names: Vec<_> =
                arguments.iter().map(|found| self.types.settle(*found).to_string()).collect();
            let receiver = if method { names.remove(0) + "." } else { String::new() };
            let signature = format!("{receiver}({})", names.join(", "));
            self.error(
                id,
                format!("found no matching overload for '{name}' applied to '{signature}'"),
            )
        })
    }
}

/// Picks the node for a call, and finds the faults that its constant arguments make certain.
fn lower(
    name: &str,
    overloads: Vec<&'static Overload>,
    mut nodes: Vec<Node>,
) -> Result<Node, String> {
    fn operands<const N: usize>(nodes: Vec<Node>) -> Result<Box<[Node; N]>, String> {
        nodes.try_into().map_err(|_| "wrong number of arguments".into())
    }
    Ok(match (name, nodes.as_slice()) {
        _ if overloads.iter().any(|overload| overload.since.is_none()) => {
            Node::Call(overloads.into(), nodes.into())
        }
        (operators::CONDITIONAL, _) => Node::Conditional(operands(nodes)?),
        (operators::EQUALS, _) => Node::Equal { wanted: true, operands: operands(nodes)? },
        (operators::NOT_EQUALS, _) => Node::Equal { wanted: false, operands: operands(nodes)? },
        (operators::INDEX, _) => Node::Index(operands(nodes)?, Absent::Error),
        (operators::OPT_INDEX, _) => Node::Index(operands(nodes)?, Absent::None),
        (operators::LOGICAL_NOT, [_]) => Node::Not(nodes.remove(0).into()),
        ("or" | "orValue", _) => Node::Or { unwrap: name == "orValue", operands: operands(nodes)? },
        (_, [_, Node::Str(source), ..]) if let Some(search) = Search::named(name) => {
            let pattern = Pattern::constant(source)?;
            nodes.remove(1);
            Node::Search(search, pattern.into(), nodes.into())
        }
        _ => {
            try_constants(name, &overloads, &nodes)?;
            Node::Call(overloads.into(), nodes.into())
        }
    })
}

/// Runs a conversion of a constant, or a constant template, for its error.
fn try_constants(name: &str, overloads: &[&Overload], nodes: &[Node]) -> Result<(), String> {
    let arena = bumpalo::Bump::new();
    let runtime = Runtime::new(&arena, MAX_STEPS);
    let outcome = match (name, nodes) {
        (
            "bool" | "bytes" | "double" | "duration" | "int" | "string" | "timestamp" | "uint",
            [argument],
        ) => {
            let constant = match argument {
                Node::Call(called, inner) if called[0].name == "dyn" => inner[0].constant(),
                other => other.constant(),
            };
            constant.map_or(Ok(()), |value| library::call(&runtime, overloads, &[value]).map(drop))
        }
        ("format", [Node::Str(template), Node::List(items)]) => {
            format::verify(&runtime, template, items.iter().map(|item| item.value.constant()))
        }
        _ => Ok(()),
    };
    outcome.map_err(|error| error.to_string())
}
