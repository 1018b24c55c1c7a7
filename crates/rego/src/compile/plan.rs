//! Puts goals in an order that binds each variable before it is read, and makes steps of them.

use super::Compiled;
use super::goal::{Callee, Closure, Goal, GoalKind, Item, Resolved, Root};
use crate::error::{CompileError, Place};
use crate::program::{Clause, Expr, Loop, RuleId, Slot, Step, Target};
use crate::value::Types;

/// A goal is planned anew in each pass over its body, so nested bodies multiply the work.
const MAX_ATTEMPTS: usize = 200_000;

/// What the planned clauses refer to.
#[derive(Default)]
pub(super) struct Uses {
    pub rules: Vec<RuleId>,
    pub data_paths: Vec<Vec<Option<Box<str>>>>,
    pub constants: usize,
}

/// Why a goal cannot be planned.
pub(super) enum Blocked {
    /// Not yet: another goal may bind this variable.
    Unbound(Slot, Place),
    Refused(CompileError),
}

pub(super) type Planned<T> = Result<T, Blocked>;

pub(super) struct Planner<'p, 's> {
    pub place: Place,
    pub uses: &'p mut Uses,
    pub steps: Vec<Step>,
    names: Vec<&'s str>,
    /// What each variable may hold, once it is bound.
    types: Vec<Option<Types>>,
    /// The variables that are bound, in order.
    trail: Vec<Slot>,
    /// The variables of the bodies being planned, without those that only their closures name.
    owned: Vec<Slot>,
    attempts: usize,
}

impl<'p, 's> Planner<'p, 's> {
    pub fn clause(resolved: Resolved<'s>, contains: bool, uses: &'p mut Uses) -> Compiled<Clause> {
        let Resolved { place, names, arity, body, keys, value } = resolved;
        let types = (0..names.len()).map(|slot| (slot < arity).then_some(Types::ANY)).collect();
        let (steps, trail, owned) = Default::default();
        let mut planner = Self { place, uses, steps, names, types, trail, owned, attempts: 0 };
        let head = planner.body(&body).and_then(|()| {
            planner.place = place;
            Ok((planner.values(&keys)?, planner.value(&value)?))
        });
        let Self { steps, names, .. } = planner;
        match head {
            Ok((keys, value)) => Ok(Clause { slots: names.len(), steps, keys, value, contains }),
            Err(Blocked::Refused(error)) => Err(error),
            Err(Blocked::Unbound(slot, place)) => {
                Err(place
                    .refuse(format!("var {} is unsafe: nothing gives it a value", names[slot])))
            }
        }
    }

    pub fn fresh(&mut self, types: Types) -> Slot {
        self.names.push("_");
        self.types.push(Some(types));
        self.names.len() - 1
    }

    pub fn bind(&mut self, slot: Slot, types: Types) {
        self.types[slot] = Some(types);
        self.trail.push(slot);
    }

    pub fn is_bound(&self, slot: Slot) -> bool {
        self.types[slot].is_some()
    }

    pub fn bound(&self, slot: Slot) -> Planned<Types> {
        self.types[slot].ok_or(Blocked::Unbound(slot, self.place))
    }

    fn unbind_from(&mut self, mark: usize) {
        self.trail.drain(mark..).for_each(|slot| self.types[slot] = None);
    }

    pub fn refuse<T>(&self, why: impl Into<String>) -> Planned<T> {
        Err(Blocked::Refused(self.place.refuse(why)))
    }

    /// Plans something, and undoes all of it if that is blocked.
    pub fn attempt<T>(&mut self, plan: impl FnOnce(&mut Self) -> Planned<T>) -> Planned<T> {
        self.attempts += 1;
        if self.attempts > MAX_ATTEMPTS {
            return self.refuse("the statements of the rule are too hard to put in order");
        }
        let (steps, trail, slots) = (self.steps.len(), self.trail.len(), self.names.len());
        plan(self).inspect_err(|_| {
            self.steps.truncate(steps);
            self.unbind_from(trail);
            self.names.truncate(slots);
            self.types.truncate(slots);
        })
    }

    /// Plans all `tasks`, in passes that each take those which have become possible.
    pub fn in_any_order<T: Copy>(
        &mut self,
        tasks: impl IntoIterator<Item = T>,
        plan: impl Fn(&mut Self, T) -> Planned<()>,
    ) -> Planned<()> {
        let mut tasks: Vec<T> = tasks.into_iter().collect();
        loop {
            let (count, mut first_blocked) = (tasks.len(), None);
            for task in std::mem::take(&mut tasks) {
                match self.attempt(|this| plan(this, task)) {
                    Ok(()) => {}
                    Err(refused @ Blocked::Refused(_)) => return Err(refused),
                    Err(unbound) => {
                        first_blocked.get_or_insert(unbound);
                        tasks.push(task);
                    }
                }
            }
            match first_blocked {
                None => return Ok(()),
                Some(blocked) if tasks.len() == count => return Err(blocked),
                Some(_) => {}
            }
        }
    }

    fn body(&mut self, goals: &[Goal]) -> Planned<()> {
        let outer = self.owned.len();
        goals.iter().for_each(|goal| goal.kind.variables(&mut self.owned));
        let result = self.in_any_order(goals, |this, goal| {
            this.place = goal.place;
            this.goal(&goal.kind)
        });
        self.owned.truncate(outer);
        result
    }

