//! The parser library's events, cut down to what a tree needs. Its own are too large to pass around.

use std::borrow::Cow;

use base64::engine::general_purpose::{GeneralPurpose, PAD};
use base64::{Engine, alphabet};
use granit_parser::{
    self as granit, ErrorKind, Marker, Parser, ScalarStyle, ScanError, StrInput, StructureStyle,
    Tag,
};

use super::breaks::OldBreaks;
use super::plain_scalar;
use crate::{Arena, ReadError, ReadErrorKind, Value};

const GO_BASE64: GeneralPurpose =
    GeneralPurpose::new(&alphabet::STANDARD, PAD.with_decode_allow_trailing_bits(true));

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
    /// A `<<` that is not marked as a string.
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
    text: &'a str,
    base: usize,
    /// How many of the open lists and maps are inside brackets.
    flow_depth: usize,
    breaks: OldBreaks<'a>,
}

impl<'a> Events<'a> {
    /// The events of `text`, which stands at `base` in its source.
    pub fn new(arena: &'a Arena, text: &'a str, base: usize) -> Self {
        Self {
            parser: Parser::new_from_str(text),
            arena,
            text,
            base,
            flow_depth: 0,
            breaks: OldBreaks::find(text, base),
        }
    }

    pub fn next(&mut self) -> Result<Event<'a>, ReadError> {
        let next = self.parser.next_event();
        let (event, span) = match &next {
            Some(Ok(parsed)) => parsed,
            Some(Err(error)) => return Err(invalid(explained(error), self.offset(error.marker()))),
            None => return Err(invalid("unexpected end", self.base)),
        };
        let range = (self.offset(&span.start), self.offset(&span.end));
        let kind = match event {
            granit::Event::Scalar { value, style, tag, .. } => {
                let mut text = match value {
                    _ if matches!(style, ScalarStyle::Plain { implicit: true, .. }) => "",
                    Cow::Borrowed(text) => text,
                    Cow::Owned(text) => self.arena.str(text),
                };
                if self.breaks.any_before(range.1) {
                    let read = self.breaks.pass_scalar(text, *style, range, span.start.col())?;
                    text = self.arena.str(&read);
                }
                if self.flow_depth > 0 && matches!(style, ScalarStyle::Plain { .. }) {
                    self.check_in_brackets(text, range)?;
                }
                let kind = match tag {
                    None => untagged(text, *style),
                    Some(tag) => tagged(self.arena, text, tag).map_err(|e| invalid(e, range.0))?,
                };
                if matches!(kind, EventKind::Scalar(Value::Float(float)) if !float.is_finite()) {
                    return Err(invalid("this number has no JSON form; quote it", range.0));
                }
                kind
            }
            granit::Event::Alias { anchor_id, .. } => EventKind::Alias(*anchor_id),
            granit::Event::SequenceStart { style, .. } => EventKind::List(*style),
            granit::Event::MappingStart { style, .. } => EventKind::Map(*style),
            granit::Event::SequenceEnd { .. } | granit::Event::MappingEnd { .. } => EventKind::End,
            granit::Event::StreamEnd { .. } => {
                self.breaks.pass_gap(usize::MAX).map(|()| EventKind::End)?
            }
            _ => EventKind::Boundary,
        };
        match kind {
            EventKind::List(style) | EventKind::Map(style) => {
                self.flow_depth += usize::from(self.flow_depth > 0 || style == StructureStyle::Flow)
            }
            EventKind::End => self.flow_depth = self.flow_depth.saturating_sub(1),
            _ => {}
        }
        Ok(Event { kind, anchor: event.anchor_id(), range })
    }

    /// To kubectl, a `?` before an unquoted word in brackets marks a key, and a `:` after it is part
    /// of the word unless a space follows. To the parser it is the other way round.
    fn check_in_brackets(&self, word: &str, range: (usize, usize)) -> Result<(), ReadError> {
        let after = self.text.get(range.1 - self.base..).unwrap_or_default().trim_ascii_start();
        let ends_in_colon = matches!(after.as_bytes(), [b':', b',' | b']' | b'}', ..]);
        if word.starts_with('?') || (ends_in_colon && !word.is_empty()) {
            let with_colon = if ends_in_colon { ", with its `:`" } else { "" };
            return Err(invalid(format!("put this word in quotes{with_colon}"), range.0));
        }
        Ok(())
    }

    fn offset(&self, marker: &Marker) -> usize {
        self.base + marker.byte_offset().unwrap_or_default()
    }
}

fn untagged(text: &str, style: ScalarStyle) -> EventKind<'_> {
    match style {
        ScalarStyle::Plain { .. } if text == "<<" => EventKind::Merge,
        ScalarStyle::Plain { .. } => EventKind::Scalar(plain_scalar(text)),
        _ => EventKind::Scalar(Value::Str(text)),
    }
}

#[cold]
fn tagged<'a>(arena: &'a Arena, text: &'a str, tag: &Tag) -> Result<EventKind<'a>, &'static str> {
    let name =
        tag.suffix_in_namespace("tag:yaml.org,2002:").unwrap_or_else(|| tag.original().into());
    Ok(EventKind::Scalar(match &*name {
        "merge" | "!" if text == "<<" => return Ok(EventKind::Merge),
        "bool" | "int" | "float" | "null" => plain_scalar(text),
        "binary" => {
            let bytes = GO_BASE64.decode(text.replace(['\r', '\n'], ""));
            let bytes = bytes.map_err(|_| "a `!!binary` value must be base64")?;
            arena.str(&String::from_utf8_lossy(&bytes)).into()
        }
        _ => text.into(),
    }))
}

/// Of the parser's messages, those about YAML that kubectl reads say how to write it instead.
#[cold]
fn explained(error: &ScanError) -> String {
    match error.kind() {
        ErrorKind::PlainScalarStartsWithDashFlowIndicator => "put this `-` in quotes".into(),
        ErrorKind::CommentNotSeparated => "put a space before this `#`".into(),
        // The parser would quote the character, which can be the start of a password.
        ErrorKind::UnexpectedCharacter { .. } => {
            "this character cannot stand here; put the value in quotes".into()
        }
        _ => error.info(),
    }
}

#[cold]
pub(super) fn invalid(problem: impl Into<String>, offset: usize) -> ReadError {
    ReadErrorKind::Yaml(problem.into()).at(offset)
}
