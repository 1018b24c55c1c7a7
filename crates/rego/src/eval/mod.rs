//! Runs a program: a depth-first search for the ways in which all steps of a body succeed.

mod data;
mod rules;

use std::mem;

use podgate_document::Value as Document;

use self::data::Context;
pub use self::data::{Data, NoData};
use crate::builtins::MAX_ARGUMENTS;
use crate::error::{Error, Result, Stop, defined, require};
use crate::program::{Expr, Loop, Program, Slot, Step};
use crate::runtime::Runtime;
use crate::syntax::Shape;
use crate::value::{Types, Value};

impl Program {
    /// The value of the entry rule, or `None` if it is undefined.
    pub fn evaluate<'a>(
        &'a self,
        runtime: &Runtime<'a>,
        input: Document<'a>,
        data: &dyn Data<'a>,
    ) -> Result<Option<Value<'a>>, Error> {
        let mut machine = Machine {
            program: self,
            runtime,
            data,
            context: Context::new(self, input.into()),
            constants: vec![None; self.constants],
            data_read: foldhash::HashMap::default(),
            stack: Vec::with_capacity(STACK_SLOTS),
            frame: 0,
        };
        defined(machine.rule(self.entry))
    }
}

const STACK_SLOTS: usize = 64;

/// Whether a search goes on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Search {
    Continue,
    Done,
}

type Searched = Result<Search, Error>;
/// What to do each time that a body succeeds.
type Then<'t, 'm, 'a> = &'t mut dyn FnMut(&mut Machine<'m, 'a>) -> Searched;

struct Machine<'m, 'a> {
    program: &'a Program,
    runtime: &'m Runtime<'a>,
    data: &'m dyn Data<'a>,
    context: Context<'a>,
    constants: Vec<Option<Value<'a>>>,
    data_read: foldhash::HashMap<Vec<Option<&'a str>>, Value<'a>>,
    /// The variables of the clauses being run. Those of the innermost start at `frame`.
    stack: Vec<Value<'a>>,
    frame: usize,
}

impl<'m, 'a> Machine<'m, 'a> {
    #[inline]
    fn bind(&mut self, slot: Slot, value: Value<'a>) {
        self.stack[self.frame + slot] = value;
    }

    fn search(&mut self, steps: &'a [Step], then: Then<'_, 'm, 'a>) -> Searched {
        let runtime = self.runtime;
        for (index, step) in steps.iter().enumerate() {
            runtime.step(1)?;
            let rest = &steps[index + 1..];
            match step {
                Step::Each(each) => {
                    let Some(collection) = defined(self.eval(&each.collection))? else {
                        return Ok(Search::Continue);
                    };
                    return self.each(each, collection, &mut |this| this.search(rest, then));
                }
                Step::Walk(root, slot) => {
                    let Some(root) = defined(self.eval(root))? else { return Ok(Search::Continue) };
                    return self
                        .walk(root, &mut Vec::new(), *slot, &mut |this| this.search(rest, then));
                }
                Step::With(replacements, inner) => {
                    let Some(mut other) = defined(self.replaced(replacements))? else {
                        return Ok(Search::Continue);
                    };
                    // The rest of the body runs in the outer context again.
                    mem::swap(&mut self.context, &mut other);
                    let searched = runtime.nested(|| {
                        self.search(inner, &mut |this| {
                            mem::swap(&mut this.context, &mut other);
                            let searched = this.search(rest, then);
                            mem::swap(&mut this.context, &mut other);
                            searched
                        })
                    });
                    self.context = other;
                    return searched;
                }
                _ if defined(self.check(step))?.is_none() => return Ok(Search::Continue),
                _ => {}
            }
        }
        then(self)
    }

    /// Runs a step that succeeds at most once.
    #[inline]
    fn check(&mut self, step: &'a Step) -> Result<()> {
        match step {
            Step::Let(slot, value) => self.eval(value).map(|value| self.bind(*slot, value)),
            Step::Test(value) => require(!matches!(self.eval(value)?, Value::Bool(false))),
            Step::Equal(left, right) => {
                let (left, right) = (self.eval(left)?, self.eval(right)?);
                require(self.runtime.equal(left, right)?)
            }
            Step::HasShape(slot, shape, size) => {
                let value = self.stack[self.frame + slot];
                require(value.is(Types::from(*shape)) && value.len() == *size)
            }
            Step::Not(steps) => require(!self.succeeds(steps)?),
            Step::Every(each, steps) => {
                let collection = self.eval(&each.collection)?;
                require(collection.is(Types::COLLECTION))?;
                let until_failure = self.each(each, collection, &mut |this| {
                    Ok(if this.succeeds(steps)? { Search::Continue } else { Search::Done })
                });
                require(until_failure? == Search::Continue)
            }
            Step::Each(_) | Step::Walk(..) | Step::With(..) => Ok(()),
        }
    }

