//! The tree of packages and rules below `data`.

use foldhash::{HashMap, HashSet};

use super::Compiled;
use crate::error::Place;
use crate::program::{Rule, RuleId, RuleKind};
use crate::syntax::{self, Dialect, Module};

pub(super) const ROOT: RuleId = 0;

pub(super) struct Tree {
    pub rules: Vec<Rule>,
    ids: HashMap<(RuleId, String), RuleId>,
    /// The first names of rules' heads. Unlike inner packages, these are in scope in their package.
    heads: HashSet<RuleId>,
    /// The name of each rule, and its first definition. A mere package has none.
    origins: Vec<(String, Option<Place>)>,
}

impl Tree {
    pub fn of(modules: &[Module<'_>]) -> Compiled<Self> {
        let origins = vec![("data".into(), None)];
        let (ids, heads) = Default::default();
        let mut tree = Self { rules: vec![Rule::default()], ids, heads, origins };
        for module in modules {
            let package = tree.make(ROOT, &module.package);
            for rule in &module.rules {
                if module.dialect == Dialect::V1 && matches!(&*rule.path[0], "input" | "data") {
                    return Err(rule.place.refuse("a rule cannot be named input or data"));
                }
                let (id, kind) = (tree.make(package, &rule.path), kind_of(rule));
                tree.heads.extend(tree.child(package, &rule.path[0]));
                let (name, place) = &mut tree.origins[id];
                if place.is_some() && tree.rules[id].kind != kind {
                    return Err(rule.place.refuse(format!("{name} has conflicting definitions")));
                }
                place.get_or_insert(rule.place);
                tree.rules[id].kind = kind;
            }
        }
        let is_shadowing = |rule: &Rule| rule.kind != RuleKind::Object && !rule.children.is_empty();
        match tree.rules.iter().position(is_shadowing) {
            Some(id) => Err(tree.refuse(id, "conflicts with the rules inside it")),
            None => Ok(tree),
        }
    }

    fn make(&mut self, from: RuleId, path: &[String]) -> RuleId {
        path.iter().fold(from, |parent, name| {
            *self.ids.entry((parent, name.clone())).or_insert_with(|| {
                let id = self.rules.len();
                self.rules.push(Rule::default());
                self.rules[parent].children.push((name.as_str().into(), id));
                self.origins.push((name.clone(), None));
                id
            })
        })
    }

    pub fn child(&self, parent: RuleId, name: &str) -> Option<RuleId> {
        self.ids.get(&(parent, name.into())).copied()
    }

    pub fn has_rule(&self, package: RuleId, name: &str) -> bool {
        self.child(package, name).is_some_and(|id| self.heads.contains(&id))
    }

    pub fn find(&self, from: RuleId, path: &[String]) -> Option<RuleId> {
        path.iter().try_fold(from, |parent, name| self.child(parent, name))
    }

    pub fn package(&self, module: &Module<'_>) -> RuleId {
        self.find(ROOT, &module.package).unwrap_or(ROOT)
    }

    pub fn declared(&self, module: &Module<'_>, rule: &syntax::Rule<'_>) -> RuleId {
        self.find(self.package(module), &rule.path).unwrap_or(ROOT)
    }

    /// Whether a rule is written for this very path, not only for paths below it.
    pub fn is_defined(&self, id: RuleId) -> bool {
        self.origins[id].1.is_some()
    }

    pub fn place(&self, id: RuleId) -> Place {
        let inner = || self.rules[id].children.first().map(|child| self.place(child.1));
        self.origins[id].1.or_else(inner).unwrap_or_default()
    }

    fn refuse(&self, id: RuleId, why: &str) -> crate::CompileError {
        self.place(id).refuse(format!("{} {why}", self.origins[id].0))
    }

    /// Takes away the rules that need no other, until none is left or a cycle is.
    pub fn refuse_recursion(&self, mut needs: Vec<Vec<RuleId>>) -> Compiled<()> {
        let mut needed_by = vec![Vec::new(); needs.len()];
        for (id, needs) in needs.iter_mut().enumerate() {
            needs.extend(self.rules[id].children.iter().map(|child| child.1));
            needs.iter().for_each(|&needed| needed_by[needed].push(id));
        }
        let mut waiting: Vec<usize> = needs.iter().map(Vec::len).collect();
        let mut ready: Vec<RuleId> = (0..needs.len()).filter(|&id| waiting[id] == 0).collect();
        while let Some(done) = ready.pop() {
            for &id in &needed_by[done] {
                waiting[id] -= 1;
                ready.extend((waiting[id] == 0).then_some(id));
            }
        }
        // Following unmet needs for long enough ends inside the cycle.
        let next = |&id: &RuleId| needs[id].iter().copied().find(|&needed| waiting[needed] > 0);
        match std::iter::successors(Some(ROOT), next).nth(needs.len()) {
            Some(id) => Err(self.refuse(id, "is recursive")),
            None => Ok(()),
        }
    }
}

fn kind_of(rule: &syntax::Rule<'_>) -> RuleKind {
    match rule.parameters.len() {
        0 if !rule.keys.is_empty() => RuleKind::Object,
        0 if rule.contains => RuleKind::Set,
        0 => RuleKind::Complete,
        arity => RuleKind::Function { arity },
    }
}
