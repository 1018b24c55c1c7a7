//! `has` and the macros that bind variables.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, Expr};
use podgate_kubernetes::Release;

use super::CompileError;
use super::check::{Checked, Checker, Selection};
use crate::library::ORDERED;
use crate::program::{Fold, Loop, Node, Scalar};
use crate::types::Type;

impl<'c, 't> Checker<'c, 't> {
    /// Checks the call if it is a macro.
    pub fn expand(&mut self, id: u64, call: &'c CallExpr) -> Option<Checked<'t>> {
        let (name, arguments) = (call.func_name.as_str(), call.args.as_slice());
        let Some(target) = call.target.as_deref() else {
            return (name == "has" && arguments.len() == 1).then(|| self.presence(&arguments[0]));
        };
        let (fold, variables, filter, body) = match (name, arguments) {
            ("bind", [variable, value, body]) if self.is_bind(target) => {
                return Some(self.bind(variable, value, body));
            }
            ("optMap" | "optFlatMap", [variable, body]) => {
                return Some(self.optional_map(id, name == "optMap", target, variable, body));
            }
            ("all", [_, body] | [_, _, body]) => (Fold::All, arguments.len() - 1, None, Some(body)),
            ("exists", [_, body] | [_, _, body]) => {
                (Fold::Exists, arguments.len() - 1, None, Some(body))
            }
            ("exists_one", [_, test]) => (Fold::ExistsOne, 1, Some(test), None),
            ("exists_one" | "existsOne", [_, _, test]) => (Fold::ExistsOne, 2, Some(test), None),
            ("filter", [_, test]) => (Fold::List, 1, Some(test), None),
            ("map", [_, body]) => (Fold::List, 1, None, Some(body)),
            ("map", [_, test, body]) => (Fold::List, 1, Some(test), Some(body)),
            ("sortBy", [_, body]) => (Fold::SortBy, 1, None, Some(body)),
            (_, [_, _, test @ .., body]) if test.len() <= 1 => {
                let fold = match name {
                    "transformList" => Fold::List,
                    "transformMap" => Fold::Map,
                    "transformMapEntry" => Fold::MapEntries,
                    _ => return None,
                };
                (fold, 2, test.first(), Some(body))
            }
            _ => return None,
        };
        let since = match fold {
            Fold::SortBy => Release::v1(34),
            _ if variables == 2 => Release::v1(32),
            _ => Release::OLDEST,
        };
        Some(self.require(id, name, since).and_then(|()| {
            self.comprehension(id, fold, target, &arguments[..variables], filter, body)
        }))
    }

    fn is_bind(&self, target: &IdedExpr) -> bool {
        matches!(&target.expr, Expr::Ident(name) if name == "cel")
            && self.compiler.libraries.iter().any(|library| library.has_bind)
    }

    fn bind(&mut self, name: &'c IdedExpr, value: &'c IdedExpr, body: &'c IdedExpr) -> Checked<'t> {
        let (value, bound) = self.check(value)?;
        self.declare(name, bound, self.locals.len())?;
        let (body, result) = self.check(body)?;
        self.locals.pop();
        Ok((Node::Bind([value, body].into()), result))
    }

    fn presence(&mut self, argument: &'c IdedExpr) -> Checked<'t> {
        match &argument.expr {
            Expr::Select(select) => {
                self.select(argument.id, &select.operand, &select.field, Selection::Presence)
            }
            _ => Err(self.error(argument.id, "invalid argument to has() macro")),
        }
    }

    fn comprehension(
        &mut self,
        id: u64,
        fold: Fold,
        target: &'c IdedExpr,
        variables: &'c [IdedExpr],
        filter: Option<&'c IdedExpr>,
        body: Option<&'c IdedExpr>,
    ) -> Checked<'t> {
        let two_variables = variables.len() == 2;
        let (range, range_type) = self.check(target)?;
        let (key, value) = self.bound_types(target.id, range_type, two_variables)?;
        let outer = self.locals.len();
        let types: &[_] = if two_variables { &[key, value] } else { &[value] };
        for (variable, &bound) in variables.iter().zip(types) {
            self.declare(variable, bound, outer)?;
        }
        let filter = filter.map(|filter| self.expect(filter, Type::Bool)).transpose()?;
        let (body, item) = match (fold, body) {
            (Fold::All | Fold::Exists, Some(body)) => (self.expect(body, Type::Bool)?, Type::Bool),
            (_, Some(body)) => self.check(body)?,
            (Fold::List, None) => (Node::Local(0), value),
            (_, None) => (Node::Scalar(Scalar::Null), Type::Null),
        };
        self.locals.truncate(outer);

        let item = self.types.resolve(item);
        let result = match fold {
            Fold::All | Fold::Exists | Fold::ExistsOne => Type::Bool,
            Fold::List => Type::List(self.types.keep(item)),
            Fold::Map => Type::Map(self.types.keep(key), self.types.keep(item)),
            Fold::MapEntries if item.is_unknown() => Type::Map(&Type::Dyn, &Type::Dyn),
            Fold::MapEntries if matches!(item, Type::Map(..)) => item,
            Fold::MapEntries => {
                return Err(self.mismatch(id, Type::Map(&Type::Dyn, &Type::Dyn), item));
            }
            Fold::SortBy if item.is_unknown() || ORDERED.contains(&item) => {
                Type::List(self.types.keep(value))
            }
            Fold::SortBy => {
                return Err(self.error(id, format!("cannot sort by keys of type '{item}'")));
            }
        };
        Ok((Node::Loop(Loop { fold, range, two_variables, filter, body }.into()), result))
    }

    /// The types of the index or key, and of the loop's last variable.
    fn bound_types(
        &mut self,
        id: u64,
        range: Type<'t>,
        two: bool,
    ) -> Result<(Type<'t>, Type<'t>), CompileError> {
        match self.types.resolve(range) {
            Type::List(item) => Ok((Type::Int, *item)),
            Type::Map(key, value) => Ok((*key, if two { *value } else { *key })),
            unknown if unknown.is_unknown() && self.types.unify(Type::Dyn, unknown) => {
                Ok((Type::Dyn, Type::Dyn))
            }
            other => {
                let complaint =
                    "cannot be range of a comprehension (must be list, map, or dynamic)";
                Err(self.error(
                    id,
                    format!("expression of type '{}' {complaint}", self.types.settle(other)),
                ))
            }
        }
    }

    fn optional_map(
        &mut self,
        id: u64,
        wrap: bool,
        target: &'c IdedExpr,
        variable: &'c IdedExpr,
        body: &'c IdedExpr,
    ) -> Checked<'t> {
        let (optional, found) = self.check(target)?;
        // The macro expands to these two calls, and a wrong target gets the first one's error.
        self.resolve(id, "hasValue", true, &[found])?;
        let (_, inner) = self.resolve(id, "value", true, &[found])?;
        self.declare(variable, inner, self.locals.len())?;
        let (node, result) = self.check(body)?;
        self.locals.pop();
        let result = if wrap { Type::Optional(self.types.keep(result)) } else { result };
        if !self.types.unify(result, Type::Optional(&Type::Dyn)) {
            return Err(self.mismatch(body.id, Type::Optional(&Type::Dyn), result));
        }
        Ok((Node::OptionalMap { wrap, operands: [optional, node].into() }, result))
    }

    /// Brings a variable into scope. The locals from `siblings` on belong to the same macro.
    fn declare(
        &mut self,
        variable: &'c IdedExpr,
        bound: Type<'t>,
        siblings: usize,
    ) -> Result<(), CompileError> {
        let Expr::Ident(name) = &variable.expr else {
            return Err(self.error(variable.id, "argument must be a simple name"));
        };
        if self.locals[siblings..].iter().any(|(sibling, _)| sibling == name) {
            return Err(self.error(variable.id, format!("duplicate variable name: {name}")));
        }
        self.locals.push((name, bound));
        Ok(())
    }
}