    /// The steps that `plan` makes, kept apart from the current ones.
    fn apart<T>(&mut self, plan: impl FnOnce(&mut Self) -> Planned<T>) -> Planned<(T, Vec<Step>)> {
        let outer = std::mem::take(&mut self.steps);
        let result = plan(self);
        let inner = std::mem::replace(&mut self.steps, outer);
        Ok((result?, inner))
    }

    fn closure(
        &mut self,
        closure: &Closure,
        given: &[Slot],
        head: &[Item],
    ) -> Planned<(Vec<Expr>, Vec<Step>)> {
        for &slot in closure.variables.iter().filter(|slot| self.owned.contains(slot)) {
            self.bound(slot)?;
        }
        let mark = self.trail.len();
        given.iter().for_each(|&slot| self.bind(slot, Types::ANY));
        let result = self.apart(|this| this.body(&closure.body).and_then(|()| this.values(head)));
        self.unbind_from(mark);
        result
    }

    fn goal(&mut self, goal: &GoalKind) -> Planned<()> {
        let step = match goal {
            GoalKind::Test(item) => Step::Test(self.value(item)?),
            GoalKind::Unify(left, right) => return self.unify(left, right),
            GoalKind::Equal(left, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                self.equal(left, right)?
            }
            GoalKind::Call(callee, arguments, result) => {
                let call = self.call(*callee, arguments)?;
                match result {
                    Some(pattern) => return self.matches(call, pattern),
                    None => Step::Test(call),
                }
            }
            GoalKind::Comprehension(result, shape, head, closure) => {
                let (head, steps) = self.closure(closure, &[], head)?;
                return self.matches(Expr::Comprehension(*shape, head, steps), &Item::Var(*result));
            }
            GoalKind::Not(inner) => self.negation(inner)?,
            &GoalKind::Every { ref collection, key, value, ref closure } => {
                let collection = self.value(collection)?;
                let (_, steps) = self.closure(closure, &[key, value], &[])?;
                Step::Every(Loop { collection, key, value }, steps)
            }
            GoalKind::With(replacements, goals) => {
                let replace =
                    |(target, item): &(Target, Item)| Ok((target.clone(), self.value(item)?));
                let replacements = replacements.iter().map(replace).collect::<Planned<_>>()?;
                Step::With(replacements, self.apart(|this| this.body(goals))?.1)
            }
        };
        self.steps.push(step);
        Ok(())
    }

    fn call(&mut self, callee: Callee, arguments: &[Item]) -> Planned<Expr> {
        let mut arguments = self.values(arguments)?;
        match callee {
            Callee::Function(id) => {
                self.uses.rules.push(id);
                Ok(Expr::Function(id, arguments))
            }
            Callee::Walk => {
                let pair = self.fresh(Types::ARRAY);
                self.steps.extend(arguments.pop().map(|value| Step::Walk(value, pair)));
                Ok(Expr::Var(pair))
            }
            Callee::Builtin(builtin) => {
                let given = arguments.iter().map(|argument| self.types_of(argument));
                for (index, (given, &wanted)) in given.zip(builtin.parameters).enumerate() {
                    if !given.overlaps(wanted) {
                        let (name, position) = (builtin.name, index + 1);
                        return self.refuse(format!(
                            "argument {position} of {name} must be {wanted}, not {given}"
                        ));
                    }
                }
                Ok(Expr::Builtin(builtin, arguments))
            }
        }
    }

    /// OPA negates only the outermost operation. Its operands are evaluated first, and if one is
    /// undefined, the statement fails. The exception is a reference that is tested or compared
    /// for equality: there, only its keys are evaluated first.
    fn negation(&mut self, goal: &GoalKind) -> Planned<Step> {
        let mut variables = Vec::new();
        goal.variables(&mut variables);
        variables.into_iter().try_for_each(|slot| self.bound(slot).map(drop))?;
        let goal = match goal {
            GoalKind::Test(item) => GoalKind::Test(self.with_keys_evaluated(item)?),
            GoalKind::Equal(left, right) | GoalKind::Unify(left, right) => {
                GoalKind::Equal(self.with_keys_evaluated(left)?, self.with_keys_evaluated(right)?)
            }
            GoalKind::Call(callee, arguments, result) => {
                let result = result.as_ref().map(|item| self.evaluated(item)).transpose()?;
                GoalKind::Call(*callee, self.all_evaluated(arguments)?, result)
            }
            _ => return self.refuse("this statement cannot be negated"),
        };
        Ok(Step::Not(self.apart(|this| this.goal(&goal))?.1))
    }

    fn with_keys_evaluated(&mut self, item: &Item) -> Planned<Item> {
        match item {
            Item::Ref(root, keys) => Ok(Item::Ref(*root, self.all_evaluated(keys)?)),
            other => self.evaluated(other),
        }
    }

    fn all_evaluated(&mut self, items: &[Item]) -> Planned<Vec<Item>> {
        items.iter().map(|item| self.evaluated(item)).collect()
    }

    fn evaluated(&mut self, item: &Item) -> Planned<Item> {
        if item.is_constant() || matches!(item, Item::Ref(Root::Input, keys) if keys.is_empty()) {
            return Ok(item.clone());
        }
        let value = self.value(item)?;
        Ok(Item::Var(self.keep(value)))
    }
}
