//! From modules to a [`Program`].

mod goal;
mod names;
mod plan;
mod resolve;
mod tree;
mod unify;

use self::plan::{Planner, Uses};
use self::resolve::Resolver;
use self::tree::Tree;
use crate::error::{CompileError, Place};
use crate::program::{Clause, Expr, Program, RuleKind};
use crate::syntax::{self, Dialect, Module};

type Compiled<T> = Result<T, CompileError>;

impl Program {
    /// Compiles `modules`, to evaluate the rule named `entry` in the first one.
    pub fn compile(modules: &[&str], dialect: Dialect, entry: &str) -> Compiled<Self> {
        let parse = |(index, text)| syntax::parse(text, index, dialect);
        let modules = modules.iter().copied().enumerate().map(parse);
        let modules = modules.collect::<Compiled<Vec<Module>>>()?;
        let mut tree = Tree::of(&modules)?;
        let entry =
            modules.first().and_then(|first| tree.child(tree.package(first), entry)).ok_or(
                Place { module: 0, line: 1 }.refuse(format!("there is no rule named {entry}")),
            )?;
        if let RuleKind::Function { .. } = tree.rules[entry].kind {
            return Err(tree.place(entry).refuse("expected a rule, found a function"));
        }

        let mut uses = Uses::default();
        let mut dependencies = vec![Vec::new(); tree.rules.len()];
        for module in &modules {
            for rule in &module.rules {
                let id = tree.declared(module, rule);
                let mut clauses = Vec::new();
                for (value, body) in &rule.branches {
                    let resolved =
                        Resolver::new(&tree, module, rule.place).clause(rule, value, body);
                    clauses.push(Planner::clause(resolved?, rule.contains, &mut uses)?);
                }
                dependencies[id].append(&mut uses.rules);
                let compiled = &mut tree.rules[id];
                if !rule.is_default {
                    compiled.definitions.push(clauses);
                } else if std::mem::replace(&mut compiled.default, clauses.pop()).is_some() {
                    return Err(rule.place.refuse("the rule has a default already"));
                }
            }
        }
        tree.refuse_recursion(dependencies)?;
        for rule in &mut tree.rules {
            rule.has_one_value = have_one_value(rule.definitions.iter().flatten());
        }
        let libraries = modules.into_iter().skip(1).map(|module| module.package).collect();
        let Uses { constants, data_paths, .. } = uses;
        Ok(Self { rules: tree.rules, entry, constants, libraries, data_paths })
    }
}

fn have_one_value<'c>(clauses: impl Iterator<Item = &'c Clause>) -> bool {
    let mut first = None;
    clauses.into_iter().all(|clause| match &clause.value {
        Expr::Scalar(scalar) => *first.get_or_insert(scalar) == scalar,
        _ => false,
    })
}
