//! Patterns: the shape that an object must have.

mod anchor;
mod check;
mod scalar;

use podgate_document::Value;
use podgate_jmespath::wildcard;

pub(crate) use self::anchor::Anchor;
pub(crate) use self::check::{Mismatch, Severity};
use self::scalar::Scalar;
pub(crate) use self::scalar::Test;

#[derive(Debug)]
pub(crate) enum Pattern {
    Scalar(Scalar),
    List(Vec<Pattern>),
    /// Each group is in the order in which Kyverno tries it, which decides the path that it reports.
    Map {
        anchored: Vec<Field>,
        others: Vec<Field>,
    },
}

#[derive(Debug)]
pub(crate) struct Field {
    anchor: Option<Anchor>,
    key: Box<str>,
    /// Whether the key is a wildcard, which only a label's or annotation's can be.
    is_wild: bool,
    pattern: Pattern,
}

/// What a map of a pattern describes.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Other,
    Metadata,
    LabelsOrAnnotations,
}

impl Pattern {
    pub fn new(written: Value<'_>) -> Self {
        Self::compile(written, Part::Other)
    }

    fn compile(written: Value<'_>, part: Part) -> Self {
        let mut entries = match written {
            Value::List(items) => {
                return Self::List(items.iter().copied().map(Self::new).collect());
            }
            Value::Map(entries) => entries.to_vec(),
            scalar => return Self::Scalar(Scalar::new(scalar)),
        };
        // Kyverno passes over what is not a string there.
        entries.retain(|entry| part != Part::LabelsOrAnnotations || entry.1.as_str().is_some());
        entries.sort_by_key(|entry| entry.0);
        let (mut anchored, mut nested, mut plain) = (Vec::new(), Vec::new(), Vec::new());
        for (key, value) in entries {
            let field = Field::new(key, value, part);
            match field.anchor {
                Some(Anchor::Global) => nested.push(field),
                Some(_) => anchored.push(field),
                None if field.pattern.has_anchors() => nested.push(field),
                None => plain.push(field),
            }
        }
        Self::Map { anchored, others: nested.into_iter().rev().chain(plain).collect() }
    }

    fn has_anchors(&self) -> bool {
        match self {
            Self::Scalar(_) => false,
            Self::List(items) => items.iter().any(Self::has_anchors),
            // The fields that have anchors below them come first.
            Self::Map { anchored, others } => {
                !anchored.is_empty()
                    || others
                        .first()
                        .is_some_and(|field| field.anchor.is_some() || field.pattern.has_anchors())
            }
        }
    }
}

impl Field {
    fn new(written: &str, value: Value<'_>, part: Part) -> Self {
        let (anchor, key) = match Anchor::split(written) {
            (Some(Anchor::Addition), _) => (None, written),
            split => split,
        };
        let inner = match (part, key) {
            (_, "metadata") => Part::Metadata,
            (Part::Metadata, "labels" | "annotations") => Part::LabelsOrAnnotations,
            _ => Part::Other,
        };
        let is_wild = part == Part::LabelsOrAnnotations && wildcard::is_in(key);
        Self { anchor, key: key.into(), is_wild, pattern: Pattern::compile(value, inner) }
    }
}
