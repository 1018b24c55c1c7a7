//! The values of rules and functions.

use std::mem;

use super::{Machine, Search, Searched, Then};
use crate::error::{Error, OrUndefined, Result, Stop, defined};
use crate::program::{Clause, Expr, Rule, RuleId, RuleKind};
use crate::runtime::Runtime;
use crate::value::Value;

/// What a rule gave. It is evaluated once in each context.
#[derive(Clone, Copy)]
pub(super) struct Outcome<'a> {
    pub value: Option<Value<'a>>,
    /// The keys that got two values. They are an error only for whoever reads them.
    pub conflicts: &'a [Value<'a>],
}

/// Something that belongs at a path inside an object.
#[derive(Clone, Copy)]
pub(super) struct Leaf<'a> {
    pub path: &'a [Value<'a>],
    pub part: Part<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Part<'a> {
    Value(Value<'a>),
    Member(Value<'a>),
    /// There is an object here, though it may be empty.
    Object,
    /// There is a set here, though it may be empty.
    Set,
}

impl<'m, 'a> Machine<'m, 'a> {
    pub(super) fn rule(&mut self, id: RuleId) -> Result<Value<'a>> {
        match self.outcome(id)? {
            Outcome { value, conflicts: [] } => value.or_undefined(),
            _ => Err(Error::KeyConflict.into()),
        }
    }

    /// The rule's value, as far as one key of it is concerned.
    pub(super) fn rule_for_key(&mut self, id: RuleId, key: &'a Expr) -> Result<Value<'a>> {
        let Outcome { value, conflicts } = self.outcome(id)?;
        if !conflicts.is_empty() {
            let key = self.eval(key)?;
            if defined(self.runtime.get(Value::Set(conflicts), key))?.is_some() {
                return Err(Error::KeyConflict.into());
            }
        }
        value.or_undefined()
    }

    fn outcome(&mut self, id: RuleId) -> Result<Outcome<'a>, Error> {
        if let Some(outcome) = self.context.outcomes[id] {
            return Ok(outcome);
        }
        let (rule, runtime) = (&self.program.rules[id], self.runtime);
        let mut conflicts = Vec::new();
        let value = defined(match rule.kind {
            RuleKind::Complete => self.one_value(rule, self.stack.len(), Error::RuleConflict),
            RuleKind::Function { .. } => Err(Stop::Undefined),
            RuleKind::Set | RuleKind::Object => {
                let mut leaves = Vec::new();
                self.leaves(id, &[], &mut leaves)?;
                assemble(runtime, &mut leaves, &mut conflicts)
            }
        })?;
        let outcome = Outcome { value, conflicts: runtime.keep(&conflicts)? };
        self.context.outcomes[id] = Some(outcome);
        Ok(outcome)
    }

    pub(super) fn call(&mut self, id: RuleId, arguments: &'a [Expr]) -> Result<Value<'a>> {
        let frame = self.stack.len();
        let push = |argument| self.eval(argument).map(|value| self.stack.push(value));
        let result = arguments
            .iter()
            .try_for_each(push)
            .and_then(|()| self.one_value(&self.program.rules[id], frame, Error::FunctionConflict));
        self.stack.truncate(frame);
        result
    }

    /// Runs a clause whose variables start at `frame`, where its arguments already are.
    fn run(&mut self, clause: &'a Clause, frame: usize, then: Then<'_, 'm, 'a>) -> Searched {
        let (runtime, height) = (self.runtime, self.stack.len());
        runtime.step(2 + clause.slots / 8)?;
        let outer = mem::replace(&mut self.frame, frame);
        self.stack.resize(frame + clause.slots, Value::Null);
        let searched = runtime.nested(|| self.search(&clause.steps, then));
        self.stack.truncate(height);
        self.frame = outer;
        searched
    }

    fn one_value(&mut self, rule: &'a Rule, frame: usize, conflict: Error) -> Result<Value<'a>> {
        let mut result = None;
        for definition in &rule.definitions {
            for clause in definition {
                let mut has_value = false;
                let searched = self.run(clause, frame, &mut |this| {
                    let Some(value) = defined(this.eval(&clause.value))? else {
                        return Ok(Search::Continue);
                    };
                    has_value = true;
                    match result {
                        Some(earlier) if !this.runtime.equal(earlier, value)? => {
                            return Err(conflict);
                        }
                        Some(_) => {}
                        None => result = Some(value),
                    }
                    Ok(if rule.has_one_value { Search::Done } else { Search::Continue })
                })?;
                if searched == Search::Done {
                    return result.or_undefined();
                }
                // The next clause is this one's `else`.
                if has_value {
                    break;
                }
            }
        }
        if let (None, Some(default)) = (result, &rule.default) {
            self.run(default, frame, &mut |this| {
                result = defined(this.eval(&default.value))?;
                Ok(Search::Done)
            })?;
        }
        result.or_undefined()
    }

    /// Adds what the set or object `id`, and the rules inside it, put below `prefix`.
    fn leaves(
        &mut self,
        id: RuleId,
        prefix: &'a [Value<'a>],
        leaves: &mut Vec<Leaf<'a>>,
    ) -> Result<(), Error> {
        let (rule, runtime) = (&self.program.rules[id], self.runtime);
        let part = if rule.kind == RuleKind::Set { Part::Set } else { Part::Object };
        leaves.push(Leaf { path: prefix, part });
        for clause in rule.definitions.iter().flatten() {
            self.run(clause, self.stack.len(), &mut |this| {
                let mut path = prefix.to_vec();
                let value =
                    this.append(&clause.keys, &mut path).and_then(|()| this.eval(&clause.value));
                if let Some(value) = defined(value)? {
                    runtime.reserve::<Leaf>(1)?;
                    let part =
                        if clause.contains { Part::Member(value) } else { Part::Value(value) };
                    leaves.push(Leaf { path: runtime.keep(&path)?, part });
                }
                Ok(Search::Continue)
            })?;
        }
        for &(ref name, child) in &rule.children {
            let path = runtime.keep(&[prefix, &[Value::Str(name)]].concat())?;
            let is_partial =
                matches!(self.program.rules[child].kind, RuleKind::Set | RuleKind::Object);
            if is_partial && !self.context.replaces(child) {
                runtime.nested(|| self.leaves(child, path, leaves))?;
            } else if let Some(value) = defined(self.rule(child))? {
                leaves.push(Leaf { path, part: Part::Value(value) });
            }
        }
        Ok(())
    }
}

/// Puts `leaves` together. A key of the outermost object whose leaves disagree goes to `conflicts`.
pub(super) fn assemble<'a>(
    runtime: &Runtime<'a>,
    leaves: &mut [Leaf<'a>],
    conflicts: &mut Vec<Value<'a>>,
) -> Result<Value<'a>> {
    runtime.sort(leaves, |a, b| runtime.compare(Value::Array(a.path), Value::Array(b.path)))?;
    assemble_sorted(runtime, leaves, 0, Some(conflicts))
}

