//! Flattens statements into goals.
//!
//! As in OPA, a call inside a term becomes a goal of its own, ahead of its statement. That holds
//! under `not` too, which is why `not count(input.missing) == 0` fails.

use super::Compiled;
use super::goal::{Callee, Closure, Goal, GoalKind, Item, Resolved, Root};
use super::names::Scope;
use super::tree::Tree;
use crate::builtins;
use crate::error::Place;
use crate::program::Slot;
use crate::syntax::{Body, Iteration, Literal, Module, Rule, Scalar, Shape, Statement, Term};

/// Putting goals in order takes quadratic time at worst.
const MAX_GOALS: usize = 2000;

pub(super) struct Resolver<'r, 's> {
    pub tree: &'r Tree,
    pub module: &'r Module<'s>,
    pub place: Place,
    /// The name of each variable.
    pub names: Vec<&'s str>,
    /// The bodies around the current statement, innermost last.
    pub scopes: Vec<Scope<'s>>,
    /// Variables that nothing declares. Within a clause, one name is one variable.
    pub implicit: Vec<Slot>,
    /// Each use of a variable so far.
    pub uses: Vec<Slot>,
    goals: Vec<Goal>,
}

impl<'r, 's> Resolver<'r, 's> {
    pub fn new(tree: &'r Tree, module: &'r Module<'s>, place: Place) -> Self {
        let (names, implicit, uses, goals) = Default::default();
        Self { tree, module, place, names, scopes: vec![Scope::default()], implicit, uses, goals }
    }

