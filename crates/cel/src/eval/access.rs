//! Fields and indexes.

use std::fmt;

use super::{Evaluation, Scope};
use crate::error::{Error, Result};
use crate::go;
use crate::program::{Absent, Node};
use crate::value::{List, Map, Value};

impl<'a> Evaluation<'a> {
    pub(super) fn select(
        &self,
        operand: &'a Node,
        field: &'a str,
        absent: Absent,
        scope: Scope<'_, 'a>,
    ) -> Result<'a> {
        self.access(self.eval(operand, scope)?, Value::Str(field), absent)
    }

    pub(super) fn index(
        &self,
        [operand, key]: &'a [Node; 2],
        absent: Absent,
        scope: Scope<'_, 'a>,
    ) -> Result<'a> {
        let container = self.eval(operand, scope)?;
        if let Value::Optional(None) = container {
            return Ok(container);
        }
        let key = self.eval(key, scope)?;
        if !key.is_key() {
            let found = match key {
                Value::Null => "<nil>",
                Value::List(List::Document(_)) => "[]interface {}",
                Value::Map(Map::Document(_)) => "map[string]interface {}",
                other => go::type_of(other),
            };
            return Err(self.runtime.error(format_args!("invalid qualifier type: {found}")));
        }
        self.access(container, key, absent)
    }

    pub(super) fn has(
        &self,
        operand: &'a Node,
        field: &'a str,
        scope: Scope<'_, 'a>,
    ) -> Result<'a> {
        let container = match self.eval(operand, scope)? {
            Value::Optional(Some(inner)) => *inner,
            other => other,
        };
        Ok(Value::Bool(self.find(container, Value::Str(field))?.is_some()))
    }

    fn access(&self, container: Value<'a>, key: Value<'a>, absent: Absent) -> Result<'a> {
        self.runtime.charge(1)?;
        match container {
            // After one optional step, the rest of a chain is optional too.
            Value::Optional(None) => Ok(container),
            Value::Optional(Some(inner)) => self.runtime.optional(self.find(*inner, key)?),
            _ if absent == Absent::None => self.runtime.optional(self.find(container, key)?),
            _ => self.find(container, key)?.ok_or_else(|| self.missing(container, key)),
        }
    }

    fn find(&self, container: Value<'a>, key: Value<'a>) -> Result<'a, Option<Value<'a>>> {
        match (container, key) {
            (Value::Map(map), _) => self.runtime.lookup(map, key),
            (Value::List(list), _) => Ok(self.position(key)?.and_then(|index| list.get(index))),
            (Value::Object(object), Value::Str(field)) => Ok(object.get(field)),
            _ => Ok(None),
        }
    }

    /// The index of a list that `key` stands for, unless it is negative.
    fn position(&self, key: Value<'a>) -> Result<'a, Option<usize>> {
        let refuse = |message: fmt::Arguments<'_>| Err(self.runtime.error(message));
        match key {
            Value::Int(index) => Ok(index.try_into().ok()),
            Value::Uint(index) => Ok(index.try_into().ok()),
            Value::Double(index) if index.fract() == 0.0 => Ok((index as i64).try_into().ok()),
            Value::Double(_) => {
                refuse(format_args!("unsupported index value {} in list", go::Plain(key)))
            }
            _ => refuse(format_args!("unsupported index type '{}' in list", key.type_name())),
        }
    }

    fn missing(&self, container: Value<'a>, key: Value<'a>) -> Error<'a> {
        let printed = go::Plain(key);
        match (container, key) {
            (Value::List(_), _) => {
                self.runtime.error(format_args!("index out of bounds: {printed}"))
            }
            (_, Value::Str(key)) => Error::NoSuchKey(key),
            _ => self.runtime.error(format_args!("no such key: {printed}")),
        }
    }
}
