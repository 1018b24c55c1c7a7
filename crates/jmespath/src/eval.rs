//! Running a compiled expression.

use jmespath::ast::Comparator;
use podgate_document::{Arena, MAX_DEPTH, Value};

use crate::compile::{Node, hole_index};
use crate::go::number;
use crate::{Environment, Error, Result, Root, functions};

/// The largest text or tree that an expression may build. The API server takes no larger object.
pub(crate) const MAX_BYTES: usize = 4 << 20;
pub(crate) const BYTES_PER_STEP: usize = 16;
pub(crate) const TOO_LARGE: Error<'static> = Error::Failed("a value is too large or too deep");

pub(crate) struct Search<'s, 'a> {
    pub environment: &'s dyn Environment<'a>,
    pub arena: &'a Arena,
    pub holes: &'s [&'a str],
}

/// Pays for reading all of `value`. A list can hold the same list many times over, so a short
/// expression can build a tree that is far too large to compare or print.
pub fn weigh<'a>(environment: &dyn Environment<'a>, value: Value<'a>) -> Result<'a> {
    fn room_after(value: Value<'_>, room: usize, depth: usize) -> Option<usize> {
        let room = room.checked_sub(4 + value.text().len()).filter(|_| depth <= MAX_DEPTH)?;
        let room = (value.items().iter())
            .try_fold(room, |room, &item| room_after(item, room, depth + 1))?;
        value.entries().iter().try_fold(room, |room, &(key, item)| {
            room_after(item, room.checked_sub(key.len())?, depth + 1)
        })
    }
    let left = room_after(value, MAX_BYTES, 0);
    environment.spend((MAX_BYTES - left.unwrap_or(0)) / BYTES_PER_STEP)?;
    left.map(|_| value).ok_or(TOO_LARGE)
}

fn is_truthy(value: Value<'_>) -> bool {
    !matches!(
        value,
        Value::Null | Value::Bool(false) | Value::Str("") | Value::List([]) | Value::Map([])
    )
}