fn assemble_sorted<'a>(
    runtime: &Runtime<'a>,
    leaves: &[Leaf<'a>],
    depth: usize,
    mut conflicts: Option<&mut Vec<Value<'a>>>,
) -> Result<Value<'a>> {
    let (here, mut below) = leaves.split_at(leaves.partition_point(|it| it.path.len() == depth));
    let parts = here.iter().map(|leaf| leaf.part);
    let unless_mixed =
        |agree: bool, value| if agree { Ok(value) } else { Err(Error::KeyConflict.into()) };
    match here.first().map(|leaf| leaf.part) {
        Some(Part::Value(value)) => {
            let mut agree = below.is_empty();
            for part in parts.skip(1) {
                agree &= matches!(part, Part::Value(other) if runtime.equal(value, other)?);
            }
            return unless_mixed(agree, value);
        }
        Some(Part::Set | Part::Member(_)) => {
            let agree = parts.clone().all(|part| matches!(part, Part::Set | Part::Member(_)));
            let members =
                parts.filter_map(|it| if let Part::Member(it) = it { Some(it) } else { None });
            return unless_mixed(agree && below.is_empty(), runtime.set(members)?);
        }
        Some(Part::Object) | None => {}
    }
    let mut pairs = Vec::new();
    while let Some(first) = below.first() {
        let (key, mut count) = (first.path[depth], 1);
        while count < below.len() && runtime.equal(below[count].path[depth], key)? {
            count += 1;
        }
        let value = runtime.nested(|| assemble_sorted(runtime, &below[..count], depth + 1, None));
        match (value, &mut conflicts) {
            (Err(Stop::Error(Error::KeyConflict)), Some(conflicts)) => conflicts.push(key),
            (value, _) => pairs.push((key, value?)),
        }
        below = &below[count..];
    }
    let agree = parts.into_iter().all(|part| matches!(part, Part::Object));
    unless_mixed(agree, Value::Object(runtime.keep(&pairs)?))
}
