//! Plans terms: reading them, looping over their unbound keys, and matching them as patterns.

use super::goal::{Item, Root};
use super::plan::{Blocked, Planned, Planner};
use crate::program::{Expr, Loop, Slot, Step};
use crate::syntax::Shape;
use crate::value::{Types, Value};

impl Planner<'_, '_> {
    pub fn types_of(&self, expr: &Expr) -> Types {
        match expr {
            Expr::Scalar(scalar) => Value::from(scalar).types(),
            Expr::Var(slot) => self.bound(*slot).unwrap_or(Types::ANY),
            Expr::Builtin(builtin, _) => builtin.result,
            Expr::Constant(_, inner) => self.types_of(inner),
            Expr::Collection(shape, _) | Expr::Comprehension(shape, ..) => Types::from(*shape),
            _ => Types::ANY,
        }
    }

    /// A variable that holds the value of `expr`.
    pub fn keep(&mut self, expr: Expr) -> Slot {
        if let Expr::Var(slot) = expr {
            return slot;
        }
        let slot = self.fresh(self.types_of(&expr));
        self.steps.push(Step::Let(slot, expr));
        slot
    }

    pub fn values(&mut self, items: &[Item]) -> Planned<Vec<Expr>> {
        items.iter().map(|item| self.value(item)).collect()
    }

    /// The expression for `item`, after a loop for each of its keys that is not yet bound.
    pub fn value(&mut self, item: &Item) -> Planned<Expr> {
        match item {
            Item::Scalar(scalar) => Ok(Expr::Scalar(scalar.clone())),
            Item::Var(slot) => self.bound(*slot).map(|_| Expr::Var(*slot)),
            Item::Ref(root, keys) => {
                let root = self.root(*root, keys)?;
                keys.iter().try_fold(root, |collection, key| self.index(collection, key))
            }
            Item::Collection(shape, items) => {
                let collection = Expr::Collection(*shape, self.values(items)?);
                if items.is_empty() || !item.is_constant() {
                    return Ok(collection);
                }
                self.uses.constants += 1;
                Ok(Expr::Constant(self.uses.constants - 1, Box::new(collection)))
            }
        }
    }

    fn root(&mut self, root: Root, keys: &[Item]) -> Planned<Expr> {
        match root {
            Root::Input => Ok(Expr::Input),
            Root::Var(slot) if self.bound(slot)?.overlaps(Types::COLLECTION) => Ok(Expr::Var(slot)),
            Root::Var(slot) => self.refuse(format!("{} has no keys", self.bound(slot)?)),
            Root::Rule(id) => {
                self.uses.rules.push(id);
                Ok(Expr::Rule(id))
            }
            Root::Data => {
                let path = keys.iter().map(|key| key.as_str().map(Box::from)).collect();
                if !self.uses.data_paths.contains(&path) {
                    self.uses.data_paths.push(path);
                }
                let mut known = Vec::new();
                for key in keys {
                    let mut variables = Vec::new();
                    key.variables(&mut variables);
                    let is_known = variables.iter().all(|&slot| self.is_bound(slot));
                    known.push(is_known.then(|| self.value(key)).transpose()?);
                }
                Ok(Expr::Data(known))
            }
        }
    }

    fn index(&mut self, collection: Expr, key: &Item) -> Planned<Expr> {
        if self.is_pattern(key) {
            let (found, value) = (self.fresh(Types::ANY), self.fresh(Types::ANY));
            if let Item::Var(key) = *key {
                self.bind(key, Types::ANY);
                self.steps.push(Step::Each(Loop { collection, key, value }));
            } else {
                self.steps.push(Step::Each(Loop { collection, key: found, value }));
                self.matches(Expr::Var(found), key)?;
            }
            return Ok(Expr::Var(value));
        }
        Ok(match (collection, self.value(key)?) {
            (Expr::Get(root, mut keys), key) => {
                keys.push(key);
                Expr::Get(root, keys)
            }
            (root, key) => Expr::Get(Box::new(root), vec![key]),
        })
    }

    /// Whether matching `item` against a value would bind a variable.
    fn is_pattern(&self, item: &Item) -> bool {
        match item {
            Item::Var(slot) => !self.is_bound(*slot),
            Item::Collection(Shape::Array | Shape::Object, items) => {
                items.iter().any(|item| self.is_pattern(item))
            }
            _ => false,
        }
    }

    pub fn unify(&mut self, left: &Item, right: &Item) -> Planned<()> {
        if let Some(pairs) = counterparts(left, right) {
            return self.in_any_order(pairs, |this, (left, right)| this.unify(left, right));
        }
        let mut one_way = |value: &Item, pattern: &Item| {
            self.attempt(|this| this.value(value).and_then(|value| this.matches(value, pattern)))
        };
        match one_way(left, right) {
            Err(blocked @ Blocked::Unbound(..)) => {
                one_way(right, left).map_err(|other| match other {
                    Blocked::Unbound(..) => blocked,
                    refused => refused,
                })
            }
            done => done,
        }
    }

    /// Makes `pattern` equal to `value`, by binding its variables where they are unbound.
    pub fn matches(&mut self, value: Expr, pattern: &Item) -> Planned<()> {
        match pattern {
            Item::Var(slot) if !self.is_bound(*slot) => {
                self.bind(*slot, self.types_of(&value));
                self.steps.push(Step::Let(*slot, value));
            }
            Item::Collection(shape, items) if self.is_pattern(pattern) => {
                let whole = self.keep(value);
                let parts: Vec<(Item, &Item)> = match shape {
                    Shape::Array => (0..).map(Item::int).zip(items).collect(),
                    _ => items.chunks_exact(2).map(|pair| (pair[0].clone(), &pair[1])).collect(),
                };
                self.steps.push(Step::HasShape(whole, *shape, parts.len()));
                for (key, part) in parts {
                    let value = Expr::Get(Box::new(Expr::Var(whole)), vec![self.value(&key)?]);
                    self.matches(value, part)?;
                }
            }
            _ => {
                let other = self.value(pattern)?;
                let step = self.equal(value, other)?;
                self.steps.push(step);
            }
        }
        Ok(())
    }

    pub fn equal(&self, left: Expr, right: Expr) -> Planned<Step> {
        match (self.types_of(&left), self.types_of(&right)) {
            (a, b) if a.overlaps(b) => Ok(Step::Equal(left, right)),
            (a, b) => self.refuse(format!("{a} never equals {b}")),
        }
    }
}

/// The parts that must match, where both sides are arrays of one length or objects with one set of
/// constant keys. Variables may then be unbound on both sides.
fn counterparts<'i>(left: &'i Item, right: &'i Item) -> Option<Vec<(&'i Item, &'i Item)>> {
    let (Item::Collection(shape, left), Item::Collection(other, right)) = (left, right) else {
        return None;
    };
    let counterpart = |pair: &'i [Item]| {
        let key = pair[0].as_str()?;
        let other = right.chunks_exact(2).find(|other| other[0].as_str() == Some(key))?;
        Some((&pair[1], &other[1]))
    };
    match shape {
        _ if shape != other || left.len() != right.len() => None,
        Shape::Array => Some(left.iter().zip(right).collect()),
        Shape::Object => left.chunks_exact(2).map(counterpart).collect(),
        Shape::Set => None,
    }
}
