//! Equality, and the sorting and searching that rest on it, all counted in steps.

use podgate_document::Value as Document;

use super::{BYTES_PER_STEP, Entries, Runtime};
use crate::error::Result;
use crate::value::{List, Map, Value};

/// A document's map is searched from end to end up to this size, and indexed above it.
const MAX_UNINDEXED: usize = 48;

impl<'a> Runtime<'a> {
    /// Sorts entries by key. Equal keys keep their order.
    pub(crate) fn sort_entries(&self, entries: &mut [(Value<'a>, Value<'a>)]) -> Result<'a, ()> {
        let rounds = entries.len().max(1).ilog2() as usize;
        for (key, _) in entries.iter() {
            if !key.is_key() {
                return Err(
                    self.error(format_args!("unsupported map key type: {}", key.type_name()))
                );
            }
            self.step(rounds * (1 + key.weight() / BYTES_PER_STEP))?;
        }
        entries.sort_by(|a, b| a.0.key_order(b.0));
        Ok(())
    }

    /// The value that a map has for `key`.
    pub fn lookup(&self, map: Map<'a>, key: Value<'a>) -> Result<'a, Option<Value<'a>>> {
        self.scan(key.weight())?;
        let sorted = match (map, key) {
            (Map::Document(entries), Value::Str(key)) if entries.len() <= MAX_UNINDEXED => {
                return Ok(Document::Map(entries).find(key).map(Value::from));
            }
            (Map::Document(entries), Value::Str(_)) => self.index(entries)?,
            (Map::Document(_), _) => return Ok(None),
            (Map::Built(entries), _) => entries,
        };
        let found = sorted.binary_search_by(|(other, _)| other.key_order(key));
        Ok(found.ok().map(|index| sorted[index].1))
    }

    fn index(&self, entries: &'a [(&'a str, Document<'a>)]) -> Result<'a, Entries<'a>> {
        let identity = (entries.as_ptr().addr(), entries.len());
        if let Some(index) = self.indexes.borrow().get(&identity) {
            return Ok(index);
        }
        let index = self.collect(Map::Document(entries).iter())?;
        self.sort_entries(index)?;
        self.indexes.borrow_mut().insert(identity, index);
        Ok(index)
    }

    /// CEL's `==`.
    pub fn equal(&self, a: Value<'a>, b: Value<'a>) -> Result<'a, bool> {
        self.step(1 + a.extent().min(b.extent()) / BYTES_PER_STEP)?;
        Ok(match (a, b) {
            (Value::Str(a), Value::Str(b)) | (Value::Type(a), Value::Type(b)) => a == b,
            (Value::Null, Value::Null) | (Value::Optional(None), Value::Optional(None)) => true,
            (Value::Optional(Some(a)), Value::Optional(Some(b))) => {
                self.all_equal([Ok((*a, Some(*b)))])?
            }
            (Value::List(a), Value::List(b)) => {
                let pairs = a.iter().zip(b.iter()).map(|(a, b)| Ok((a, Some(b))));
                a.len() == b.len() && self.all_equal(pairs)?
            }
            (Value::Map(a), Value::Map(b)) => {
                let pairs = a.iter().map(|(key, value)| Ok((value, self.lookup(b, key)?)));
                a.len() == b.len() && self.all_equal(pairs)?
            }
            (Value::Object(a), Value::Object(b)) => {
                let pairs = a.fields.iter().map(|(name, value)| Ok((*value, b.get(name))));
                a.type_name == b.type_name
                    && a.fields.len() == b.fields.len()
                    && self.all_equal(pairs)?
            }
            (Value::Opaque(a), Value::Opaque(b)) => {
                let parts = |parts| Value::List(List::Built(parts));
                a.of == b.of && self.equal(parts(a.parts), parts(b.parts))?
            }
            (Value::Url(a), Value::Url(b)) => a == b,
            (Value::Ip(a), Value::Ip(b)) => a == b,
            (Value::Cidr(a), Value::Cidr(b)) => a == b,
            (Value::Quantity(a), Value::Quantity(b)) => a == b,
            (Value::Semver(a), Value::Semver(b)) => a.compare(b).is_eq(),
            (Value::Format(a), Value::Format(b)) => a.name == b.name,
            _ => a.compare(b).is_ok_and(std::cmp::Ordering::is_eq),
        })
    }

    /// Whether each value has a counterpart, and equals it.
    fn all_equal(
        &self,
        pairs: impl IntoIterator<Item = Result<'a, (Value<'a>, Option<Value<'a>>)>>,
    ) -> Result<'a, bool> {
        self.descend(|| {
            for pair in pairs {
                match pair? {
                    (a, Some(b)) if self.equal(a, b)? => {}
                    _ => return Ok(false),
                }
            }
            Ok(true)
        })
    }

    /// How many of `items` come before the first that equals `wanted`.
    pub fn position(
        &self,
        items: impl Iterator<Item = Value<'a>>,
        wanted: Value<'a>,
    ) -> Result<'a, Option<usize>> {
        for (index, item) in items.enumerate() {
            if self.equal(item, wanted)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }
}
