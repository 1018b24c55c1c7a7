//! Typed reading of a [`Node`] through serde, with errors that know their place.

use std::fmt;

use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer};
use serde::de::{
    self, DeserializeSeed, Deserializer, Expected, MapAccess, SeqAccess, Unexpected, Visitor,
};
use serde::{Deserialize, forward_to_deserialize_any};

use crate::{Node, Path, Value};

/// What is wrong with a part of a document.
#[derive(Clone, Debug, PartialEq)]
pub struct Invalid<'a> {
    /// Where the fault is.
    pub path: Path<'a>,
    /// What it is.
    pub message: String,
}

impl<'a> Node<'a> {
    /// Reads the node as a `T`. A field set to null counts as absent.
    pub fn decode<T: Deserialize<'a>>(self) -> Result<T, Invalid<'a>> {
        seed_at(std::marker::PhantomData, self)
    }

    /// The same, where a node that is null or missing reads as the default.
    pub fn decode_or_default<T: Deserialize<'a> + Default>(self) -> Result<T, Invalid<'a>> {
        self.decode().map(Option::unwrap_or_default)
    }

    /// An error at this node.
    pub fn invalid(self, message: impl fmt::Display) -> Invalid<'a> {
        Invalid { path: self.path(), message: message.to_string() }
    }
}

/// The known name that `word` most likely stands for.
pub fn nearest<'k>(word: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    let word = word.to_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&word, &name.to_lowercase());
    known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

impl fmt::Display for Invalid<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_root() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Invalid<'_> {}

impl de::Error for Invalid<'_> {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self { path: Path::ROOT, message: message.to_string() }
    }

    fn invalid_type(found: Unexpected<'_>, wanted: &dyn Expected) -> Self {
        match (found, wanted.to_string().as_str()) {
            // YAML reads `no` and `1.10` as something else than their author meant.
            (
                Unexpected::Bool(_)
                | Unexpected::Signed(_)
                | Unexpected::Unsigned(_)
                | Unexpected::Float(_),
                "a string" | "a borrowed string",
            ) => Self::custom(format_args!(
                "invalid type: {found}, expected a string; put it in quotes"
            )),
            (_, wanted) => Self::custom(format_args!(
                "invalid type: {found}, expected {}",
                wanted.replace("borrowed ", "")
            )),
        }
    }

    fn unknown_field(field: &str, known: &'static [&'static str]) -> Self {
        Self::custom(match nearest(field, known.iter().copied()) {
            Some(name) => format!("unknown field `{field}`; the nearest known field is `{name}`"),
            None => format!("unknown field `{field}`"),
        })
    }
}

fn seed_at<'a, S: DeserializeSeed<'a>>(seed: S, node: Node<'a>) -> Result<S::Value, Invalid<'a>> {
    seed.deserialize(Decoder(node)).map_err(|error| locate(error, node))
}

/// The innermost node that an error passes through is its place.
fn locate<'a>(error: Invalid<'a>, node: Node<'a>) -> Invalid<'a> {
    if error.path.is_root() { Invalid { path: node.path(), ..error } } else { error }
}

struct Decoder<'a>(Node<'a>);

impl<'a> Deserializer<'a> for Decoder<'a> {
    type Error = Invalid<'a>;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        match self.0.value() {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(value),
            Value::Int(value) => visitor.visit_i64(value),
            Value::Float(value) => visitor.visit_f64(value),
            Value::Str(value) => visitor.visit_borrowed_str(value),
            Value::List(_) => visitor.visit_seq(Items(self.0.items())),
            Value::Map(_) => visitor.visit_map(Entries { rest: self.0.entries(), value: self.0 }),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        if !matches!(self.0.value(), Value::Map(_) | Value::Null) {
            return Err(self
                .0
                .invalid(format_args!("expected a map, found {}", self.0.type_name())));
        }
        let rest =
            self.0.entries().filter(|(key, value)| !(value.is_null() && fields.contains(key)));
        visitor.visit_map(Entries { rest, value: self.0 })
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        match self.0.value() {
            Value::Str(name) => visitor.visit_enum(BorrowedStrDeserializer::new(name)),
            Value::Map([_]) => {
                let entries = Entries { rest: self.0.entries(), value: self.0 };
                visitor.visit_enum(MapAccessDeserializer::new(entries))
            }
            other => Err(de::Error::unknown_variant(&other.to_string(), variants)),
        }
    }

    forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        seq tuple tuple_struct map identifier ignored_any
    }
}

struct Items<I>(I);

impl<'a, I: Iterator<Item = Node<'a>>> SeqAccess<'a> for Items<I> {
    type Error = Invalid<'a>;

    fn next_element_seed<S: DeserializeSeed<'a>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Self::Error> {
        self.0.next().map(|item| seed_at(seed, item)).transpose()
    }
}

struct Entries<'a, I> {
    rest: I,
    value: Node<'a>,
}

impl<'a, I: Iterator<Item = (&'a str, Node<'a>)>> MapAccess<'a> for Entries<'a, I> {
    type Error = Invalid<'a>;

    fn next_key_seed<S: DeserializeSeed<'a>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Self::Error> {
        let Some((key, value)) = self.rest.next() else { return Ok(None) };
        self.value = value;
        let key = seed.deserialize(BorrowedStrDeserializer::new(key));
        key.map(Some).map_err(|error| locate(error, value))
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(
        &mut self,
        seed: S,
    ) -> Result<S::Value, Self::Error> {
        seed_at(seed, self.value)
    }
}
