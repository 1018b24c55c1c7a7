//! Text to trees, by kubectl's rules.

mod builder;
mod json;
mod yaml;

pub use json::{Room, Unread, read_json, read_json_within};
pub use yaml::plain_scalar;

use crate::{Arena, Spans, Value};

/// How deeply lists and maps may nest.
pub const MAX_DEPTH: usize = 200;

/// How much the aliases of one YAML document may stand for. The API server takes no larger object.
pub const MAX_ALIAS_BYTES: usize = 3 << 20;

/// One document of a [`Source`](crate::Source).
#[derive(Clone, Copy, Debug)]
pub struct Document<'a> {
    /// What it says.
    pub value: Value<'a>,
    /// Where it says each part.
    pub spans: &'a Spans<'a>,
}

/// Why text could not be read, and the byte where that showed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{kind}")]
pub struct ReadError {
    /// The reason.
    pub kind: ReadErrorKind,
    /// The byte.
    pub offset: usize,
}

/// The reasons that text cannot be read.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ReadErrorKind {
    /// It is not JSON.
    #[error("invalid JSON: {0}")]
    Json(String),
    /// It is not YAML as kubectl reads it.
    #[error("invalid YAML: {0}")]
    Yaml(String),
    /// It passes [`MAX_DEPTH`].
    #[error("nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    /// It does not fit the room that it was given.
    #[error("more than {} values, or {} maps in lists", .0.values, .0.listed_maps)]
    TooMany(Room),
    /// It passes [`MAX_ALIAS_BYTES`].
    #[error("aliases expand to more than {} MiB", MAX_ALIAS_BYTES >> 20)]
    TooManyAliases,
    /// It holds a NUL byte.
    #[error("a NUL byte: this is not text, or is UTF-16 without a byte order mark")]
    NotText,
}

impl ReadErrorKind {
    pub(crate) fn at(self, offset: usize) -> ReadError {
        ReadError { kind: self, offset }
    }
}

/// Reads `text`, which stands at `base` in its source.
pub(crate) fn documents<'a>(
    arena: &'a Arena,
    text: &'a str,
    base: usize,
) -> Result<Vec<Document<'a>>, ReadError> {
    let Some(inside) = text.trim_start().strip_prefix('{') else {
        return yaml::documents(arena, text, base);
    };
    // A brace opens JSON or a YAML flow map. If neither reads, a quoted key tells which was meant.
    json::documents(arena, text, base).or_else(|as_json| {
        yaml::documents(arena, text, base)
            .map_err(|as_yaml| if inside.trim_start().starts_with('"') { as_json } else { as_yaml })
    })
}
