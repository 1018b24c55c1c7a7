//! Which field made a condition false.
//!
//! The search follows only what decided the result: the false term of an `&&`, the item that broke
//! an `all`, the branch that was taken. A field that was merely read on the way is not blamed.

use podgate_document::{Arena, Path, Step, Value as Document};

use super::loops::bind;
use super::{Evaluation, Scope};
use crate::program::{Fold, Loop, Node, Program};
use crate::value::{List, Map, Value};

/// A value that the result hangs on, and the key that was asked of it.
type Suspect<'a> = (Value<'a>, Option<&'a str>);

impl<'a> Evaluation<'a> {
    /// The deepest part of `object` that decided the result of `program`, which may be a field that
    /// is missing. It is the root if no part stands out.
    pub fn blame<'p>(&self, program: &'a Program, arena: &'p Arena) -> Path<'p> {
        let mut suspects = Vec::new();
        self.runtime.expression(|| self.suspect(&program.root, None, &mut suspects));
        let mut deepest = Vec::new();
        locate(self.inputs.object, &suspects, &mut Vec::new(), &mut deepest);
        // A test of the kind is a guard, not a fault.
        if matches!(deepest[..], [Step::Key("kind" | "apiVersion")]) {
            return Path::ROOT;
        }
        deepest.into_iter().fold(Path::ROOT, |path, step| match step {
            Step::Key(key) => path.join(arena, arena.str(key)),
            Step::Index(index) => path.join(arena, index),
        })
    }

    fn suspect(&self, node: &'a Node, scope: Scope<'_, 'a>, suspects: &mut Vec<Suspect<'a>>) {
        const ENOUGH: usize = 64;
        if suspects.len() >= ENOUGH || self.runtime.step(1).is_err() {
            return;
        }
        let mut each =
            |nodes: &'a [Node]| nodes.iter().for_each(|node| self.suspect(node, scope, suspects));
        match node {
            Node::Select(operand, field, _) | Node::Has(operand, field) => {
                self.suspect_field(operand, field, scope, suspects);
            }
            Node::Index(operands, _) => match self.eval(&operands[1], scope) {
                Ok(Value::Str(key)) => self.suspect_field(&operands[0], key, scope, suspects),
                _ => self.suspect(&operands[0], scope, suspects),
            },
            Node::Junction { decisive, terms } => {
                let deciding = terms.iter().find(|term| self.test(term, scope) == Ok(*decisive));
                each(deciding.map_or(terms, std::slice::from_ref));
            }
            Node::Conditional(operands) => {
                let [condition, then, otherwise] = &**operands;
                let taken = if self.test(condition, scope) == Ok(true) { then } else { otherwise };
                self.suspect(taken, scope, suspects);
            }
            Node::Not(operand) => self.suspect(operand, scope, suspects),
            Node::Equal { operands, .. } | Node::Or { operands, .. } => each(&operands[..]),
            Node::OptionalMap { operands, .. } => each(&operands[..1]),
            Node::Call(_, arguments) | Node::Search(_, _, arguments) => each(arguments),
            Node::Variable(index) => self.suspect(&self.variables.0[*index].1.root, None, suspects),
            Node::Loop(comprehension) => self.suspect_turn(comprehension, scope, suspects),
            _ => {}
        }
    }

    fn suspect_field(
        &self,
        operand: &'a Node,
        key: &'a str,
        scope: Scope<'_, 'a>,
        suspects: &mut Vec<Suspect<'a>>,
    ) {
        match self.eval(operand, scope) {
            Ok(
                map @ Value::Map(Map::Document([_, ..]))
                | Value::Optional(Some(&map @ Value::Map(_))),
            ) => {
                suspects.push((map, Some(key)));
            }
            _ => self.suspect(operand, scope, suspects),
        }
    }

    /// Follows the first turn that decided a loop, or passed its filter.
    fn suspect_turn(
        &self,
        comprehension: &'a Loop,
        scope: Scope<'_, 'a>,
        suspects: &mut Vec<Suspect<'a>>,
    ) {
        let (test, decisive) = match (comprehension.fold, &comprehension.filter) {
            (Fold::All, _) => (&comprehension.body, false),
            (Fold::Exists, _) => (&comprehension.body, true),
            (_, Some(filter)) => (filter, true),
            (_, None) => return self.suspect(&comprehension.range, scope, suspects),
        };
        let decides = |entry: &_| {
            bind(comprehension, *entry, scope, |scope| self.test(test, scope) == Ok(decisive))
        };
        let before = suspects.len();
        if let Ok(mut entries) = self.entries(comprehension, scope)
            && let Some(entry) = entries.find(decides)
        {
            bind(comprehension, entry, scope, |scope| self.suspect(test, scope, suspects));
            suspects.push((entry.1, None));
        }
        // A variable may gather containers from several fields, none of which is to blame.
        if suspects.len() == before || !matches!(comprehension.range, Node::Variable(_)) {
            self.suspect(&comprehension.range, scope, suspects);
        }
    }
}

/// Finds suspects in a document by their address, and keeps the longest way to one.
fn locate<'a>(
    part: Document<'a>,
    suspects: &[Suspect<'a>],
    way: &mut Vec<Step<'a>>,
    deepest: &mut Vec<Step<'a>>,
) {
    for (_, key) in suspects.iter().filter(|(value, _)| is_same(*value, part)) {
        if way.len() + usize::from(key.is_some()) > deepest.len() {
            *deepest = way.iter().copied().chain(key.map(Step::Key)).collect();
        }
    }
    let mut enter = |step, child| {
        way.push(step);
        locate(child, suspects, way, deepest);
        way.pop();
    };
    match part {
        Document::List(items) => {
            items.iter().enumerate().for_each(|(index, item)| enter(Step::Index(index), *item))
        }
        Document::Map(entries) => {
            entries.iter().for_each(|(key, value)| enter(Step::Key(key), *value))
        }
        _ => {}
    }
}

/// Empty values are left out, since they share an address.
fn is_same(value: Value<'_>, part: Document<'_>) -> bool {
    match (value, part) {
        (Value::Map(Map::Document(a)), Document::Map(b)) => !a.is_empty() && std::ptr::eq(a, b),
        (Value::List(List::Document(a)), Document::List(b)) => !a.is_empty() && std::ptr::eq(a, b),
        _ => false,
    }
}