    fn succeeds(&mut self, steps: &'a [Step]) -> Result<bool, Error> {
        let runtime = self.runtime;
        Ok(runtime.nested(|| self.search(steps, &mut |_| Ok(Search::Done)))? == Search::Done)
    }

    fn each(&mut self, each: &Loop, collection: Value<'a>, then: Then<'_, 'm, 'a>) -> Searched {
        let runtime = self.runtime;
        let sorted = collection.is(Types::OBJECT).then(|| runtime.pairs(collection)).transpose()?;
        runtime.nested(|| {
            for (index, item) in collection.items().enumerate() {
                let (key, value) = match (&sorted, collection) {
                    (Some(pairs), _) => pairs[index],
                    (None, Value::Set(_)) => (item, item),
                    (None, _) => (index.into(), item),
                };
                runtime.step(1)?;
                self.bind(each.key, key);
                self.bind(each.value, value);
                if then(self)? == Search::Done {
                    return Ok(Search::Done);
                }
            }
            Ok(Search::Continue)
        })
    }

    fn walk(
        &mut self,
        value: Value<'a>,
        path: &mut Vec<Value<'a>>,
        slot: Slot,
        then: Then<'_, 'm, 'a>,
    ) -> Searched {
        let runtime = self.runtime;
        self.bind(slot, Value::Array(runtime.keep(&[Value::Array(runtime.keep(path)?), value])?));
        runtime.nested(|| {
            let mut searched = then(self)?;
            for &(key, inner) in &*runtime.pairs(value)? {
                if searched == Search::Continue {
                    path.push(key);
                    searched = self.walk(inner, path, slot, then)?;
                    path.pop();
                }
            }
            Ok(searched)
        })
    }

    #[inline]
    fn eval(&mut self, expr: &'a Expr) -> Result<Value<'a>> {
        match expr {
            Expr::Var(slot) => Ok(self.stack[self.frame + slot]),
            Expr::Scalar(scalar) => Ok(scalar.into()),
            Expr::Input => Ok(self.context.input),
            _ => self.eval_compound(expr),
        }
    }

    fn eval_compound(&mut self, expr: &'a Expr) -> Result<Value<'a>> {
        let runtime = self.runtime;
        match expr {
            Expr::Var(_) | Expr::Scalar(_) | Expr::Input => self.eval(expr),
            Expr::Get(root, keys) => {
                let root = match (&**root, keys.first()) {
                    (Expr::Rule(id), Some(key)) => self.rule_for_key(*id, key)?,
                    _ => self.eval(root)?,
                };
                keys.iter().try_fold(root, |value, key| runtime.get(value, self.eval(key)?))
            }
            Expr::Builtin(builtin, arguments) => {
                let mut values = [Value::Null; MAX_ARGUMENTS];
                for (value, argument) in values.iter_mut().zip(arguments) {
                    *value = self.eval(argument)?;
                }
                builtin.call(runtime, &values)
            }
            Expr::Function(id, arguments) => self.call(*id, arguments),
            Expr::Rule(id) => self.rule(*id),
            Expr::Data(keys) => self.stored(keys),
            Expr::Constant(index, value) => match self.constants[*index] {
                Some(value) => Ok(value),
                None => self.eval(value).inspect(|&value| self.constants[*index] = Some(value)),
            },
            Expr::Collection(shape, items) => {
                let mut values = Vec::with_capacity(items.len());
                runtime.nested(|| self.append(items, &mut values))?;
                self.collection(*shape, &values, |_, later| Ok(later))
            }
            Expr::Comprehension(shape, head, steps) => {
                let mut values = Vec::new();
                runtime.nested(|| {
                    self.search(steps, &mut |this| {
                        runtime.reserve::<Value>(head.len())?;
                        defined(this.append(head, &mut values)).map(|_| Search::Continue)
                    })
                })?;
                self.collection(*shape, &values, |earlier, later| {
                    let is_same = runtime.equal(earlier, later)?;
                    if is_same { Ok(earlier) } else { Err(Stop::Error(Error::KeyConflict)) }
                })
            }
        }
    }

    /// Appends the values of all `exprs`, or of none.
    fn append(&mut self, exprs: &'a [Expr], values: &mut Vec<Value<'a>>) -> Result<()> {
        let length = values.len();
        let appended = exprs.iter().try_for_each(|expr| self.eval(expr).map(|it| values.push(it)));
        appended.inspect_err(|_| values.truncate(length))
    }

    fn collection(
        &self,
        shape: Shape,
        values: &[Value<'a>],
        settle: impl Fn(Value<'a>, Value<'a>) -> Result<Value<'a>>,
    ) -> Result<Value<'a>> {
        match shape {
            Shape::Array => Ok(Value::Array(self.runtime.keep(values)?)),
            Shape::Set => self.runtime.set(values.iter().copied()),
            Shape::Object => {
                let pairs = values.chunks_exact(2).map(|pair| (pair[0], pair[1]));
                self.runtime.object_with(pairs.collect(), settle)
            }
        }
    }
}
