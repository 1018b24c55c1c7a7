//! The parser library's events, cut down to what a tree needs. Its own are too large to pass around.

use std::borrow::Cow;

use granit_parser::{self as granit, Marker, Parser, ScalarStyle, StrInput, StructureStyle, Tag};

use super::plain_scalar;
use crate::{Arena, ReadError, ReadErrorKind, Value};

#[derive(Clone, Copy)]
pub(super) struct Event<'a> {
    pub kind: EventKind<'a>,
    pub anchor: Option<usize>,
    /// Its bytes in the source.
    pub range: (usize, usize),
}

#[derive(Clone, Copy)]
pub(super) enum EventKind<'a> {
    Scalar(Value<'a>),
    /// An unquoted `<<`.
    Merge,
    Alias(usize),
    List(StructureStyle),
    Map(StructureStyle),
    /// The end of a list, a map or the text.
    End,
    /// The start or the end of a document.
    Boundary,
}

pub(super) struct Events<'a> {
    parser: Parser<'a, StrInput<'a>>,
    arena: &'a Arena,
    base: usize,
}

impl<'a> Events<'a> {
    /// The events of `text`, which stands at `base` in its source.
    pub fn new(arena: &'a Arena, text: &'a str, base: usize) -> Self {
        Self { parser: Parser::new_from_str(text), arena, base }
    }

    pub fn next(&mut self) -> Result<Event<'a>, ReadError> {
        let next = self.parser.next_event();
        let (event, span) = match &next {
            Some(Ok(parsed)) => parsed,
            Some(Err(error)) => return Err(invalid(error.info(), self.offset(error.marker()))),
            None => return Err(invalid("unexpected end", self.base)),
        };
        let range = (self.offset(&span.start), self.offset(&span.end));
        let kind = match event {
            granit::Event::Scalar { value, style, tag, .. } => {
                let text = match value {
                    Cow::Borrowed(text) => text,
                    Cow::Owned(text) => self.arena.str(text),
                };
                match scalar(text, *style, tag.as_deref()) {
                    Value::Str("<<") if matches!(style, ScalarStyle::Plain { .. }) => {
                        EventKind::Merge
                    }
                    Value::Float(float) if !float.is_finite() => {
                        let problem = format!("`{text}` has no JSON form; quote it");
                        return Err(invalid(problem, range.0));
                    }
                    value => EventKind::Scalar(value),
                }
            }
            granit::Event::Alias { anchor_id, .. } => EventKind::Alias(*anchor_id),
            granit::Event::SequenceStart { style, .. } => EventKind::List(*style),
            granit::Event::MappingStart { style, .. } => EventKind::Map(*style),
            granit::Event::SequenceEnd { .. }
            | granit::Event::MappingEnd { .. }
            | granit::Event::StreamEnd { .. } => EventKind::End,
            _ => EventKind::Boundary,
        };
        Ok(Event { kind, anchor: event.anchor_id(), range })
    }

    fn offset(&self, marker: &Marker) -> usize {
        self.base + marker.byte_offset().unwrap_or_default()
    }
}

fn scalar<'a>(text: &'a str, style: ScalarStyle, tag: Option<&Tag>) -> Value<'a> {
    match (style, tag.map(Tag::core_suffix)) {
        (ScalarStyle::Plain { implicit: true, .. }, None) => Value::Null,
        (ScalarStyle::Plain { .. }, None) => plain_scalar(text),
        (_, Some(Some("bool" | "int" | "float" | "null"))) => plain_scalar(text),
        (ScalarStyle::Plain { implicit: true, .. }, _) => Value::Str(""),
        _ => Value::Str(text),
    }
}

#[cold]
pub(super) fn invalid(problem: impl Into<String>, offset: usize) -> ReadError {
    ReadErrorKind::Yaml(problem.into()).at(offset)
}
