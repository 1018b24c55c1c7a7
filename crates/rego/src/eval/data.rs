//! What a program reads from outside: `input` and `data`, and their replacements by `with`.

use podgate_document::Value as Document;

use super::Machine;
use super::rules::{Leaf, Outcome, Part, assemble};
use crate::error::{Error, Result, defined};
use crate::program::{Expr, Program, RuleId, Target};
use crate::runtime::Runtime;
use crate::value::{Types, Value};

/// The documents stored below `data`. A program asks only for the parts that it reads.
pub trait Data<'a> {
    /// Calls `found` with each document, and its path, that lies along `pattern`, in which `None`
    /// is any key. It may give more than those, but no path twice.
    fn read(
        &self,
        pattern: &[Option<&'a str>],
        found: &mut dyn FnMut(&[&'a str], Document<'a>),
    ) -> Result<(), Error>;
}

/// No stored documents.
pub struct NoData;

impl<'a> Data<'a> for NoData {
    fn read(
        &self,
        _: &[Option<&'a str>],
        _: &mut dyn FnMut(&[&'a str], Document<'a>),
    ) -> Result<(), Error> {
        Ok(())
    }
}

/// Everything that a `with` changes.
pub(super) struct Context<'a> {
    pub input: Value<'a>,
    pub outcomes: Vec<Option<Outcome<'a>>>,
    replacements: Vec<(&'a Target, Value<'a>)>,
}

impl<'a> Context<'a> {
    pub fn new(program: &Program, input: Value<'a>) -> Self {
        Self { input, outcomes: vec![None; program.rules.len()], replacements: Vec::new() }
    }

    pub fn replaces(&self, rule: RuleId) -> bool {
        self.replacements.iter().any(|it| matches!(it.0, Target::Rule(id) if *id == rule))
    }
}

impl<'a> Machine<'_, 'a> {
    /// The current context, with `replacements` made.
    pub(super) fn replaced(&mut self, replacements: &'a [(Target, Expr)]) -> Result<Context<'a>> {
        self.runtime.step(self.program.rules.len())?;
        let mut context = Context::new(self.program, self.context.input);
        context.replacements.clone_from(&self.context.replacements);
        for (target, value) in replacements {
            let value = self.eval(value)?;
            match target {
                Target::Input(path) => {
                    context.input = put(self.runtime, context.input, path, value)?
                }
                _ => context.replacements.push((target, value)),
            }
        }
        for &(target, value) in &context.replacements {
            if let Target::Rule(id) = target {
                context.outcomes[*id] = Some(Outcome { value: Some(value), conflicts: &[] });
            }
        }
        Ok(context)
    }

    /// `data` outside the rules, with at least what lies along `keys`.
    pub(super) fn stored(&mut self, keys: &'a [Option<Expr>]) -> Result<Value<'a>> {
        let mut pattern = Vec::with_capacity(keys.len());
        for key in keys {
            pattern
                .push(key.as_ref().map(|key| self.eval(key)).transpose()?.and_then(Value::as_str));
        }
        self.runtime.step(4 * keys.len())?;
        let stored = match self.data_read.get(&pattern) {
            Some(&stored) => stored,
            None => {
                self.read(&pattern).inspect(|&stored| _ = self.data_read.insert(pattern, stored))?
            }
        };
        self.context.replacements.iter().try_fold(stored, |stored, &(target, value)| match target {
            Target::Data(path) => put(self.runtime, stored, path, value),
            _ => Ok(stored),
        })
    }

    fn read(&self, pattern: &[Option<&'a str>]) -> Result<Value<'a>> {
        let (runtime, mut leaves) = (self.runtime, Vec::new());
        self.data.read(pattern, &mut |path, document| {
            let path = runtime.arena.collect(path.iter().map(|&key| Value::Str(key)));
            leaves.push(Leaf { path, part: Part::Value(document.into()) });
        })?;
        runtime.reserve::<Value>(
            leaves.iter().map(|leaf| leaf.path.len()).sum::<usize>() + pattern.len(),
        )?;
        let mut conflicts = Vec::new();
        let stored = assemble(runtime, &mut leaves, &mut conflicts);
        if conflicts.is_empty() { stored } else { Err(Error::KeyConflict.into()) }
    }
}

/// `whole` with `value` at `path`. Whatever is in the way gives place to an object.
fn put<'a>(
    runtime: &Runtime<'a>,
    whole: Value<'a>,
    path: &'a [String],
    value: Value<'a>,
) -> Result<Value<'a>> {
    let Some((key, rest)) = path.split_first() else { return Ok(value) };
    let whole = if whole.is(Types::OBJECT) { whole } else { Value::Object(&[]) };
    let inner = defined(runtime.get(whole, Value::Str(key)))?.unwrap_or(Value::Null);
    let mut pairs = runtime.pairs(whole)?.into_owned();
    pairs.push((Value::Str(key), put(runtime, inner, rest, value)?));
    runtime.object(pairs)
}
