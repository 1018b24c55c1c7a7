//! What a name means: a variable, an import, a rule or a builtin.

use super::Compiled;
use super::goal::{Callee, Item, Root};
use super::resolve::Resolver;
use super::tree::ROOT;
use crate::builtins;
use crate::program::{RuleKind, Slot, Target};
use crate::syntax::{Dialect, Scalar, Shape, Term};

/// The names that one body has met so far.
#[derive(Default)]
pub(super) struct Scope<'s> {
    declared: Vec<Slot>,
    /// Names that were read without a declaration, and so can no longer have one.
    read: Vec<&'s str>,
}

impl<'s> Resolver<'_, 's> {
    pub fn fresh(&mut self, name: &'s str) -> Slot {
        self.names.push(name);
        self.names.len() - 1
    }

    fn named<'v>(&self, slots: impl IntoIterator<Item = &'v Slot>, name: &str) -> Option<Slot> {
        slots.into_iter().copied().find(|&slot| self.names[slot] == name)
    }

    fn local(&self, name: &str) -> Option<Slot> {
        self.named(self.scopes.iter().rev().flat_map(|scope| &scope.declared), name)
    }

    pub fn declare(&mut self, name: &'s str) -> Compiled<Slot> {
        let (slot, innermost) = (self.fresh(name), self.scopes.len() - 1);
        let scope = &self.scopes[innermost];
        let fault = match name {
            "_" => return Ok(slot),
            "input" | "data" if self.module.dialect == Dialect::V1 => "cannot be a variable",
            _ if self.named(&scope.declared, name).is_some() => "is declared twice",
            _ if scope.read.contains(&name) => "is used before it is declared",
            _ => {
                self.scopes[innermost].declared.push(slot);
                return Ok(slot);
            }
        };
        Err(self.place.refuse(format!("{name} {fault}")))
    }

    /// Declares the variables of what stands before `:=`.
    pub fn declare_assigned(&mut self, pattern: &Term<'s>) -> Compiled<()> {
        leaves(pattern).into_iter().try_for_each(|leaf| match leaf {
            Term::Var(name) => self.declare(name).map(drop),
            _ => Err(self.place.refuse("only variables can be declared or assigned")),
        })
    }

    /// Declares the variables of a pattern that may also hold values to match.
    pub fn declare_pattern(&mut self, pattern: &Term<'s>) -> Compiled<()> {
        leaves(pattern).into_iter().try_for_each(|leaf| match leaf {
            Term::Var(name) => self.declare(name).map(drop),
            _ => Ok(()),
        })
    }

    /// A name that two parameters share makes their arguments equal.
    pub fn declare_parameter(&mut self, pattern: &Term<'s>) -> Compiled<()> {
        leaves(pattern).into_iter().try_for_each(|leaf| match leaf {
            Term::Var("input" | "data") => {
                Err(self.place.refuse("a parameter cannot be named input or data"))
            }
            Term::Var(name) if self.local(name).is_none() => self.declare(name).map(drop),
            _ => Ok(()),
        })
    }

    /// `name[key]...`
    pub fn reference(&mut self, name: &'s str, keys: Vec<Item>) -> Compiled<Item> {
        let slot = if name == "_" {
            self.fresh(name)
        } else if let Some(slot) = self.local(name) {
            slot
        } else {
            self.scopes.last_mut().into_iter().for_each(|scope| scope.read.push(name));
            if self.full_path(&[name.into()]).is_some() {
                return self.global(&[name.into()], keys);
            }
            self.named(&self.implicit, name).unwrap_or_else(|| {
                let slot = self.fresh(name);
                self.implicit.push(slot);
                slot
            })
        };
        self.uses.push(slot);
        Ok(if keys.is_empty() { Item::Var(slot) } else { Item::Ref(Root::Var(slot), keys) })
    }

    /// The path from `data` or `input`, if `path` starts with one of them, an import or a rule.
    fn full_path(&self, path: &[String]) -> Option<Vec<String>> {
        let (name, rest) = path.split_first()?;
        if let Some(import) = self.module.imports.iter().rfind(|import| import.name == *name) {
            Some([&import.path, rest].concat())
        } else if self.tree.has_rule(self.tree.package(self.module), name) {
            Some([&["data".into()], &self.module.package[..], path].concat())
        } else {
            matches!(&**name, "data" | "input").then(|| path.to_vec())
        }
    }

    /// A reference that starts with no variable. It leads as far into the rules as its names do.
    pub fn global(&mut self, path: &[String], keys: Vec<Item>) -> Compiled<Item> {
        let path = self.full_path(path).unwrap_or_default();
        let names = path.iter().skip(1).map(|name| Item::Scalar(Scalar::Str(name.as_str().into())));
        let mut keys: Vec<Item> = names.chain(keys).collect();
        if path.first().is_some_and(|root| root == "input") {
            return Ok(Item::Ref(Root::Input, keys));
        }
        let mut id = ROOT;
        while let Some(name) = keys.first().and_then(Item::as_str) {
            match self.tree.child(id, name) {
                Some(child) => id = child,
                None if id == ROOT => return Ok(Item::Ref(Root::Data, keys)),
                None if self.tree.is_defined(id) => break,
                // The package has no such rule: look it up in nothing.
                None => {
                    return self.index(Item::Collection(Shape::Object, Vec::new()), keys);
                }
            }
            keys.remove(0);
            if self.tree.rules[id].kind == RuleKind::Object && self.tree.is_defined(id) {
                break;
            }
        }
        match self.tree.rules[id].kind {
            _ if id == ROOT => Err(self.place.refuse("`data` must be followed by a name")),
            RuleKind::Function { .. } => {
                Err(self.place.refuse(format!("{} is a function: call it", path.join("."))))
            }
            _ => Ok(Item::Ref(Root::Rule(id), keys)),
        }
    }

    /// Gatekeeper compiles with printing off, and OPA then drops the statement.
    pub fn is_print(&self, name: &[String]) -> bool {
        name == ["print"] && self.full_path(name).is_none()
    }

    /// What `name(...)` calls, and how many arguments that takes. `None` is a plain rule.
    pub fn callee(&self, name: &[String]) -> Compiled<Option<(Callee, usize)>> {
        let text = name.join(".");
        if name.first().is_some_and(|first| self.local(first).is_some()) && name.len() == 1 {
            return Err(self.place.refuse(format!("{text} is a variable here, not a function")));
        }
        let rule = self.full_path(name).and_then(|path| self.tree.find(ROOT, &path[1..]));
        match (rule.map(|id| (id, self.tree.rules[id].kind)), builtins::find(&text)) {
            (Some((id, RuleKind::Function { arity })), _) => {
                Ok(Some((Callee::Function(id), arity)))
            }
            (Some((_, RuleKind::Complete)), _) => Ok(None),
            (None, _) if text == "walk" => Ok(Some((Callee::Walk, 1))),
            (None, Some(builtin)) if builtin.is_v0_only && self.module.dialect == Dialect::V1 => {
                Err(self.place.refuse(format!("{text} was removed in Rego v1")))
            }
            (None, Some(builtin)) => Ok(Some((Callee::Builtin(builtin), builtin.parameters.len()))),
            _ => Err(self.place.refuse(builtins::why_missing(&text))),
        }
    }

    pub fn target(&self, term: &Term<'s>) -> Compiled<Target> {
        let path = term.as_path().and_then(|path| self.full_path(&path)).unwrap_or_default();
        let target = match &path[..] {
            [root, keys @ ..] if root == "input" => Some(Target::Input(keys.to_vec())),
            [_, first, ..] if self.tree.child(ROOT, first).is_none() => {
                Some(Target::Data(path[1..].to_vec()))
            }
            [_, keys @ ..] => {
                let has_value = |&id: &usize| {
                    self.tree.is_defined(id)
                        && !matches!(self.tree.rules[id].kind, RuleKind::Function { .. })
                };
                self.tree.find(ROOT, keys).filter(has_value).map(Target::Rule)
            }
            [] => None,
        };
        let why = "`with` can replace input, stored data or a whole rule, but nothing else";
        target.ok_or_else(|| self.place.refuse(why))
    }
}

/// What a pattern holds, apart from its brackets and its objects' keys.
fn leaves<'t, 's>(pattern: &'t Term<'s>) -> Vec<&'t Term<'s>> {
    match pattern {
        Term::Collection(Shape::Array, items) => items.iter().flat_map(leaves).collect(),
        Term::Collection(Shape::Object, items) => {
            items.iter().skip(1).step_by(2).flat_map(leaves).collect()
        }
        leaf => vec![leaf],
    }
}
