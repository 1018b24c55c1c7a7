//! Lists, maps and objects that an expression builds.

use super::{Evaluation, Scope};
use crate::error::Result;
use crate::go;
use crate::program::{Element, Node};
use crate::value::{List, Object, Value};

/// The API server's prices for building a literal.
const LIST_COST: usize = 10;
const MAP_COST: usize = 30;
const OBJECT_COST: usize = 40;

impl<'a> Evaluation<'a> {
    fn element(&self, element: &'a Element, scope: Scope<'_, 'a>) -> Result<'a, Option<Value<'a>>> {
        match self.eval(&element.value, scope)? {
            value if !element.optional => Ok(Some(value)),
            Value::Optional(value) => Ok(value.copied()),
            other => Err(self.runtime.error(format_args!(
                "cannot initialize optional list element from non-optional value {}",
                go::Plain(other)
            ))),
        }
    }

    pub(super) fn list(
        &self,
        node: &Node,
        items: &'a [Element],
        scope: Scope<'_, 'a>,
    ) -> Result<'a> {
        self.runtime.charge(if node.is_literal() { 0 } else { LIST_COST })?;
        let mut list = self.runtime.buffer();
        for item in items {
            if let Some(value) = self.element(item, scope)? {
                list.push(value)?;
            }
        }
        Ok(Value::List(List::Built(list.finish())))
    }

    pub(super) fn map(
        &self,
        node: &Node,
        entries: &'a [(Node, Element)],
        scope: Scope<'_, 'a>,
    ) -> Result<'a> {
        self.runtime.charge(if node.is_literal() { 0 } else { MAP_COST })?;
        let mut map = self.runtime.buffer();
        for (key, item) in entries {
            let key = self.eval(key, scope)?;
            if let Some(value) = self.element(item, scope)? {
                map.push((key, value))?;
            }
        }
        self.runtime.map_of(map.finish())
    }

    pub(super) fn object(
        &self,
        type_name: &'a str,
        fields: &'a [(Box<str>, Element)],
        scope: Scope<'_, 'a>,
    ) -> Result<'a> {
        self.runtime.charge(OBJECT_COST)?;
        let mut built = self.runtime.buffer();
        for (name, item) in fields {
            if let Some(value) = self.element(item, scope)? {
                built.push((&**name, value))?;
            }
        }
        Ok(Value::Object(self.runtime.keep(Object { type_name, fields: built.finish() })?))
    }
}
