use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::{Arena, ReadError, Value, read_json};

/// A value kept beyond its arena, as compact JSON: small, cheap to clone and shared among threads.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stored(Arc<str>);

impl Stored {
    /// Keeps a copy of `value`.
    pub fn new(value: Value<'_>) -> Self {
        Self(value.to_string().into())
    }

    /// Keeps one JSON value.
    pub fn from_json(text: &str) -> Result<Self, ReadError> {
        read_json(&Arena::new(), text).map(Self::new)
    }

    /// The value, in `arena`.
    pub fn open<'a>(&self, arena: &'a Arena) -> Value<'a> {
        // Only a value built past the nesting limit can fail to read back.
        read_json(arena, arena.str(&self.0)).unwrap_or_default()
    }

    /// The value as compact JSON.
    pub fn as_json(&self) -> &str {
        &self.0
    }
}

impl Serialize for Stored {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        read_json(&Arena::new(), &self.0).map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Stored {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        Self::from_json(&value.to_string()).map_err(de::Error::custom)
    }
}