impl<'a> Search<'_, 'a> {
    pub(crate) fn eval(&self, node: &Node, current: Root<'_, 'a>) -> Result<'a> {
        let arena = self.arena;
        let data = || match current {
            Root::Data(value) => Ok(value),
            Root::Variables(_) => Err(Error::Failed("variables can only be read by name")),
        };
        let is_nothing = matches!(current, Root::Data(Value::Null));
        Ok(match node {
            Node::Current => data()?,
            Node::Literal(constant) => weigh(self.environment, constant.open(arena))?,
            Node::Text(text) => self.filled(text)?.into(),
            Node::Key(key) => self.follow(current, &[self.filled(key)?.into()])?,
            Node::Path(path) => self.follow(current, path)?,
            Node::Index(index) => {
                let items = data()?.items();
                let index = if *index < 0 { items.len() as i32 + index } else { *index };
                items.get(index as usize).copied().unwrap_or_default()
            }
            Node::Slice(bounds, step) => match data()? {
                Value::List(items) => slice(arena, items, *bounds, *step),
                _ => Value::Null,
            },
            Node::Dot(both) => self.eval(&both[1], Root::Data(self.eval(&both[0], current)?))?,
            Node::Pipe(both) => self.on(&both[1], self.or_null(&both[0], current)?)?,
            Node::Project(both) => self.project(self.or_null(&both[0], current)?, &both[1])?,
            Node::Filter(both) => match is_truthy(self.or_null(&both[0], current)?) {
                true => self.eval(&both[1], current)?,
                false => Value::Null,
            },
            Node::Flatten(list) => self.flatten(self.eval(list, current)?)?,
            Node::Values(map) => match self.eval(map, current)? {
                Value::Map(entries) => arena.list(entries.iter().map(|entry| entry.1)),
                _ => Value::Null,
            },
            Node::Quiet(node) => match self.eval(node, current) {
                Err(Error::UnknownKey(_) | Error::Failed(_)) => Value::Null,
                other => other?,
            },
            Node::Not(node) => (!is_truthy(self.or_null(node, current)?)).into(),
            Node::And(both) => match self.or_null(&both[0], current)? {
                first if is_truthy(first) => self.eval(&both[1], current)?,
                first => first,
            },
            Node::Or(both) => match self.or_null(&both[0], current)? {
                first if is_truthy(first) => first,
                _ => self.or_null(&both[1], current)?,
            },
            Node::Compare(comparator, both) => {
                let left = self.or_null(&both[0], current)?;
                self.compare(comparator, left, self.or_null(&both[1], current)?)?
            }
            Node::List(_) | Node::Map(_) if is_nothing => Value::Null,
            Node::List(nodes) => Value::List(self.all(nodes.iter(), current)?),
            Node::Map(entries) => {
                let values = self.all(entries.iter().map(|entry| &entry.1), current)?;
                arena.map(
                    entries.iter().map(|entry| arena.str(&entry.0)).zip(values.iter().copied()),
                )
            }
            Node::Reference(_) => Value::Null,
            Node::Call(call) => {
                functions::call(self, call, self.all(call.arguments.iter(), current)?)?
            }
        })
    }

    /// The node's value on `data`, where a missing key counts as null.
    pub(crate) fn on(&self, node: &Node, data: Value<'a>) -> Result<'a> {
        self.or_null(node, Root::Data(data))
    }

    fn or_null(&self, node: &Node, current: Root<'_, 'a>) -> Result<'a> {
        match self.eval(node, current) {
            Err(Error::UnknownKey(_)) => Ok(Value::Null),
            other => other,
        }
    }

    fn all<'n>(
        &self,
        nodes: impl ExactSizeIterator<Item = &'n Node>,
        current: Root<'_, 'a>,
    ) -> Result<'a, &'a [Value<'a>]> {
        self.environment.spend(nodes.len())?;
        self.collect(nodes.map(|node| self.or_null(node, current)))
    }

    pub(crate) fn collect(
        &self,
        results: impl Iterator<Item = Result<'a>>,
    ) -> Result<'a, &'a [Value<'a>]> {
        let mut failure = None;
        let values = results.map_while(|result| result.map_err(|error| failure = Some(error)).ok());
        let values = self.arena.collect(values);
        failure.map_or(Ok(values), Err)
    }

    fn follow(&self, current: Root<'_, 'a>, path: &[Box<str>]) -> Result<'a> {
        let (start, rest) = match current {
            Root::Data(value) => (value, path),
            Root::Variables(variables) => variables.resolve(path)?,
        };
        rest.iter().try_fold(start, |value, key| match value {
            Value::Map(entries) => {
                if entries.len() > BYTES_PER_STEP {
                    self.environment.spend(entries.len() / BYTES_PER_STEP)?;
                }
                value.find(key).ok_or_else(|| Error::UnknownKey(self.arena.str(key)))
            }
            _ => Ok(Value::Null),
        })
    }

    fn project(&self, list: Value<'a>, each: &Node) -> Result<'a> {
        let Value::List(items) = list else { return Ok(Value::Null) };
        self.environment.spend(items.len())?;
        let results = items.iter().map(|&item| self.on(each, item));
        self.collect(results.filter(|result| !matches!(result, Ok(Value::Null)))).map(Value::List)
    }

    fn flatten(&self, list: Value<'a>) -> Result<'a> {
        let Value::List(items) = list else { return Ok(Value::Null) };
        if !items.iter().any(|item| matches!(item, Value::List(_))) {
            return Ok(list);
        }
        let inner = |item: &'a Value<'a>| match item {
            Value::List(inner) => *inner,
            _ => std::slice::from_ref(item),
        };
        let count: usize = items.iter().map(|item| inner(item).len()).sum();
        self.reserve(count * BYTES_PER_STEP)?;
        Ok(self.arena.list(items.iter().flat_map(inner).copied()))
    }

    fn compare(&self, comparator: &Comparator, left: Value<'a>, right: Value<'a>) -> Result<'a> {
        let ordered = |holds: fn(&f64, &f64) -> bool| {
            number(left).zip(number(right)).map_or(Value::Null, |(a, b)| holds(&a, &b).into())
        };
        Ok(match comparator {
            Comparator::Equal => (weigh(self.environment, left)? == right).into(),
            Comparator::NotEqual => (weigh(self.environment, left)? != right).into(),
            Comparator::LessThan => ordered(f64::lt),
            Comparator::LessThanEqual => ordered(f64::le),
            Comparator::GreaterThan => ordered(f64::gt),
            Comparator::GreaterThanEqual => ordered(f64::ge),
        })
    }

    fn filled(&self, text: &str) -> Result<'a, &'a str> {
        let mut filled = String::new();
        for c in text.chars() {
            match hole_index(c).and_then(|index| self.holes.get(index)) {
                Some(text) => filled.push_str(text),
                None => filled.push(c),
            }
        }
        self.reserve(filled.len())?;
        Ok(self.arena.str(&filled))
    }

    /// Pays for a result of this size, before it is built.
    pub(crate) fn reserve(&self, bytes: usize) -> Result<'a, ()> {
        if bytes > MAX_BYTES {
            Err(TOO_LARGE)
        } else {
            self.environment.spend(bytes / BYTES_PER_STEP)
        }
    }
}

fn slice<'a>(
    arena: &'a Arena,
    items: &[Value<'a>],
    [start, stop]: [Option<i32>; 2],
    step: i32,
) -> Value<'a> {
    let length = items.len() as i64;
    let (lowest, highest) = if step > 0 { (0, length) } else { (-1, length - 1) };
    let place =
        |index: i32| (i64::from(index) + if index < 0 { length } else { 0 }).clamp(lowest, highest);
    let stride = step.unsigned_abs() as usize;
    let item = |index: i64| items[index as usize];
    if step > 0 {
        arena.list(
            (start.map_or(lowest, place)..stop.map_or(highest, place)).step_by(stride).map(item),
        )
    } else {
        let range = stop.map_or(lowest, place) + 1..=start.map_or(highest, place);
        arena.list(range.rev().step_by(stride).map(item))
    }
}
