//! Scalars, lists, maps and objects.

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, ListExpr, LiteralValue, MapExpr, StructExpr};

use super::check::{Checked, Checker};
use super::{CompileError, declarations};
use crate::program::{Element, Node, Scalar};
use crate::types::Type;

pub fn scalar(literal: &LiteralValue) -> (Node, Type<'static>) {
    match literal {
        LiteralValue::Null => (Node::Scalar(Scalar::Null), Type::Null),
        LiteralValue::Boolean(value) => (Node::Scalar(Scalar::Bool(*value.inner())), Type::Bool),
        LiteralValue::Int(value) => (Node::Scalar(Scalar::Int(*value.inner())), Type::Int),
        LiteralValue::UInt(value) => (Node::Scalar(Scalar::Uint(*value.inner())), Type::Uint),
        LiteralValue::Double(value) => (Node::Scalar(Scalar::Double(*value.inner())), Type::Double),
        LiteralValue::String(text) => (Node::Str(text.inner().into()), Type::Str),
        LiteralValue::Bytes(bytes) => (Node::Bytes(bytes.inner().into()), Type::Bytes),
    }
}

/// The types met so far in one position of a literal: the first, and their join.
type Column<'t> = Option<(Type<'t>, Type<'t>)>;

impl<'c, 't> Checker<'c, 't> {
    pub fn list(&mut self, list: &'c ListExpr) -> Checked<'t> {
        let (mut items, mut column) = (Vec::new(), None);
        for (index, item) in list.elements.iter().enumerate() {
            let (element, found) =
                self.element(item, list.optional_indices.binary_search(&index).is_ok())?;
            self.widen(&mut column, item.id, found);
            items.push(element);
        }
        Ok((Node::List(items.into()), Type::List(self.column_type(column))))
    }

    pub fn map(&mut self, map: &'c MapExpr) -> Checked<'t> {
        let (mut entries, mut keys, mut values) = (Vec::new(), None, None);
        for entry in &map.entries {
            let EntryExpr::MapEntry(entry) = &entry.expr else { continue };
            let (key, found) = self.check(&entry.key)?;
            self.widen(&mut keys, entry.key.id, found);
            let (value, found) = self.element(&entry.value, entry.optional)?;
            self.widen(&mut values, entry.value.id, found);
            entries.push((key, value));
        }
        Ok((Node::Map(entries.into()), Type::Map(self.column_type(keys), self.column_type(values))))
    }

    pub fn object(&mut self, id: u64, object: &'c StructExpr) -> Checked<'t> {
        let name = self.compiler.arena.alloc_str(object.type_name.trim_start_matches('.'));
        let built = declarations::constructible(name, self.role)
            .ok_or_else(|| self.undeclared(id, &object.type_name))?;
        let mut fields: Vec<(Box<str>, Element)> = Vec::new();
        for entry in &object.entries {
            let EntryExpr::StructField(field) = &entry.expr else { continue };
            let (element, found) = self.element(&field.value, field.optional)?;
            let expected = self.field(entry.id, built, &field.field)?;
            if !self.types.unify(expected, found) {
                let (name, found) = (&field.field, self.types.settle(found));
                let message = format!(
                    "expected type of field '{name}' is '{expected}' but provided type is '{found}'"
                );
                return Err(self.error(entry.id, message));
            }
            fields.retain(|(earlier, _)| **earlier != field.field);
            fields.push((field.field.as_str().into(), element));
        }
        Ok((Node::Object(built.name().into(), fields.into()), built))
    }

    fn element(
        &mut self,
        item: &'c IdedExpr,
        optional: bool,
    ) -> Result<(Element, Type<'t>), CompileError> {
        let (value, found) = self.check(item)?;
        let found = match self.types.resolve(found) {
            _ if !optional => found,
            Type::Optional(inner) => *inner,
            Type::Dyn => Type::Dyn,
            other => {
                return Err(self.mismatch(item.id, Type::Optional(self.types.keep(other)), other));
            }
        };
        Ok((Element { value, optional }, found))
    }

    fn widen(&mut self, column: &mut Column<'t>, id: u64, found: Type<'t>) {
        *column = Some(match *column {
            None => (found, found),
            Some((first, joined)) => {
                self.alike.push((id, first, found));
                (first, self.types.join(joined, found))
            }
        });
    }

    fn column_type(&mut self, column: Column<'t>) -> &'t Type<'t> {
        let joined = column.map_or_else(|| self.types.unknown(), |(_, joined)| joined);
        self.types.keep(self.types.resolve(joined))
    }
}
