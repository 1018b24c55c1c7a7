use std::borrow::Cow;

use foldhash::HashMap;
use granit_parser::{Event, Marker, Parser, ScalarStyle, Span, StrInput, StructureStyle, Tag};

use super::builder::Builder;
use super::{Document, MAX_ALIAS_BYTES, MAX_DEPTH, ReadError, ReadErrorKind, plain_scalar};
use crate::{Arena, Spans, Value};

/// What a value counts for against [`MAX_ALIAS_BYTES`], beside its text.
const NODE_BYTES: usize = 8;

pub(super) fn documents<'a>(
    arena: &'a Arena,
    text: &'a str,
    base: usize,
) -> Result<Vec<Document<'a>>, ReadError> {
    let mut reader = Reader {
        parser: Parser::new_from_str_with_options(
            text,
            granit_parser::options! { emit_comments: false },
        ),
        base,
        builder: Builder::new(arena),
        anchors: HashMap::default(),
        aliased: 0,
    };
    let mut documents = Vec::new();
    loop {
        match reader.event()? {
            (Event::StreamEnd { .. }, _) => return Ok(documents),
            (event, span) if event.is_node() => {
                let Parsed { value, spans, .. } = reader.node(event, span, 0)?;
                if !value.is_null() {
                    documents.push(Document { value, spans: arena.alloc(spans) });
                }
            }
            _ => {}
        }
    }
}

#[derive(Clone, Copy)]
struct Parsed<'a> {
    value: Value<'a>,
    spans: Spans<'a>,
    size: Size,
}

/// How large a value is with its aliases written out.
#[derive(Clone, Copy)]
struct Size {
    bytes: usize,
    depth: usize,
}

impl Size {
    const COLLECTION: Self = Self { bytes: NODE_BYTES, depth: 1 };

    fn include(&mut self, child: Self) {
        self.bytes += child.bytes;
        self.depth = self.depth.max(child.depth + 1);
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    base: usize,
    builder: Builder<'a>,
    anchors: HashMap<usize, Parsed<'a>>,
    aliased: usize,
}

impl<'a> Reader<'a> {
    fn event(&mut self) -> Result<(Event<'a>, Span), ReadError> {
        match self.parser.next_event() {
            Some(event) => event.map_err(|error| self.invalid(error.info(), *error.marker())),
            None => Err(ReadErrorKind::Yaml("unexpected end".into()).at(self.base)),
        }
    }