    pub fn clause(
        mut self,
        rule: &Rule<'s>,
        value: &Term<'s>,
        body: &Body<'s>,
    ) -> Compiled<Resolved<'s>> {
        let arity = rule.parameters.len();
        self.names.resize(arity, "_");
        for (slot, parameter) in rule.parameters.iter().enumerate() {
            self.declare_parameter(parameter)?;
            let pattern = self.item(parameter)?;
            self.push(GoalKind::Unify(Item::Var(slot), pattern))?;
        }
        self.body(body)?;
        self.place = rule.place;
        let (keys, value) = (self.items(&rule.keys)?, self.item(value)?);
        if rule.is_default && matches!(value, Item::Ref(..)) {
            return Err(rule.place.refuse("a default cannot be a reference"));
        }
        Ok(Resolved { place: rule.place, names: self.names, arity, body: self.goals, keys, value })
    }

    fn push(&mut self, kind: GoalKind) -> Compiled<()> {
        if self.goals.len() >= MAX_GOALS {
            return Err(self
                .place
                .refuse(format!("a body has over {MAX_GOALS} statements and calls")));
        }
        self.goals.push(Goal { place: self.place, kind });
        Ok(())
    }

    /// The goals that `resolve` makes, kept apart from the current ones.
    fn apart<T>(
        &mut self,
        resolve: impl FnOnce(&mut Self) -> Compiled<T>,
    ) -> Compiled<(T, Vec<Goal>)> {
        let (outer, place) = (std::mem::take(&mut self.goals), self.place);
        let result = resolve(self)?;
        self.place = place;
        Ok((result, std::mem::replace(&mut self.goals, outer)))
    }

    fn closure<T>(
        &mut self,
        resolve: impl FnOnce(&mut Self) -> Compiled<T>,
    ) -> Compiled<(T, Closure)> {
        let first_use = self.uses.len();
        self.scopes.push(Scope::default());
        let (result, body) = self.apart(resolve)?;
        self.scopes.pop();
        Ok((result, Closure { body, variables: self.uses[first_use..].to_vec() }))
    }

    fn body(&mut self, body: &Body<'s>) -> Compiled<()> {
        body.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement<'s>) -> Compiled<()> {
        self.place = statement.place;
        let resolve = |this: &mut Self| match this.literal(&statement.literal)? {
            Some(goal) => this.push(goal),
            None => Ok(()),
        };
        if statement.with.is_empty() {
            return resolve(self);
        }
        let mut replacements = Vec::new();
        for (target, value) in &statement.with {
            replacements.push((self.target(target)?, self.item(value)?));
        }
        let ((), goals) = self.apart(resolve)?;
        self.push(GoalKind::With(replacements, goals))
    }

    fn literal(&mut self, literal: &Literal<'s>) -> Compiled<Option<GoalKind>> {
        Ok(Some(match literal {
            Literal::Test(term) => self.test(term)?,
            Literal::Unify(left, right) => GoalKind::Unify(self.item(left)?, self.item(right)?),
            Literal::Assign(pattern, value) => {
                let value = self.item(value)?;
                self.declare_assigned(pattern)?;
                GoalKind::Unify(value, self.item(pattern)?)
            }
            Literal::Not(inner) if matches!(**inner, Literal::Assign(..)) => {
                return Err(self.place.refuse("`not` cannot assign a variable"));
            }
            Literal::Not(inner) => {
                return Ok(self.literal(inner)?.map(|goal| GoalKind::Not(Box::new(goal))));
            }
            Literal::Declare(names) => {
                return names
                    .iter()
                    .try_for_each(|name| self.declare_assigned(name))
                    .map(|()| None);
            }
            Literal::SomeIn(Iteration { key, value, collection }) => {
                self.declare_pattern(key)?;
                self.declare_pattern(value)?;
                let (collection, key) = (self.item(collection)?, self.item(key)?);
                GoalKind::Unify(self.index(collection, vec![key])?, self.item(value)?)
            }
            Literal::Every(Iteration { key, value, collection }, body) => {
                let collection = self.item(collection)?;
                let ((key, value), closure) = self.closure(|this| {
                    let (Term::Var(key), Term::Var(value)) = (key, value) else {
                        return Err(this.place.refuse("`every` binds only variables"));
                    };
                    let variables = (this.declare(key)?, this.declare(value)?);
                    this.body(body).map(|()| variables)
                })?;
                GoalKind::Every { collection, key, value, closure }
            }
        }))
    }

    fn test(&mut self, term: &Term<'s>) -> Compiled<GoalKind> {
        let (callee, arity, arguments) = match term {
            Term::Call(name, _) if self.is_print(name) => {
                return Ok(GoalKind::Test(Item::Scalar(Scalar::Bool(true))));
            }
            Term::Call(name, arguments) => {
                let Some((callee, arity)) = self.callee(name)? else {
                    return self.item(term).map(GoalKind::Test);
                };
                // The result may be given as one more argument.
                self.check_arity(name, arguments, arity..=arity + 1)?;
                (callee, arity, arguments)
            }
            Term::Operator(name, operands) => (self.operator(name)?, operands.len(), operands),
            _ => return self.item(term).map(GoalKind::Test),
        };
        let mut arguments = self.items(arguments)?;
        let result = arguments.drain(arity..).next();
        Ok(match (callee, &arguments[..], result) {
            (Callee::Builtin(builtin), [left, right], None) if builtin.name == "equal" => {
                GoalKind::Equal(left.clone(), right.clone())
            }
            (_, _, result) => GoalKind::Call(callee, arguments, result),
        })
    }

    fn operator(&self, name: &str) -> Compiled<Callee> {
        builtins::find(name).map(Callee::Builtin).ok_or_else(|| self.place.refuse(name))
    }

    fn check_arity(
        &self,
        name: &[String],
        arguments: &[Term<'s>],
        allowed: std::ops::RangeInclusive<usize>,
    ) -> Compiled<()> {
        if allowed.contains(&arguments.len()) {
            return Ok(());
        }
        let (name, wanted, given) = (name.join("."), allowed.start(), arguments.len());
        let plural = if *wanted == 1 { "" } else { "s" };
        Err(self.place.refuse(format!("{name} takes {wanted} argument{plural}, not {given}")))
    }

    fn items(&mut self, terms: &[Term<'s>]) -> Compiled<Vec<Item>> {
        terms.iter().map(|term| self.item(term)).collect()
    }

    fn item(&mut self, term: &Term<'s>) -> Compiled<Item> {
        match term {
            Term::Scalar(scalar) => Ok(Item::Scalar(scalar.clone())),
            Term::Collection(Shape::Object, terms) => {
                // Where two keys turn out equal, OPA keeps the value of the computed one.
                let mut pairs: Vec<_> =
                    self.items(terms)?.chunks(2).map(<[Item]>::to_vec).collect();
                pairs.sort_by_key(|pair| !pair[0].is_constant());
                Ok(Item::Collection(Shape::Object, pairs.concat()))
            }
            Term::Collection(shape, terms) => Ok(Item::Collection(*shape, self.items(terms)?)),
            Term::Var(name) => self.reference(name, Vec::new()),
            Term::Ref(root, keys) => {
                let keys = self.items(keys)?;
                match &**root {
                    Term::Var(name) => self.reference(name, keys),
                    other => self.item(other).and_then(|root| self.index(root, keys)),
                }
            }
            Term::Operator(name, operands) => self.call(self.operator(name)?, operands),
            Term::Call(name, arguments) => {
                let callee = self.callee(name)?;
                let arity = callee.map_or(0, |(_, arity)| arity);
                self.check_arity(name, arguments, arity..=arity)?;
                match callee {
                    Some((callee, _)) => self.call(callee, arguments),
                    None => self.global(name, Vec::new()),
                }
            }
            Term::Comprehension(shape, head, body) => self.comprehension(*shape, head, body),
        }
    }

    fn call(&mut self, callee: Callee, arguments: &[Term<'s>]) -> Compiled<Item> {
        let (arguments, result) = (self.items(arguments)?, Item::Var(self.fresh("_")));
        self.push(GoalKind::Call(callee, arguments, Some(result.clone()))).map(|()| result)
    }

    fn comprehension(
        &mut self,
        shape: Shape,
        head: &[Term<'s>],
        body: &Body<'s>,
    ) -> Compiled<Item> {
        let (head, closure) =
            self.closure(|this| this.body(body).and_then(|()| this.items(head)))?;
        let result = self.fresh("_");
        self.push(GoalKind::Comprehension(result, shape, head, closure)).map(|()| Item::Var(result))
    }

    /// `item[key]...`
    pub fn index(&mut self, item: Item, keys: Vec<Item>) -> Compiled<Item> {
        match item {
            Item::Var(slot) => Ok(Item::Ref(Root::Var(slot), keys)),
            Item::Ref(root, first) => Ok(Item::Ref(root, [first, keys].concat())),
            other => {
                let slot = self.fresh("_");
                self.push(GoalKind::Unify(other, Item::Var(slot)))?;
                Ok(Item::Ref(Root::Var(slot), keys))
            }
        }
    }
}