    fn node(
        &mut self,
        event: Event<'a>,
        span: Span,
        depth: usize,
    ) -> Result<Parsed<'a>, ReadError> {
        let anchor = event.anchor_id();
        let parsed = match event {
            Event::Scalar { value, style, tag, .. } => {
                self.scalar(value, style, tag.as_deref(), span)?
            }
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id, span, depth),
            _ if depth == MAX_DEPTH => {
                return Err(ReadErrorKind::TooDeep.at(self.offset(span.start)));
            }
            Event::SequenceStart { style, .. } => self.list(style, span, depth + 1)?,
            Event::MappingStart { style, .. } => self.map(style, span, depth + 1)?,
            _ => return Err(self.invalid("expected a value", span.start)),
        };
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, parsed);
        }
        Ok(parsed)
    }

    fn scalar(
        &self,
        text: Cow<'a, str>,
        style: ScalarStyle,
        tag: Option<&Tag>,
        span: Span,
    ) -> Result<Parsed<'a>, ReadError> {
        let text = match text {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => self.builder.arena.str(&text),
        };
        let value = match (style, tag.map(Tag::core_suffix)) {
            (ScalarStyle::Plain { implicit: true, .. }, None) => Value::Null,
            (ScalarStyle::Plain { .. }, None) => plain_scalar(text),
            (_, Some(Some("bool" | "int" | "float" | "null"))) => plain_scalar(text),
            (ScalarStyle::Plain { implicit: true, .. }, _) => Value::Str(""),
            _ => Value::Str(text),
        };
        if matches!(value, Value::Float(float) if !float.is_finite()) {
            return Err(self.invalid(format!("`{text}` has no JSON form; quote it"), span.start));
        }
        let size = Size { bytes: NODE_BYTES + text.len(), depth: 0 };
        Ok(Parsed { value, spans: Spans { value: self.range(span), ..Spans::default() }, size })
    }

    fn alias(&mut self, anchor: usize, span: Span, depth: usize) -> Result<Parsed<'a>, ReadError> {
        let Some(&target) = self.anchors.get(&anchor) else {
            return Err(self.invalid("an anchor contains itself", span.start));
        };
        self.aliased += target.size.bytes;
        if self.aliased > MAX_ALIAS_BYTES {
            return Err(ReadErrorKind::TooManyAliases.at(self.offset(span.start)));
        }
        if depth + target.size.depth > MAX_DEPTH {
            return Err(ReadErrorKind::TooDeep.at(self.offset(span.start)));
        }
        Ok(Parsed { spans: Spans { value: self.range(span), ..target.spans }, ..target })
    }

    fn list(
        &mut self,
        style: StructureStyle,
        open: Span,
        depth: usize,
    ) -> Result<Parsed<'a>, ReadError> {
        let (first_item, first_child) = (self.builder.items.len(), self.builder.spans.len());
        let mut size = Size::COLLECTION;
        let mut extent = self.range(open);
        loop {
            let (event, span) = self.event()?;
            if let Event::SequenceEnd { .. } = event {
                let spans = self.close(style, extent, span, first_child);
                return Ok(Parsed { value: self.builder.list(first_item), spans, size });
            }
            let item = self.node(event, span, depth)?;
            size.include(item.size);
            extent.1 = extent.1.max(item.spans.value.1);
            self.builder.items.push(item.value);
            self.builder.spans.push(item.spans);
        }
    }

    fn map(
        &mut self,
        style: StructureStyle,
        open: Span,
        depth: usize,
    ) -> Result<Parsed<'a>, ReadError> {
        let (first_entry, first_child) = (self.builder.entries.len(), self.builder.spans.len());
        let mut size = Size::COLLECTION;
        let mut extent = self.range(open);
        loop {
            let (event, key_span) = self.event()?;
            if let Event::MappingEnd { .. } = event {
                let spans = self.close(style, extent, key_span, first_child);
                return Ok(Parsed { value: self.builder.map(first_entry), spans, size });
            }
            let is_merge = matches!(event.scalar(), Some(("<<", ScalarStyle::Plain { .. })));
            let key = self.node(event, key_span, depth)?;
            let name = match key.value {
                Value::Str(name) => name,
                Value::Bool(_) | Value::Int(_) | Value::Float(_) => {
                    self.builder.arena.format(key.value)
                }
                other => {
                    let problem = format!("{} cannot be a key", other.type_name());
                    return Err(self.invalid(problem, key_span.start));
                }
            };
            let (event, span) = self.event()?;
            let entry = self.node(event, span, depth)?;
            size.include(key.size);
            size.include(entry.size);
            extent.1 = key.spans.value.1.max(entry.spans.value.1);
            if is_merge {
                self.merge(entry, span)?;
            } else {
                self.builder.entries.push((name, entry.value));
                self.builder.spans.push(Spans { name, key: Some(key.spans.value), ..entry.spans });
            }
        }
    }

    /// Writes out `<<` where it stands, so that it overrides earlier keys and yields to later ones.
    /// Among several maps, the first wins.
    fn merge(&mut self, merged: Parsed<'a>, span: Span) -> Result<(), ReadError> {
        let (maps, spans) = match &merged.value {
            Value::List(maps) => (*maps, merged.spans.children),
            map => (std::slice::from_ref(map), std::slice::from_ref(&merged.spans)),
        };
        for (map, spans) in maps.iter().zip(spans).rev() {
            let Value::Map(entries) = map else {
                return Err(self.invalid("`<<` needs a map or a list of maps", span.start));
            };
            self.builder.entries.extend_from_slice(entries);
            self.builder.spans.extend_from_slice(spans.children);
        }
        Ok(())
    }

    /// The spans of a collection. A block ends with its last value, before any comments after it.
    fn close(
        &mut self,
        style: StructureStyle,
        extent: (usize, usize),
        closing: Span,
        first_child: usize,
    ) -> Spans<'a> {
        let end = if style == StructureStyle::Flow { self.offset(closing.end) } else { extent.1 };
        Spans {
            value: (extent.0, end),
            children: self.builder.children(first_child),
            ..Spans::default()
        }
    }

    fn range(&self, span: Span) -> (usize, usize) {
        (self.offset(span.start), self.offset(span.end))
    }

    fn offset(&self, marker: Marker) -> usize {
        self.base + marker.byte_offset().unwrap_or_default()
    }

    fn invalid(&self, problem: impl Into<String>, marker: Marker) -> ReadError {
        ReadErrorKind::Yaml(problem.into()).at(self.offset(marker))
    }
}
