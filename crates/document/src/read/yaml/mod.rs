//! YAML to trees, with aliases and merges written out.

mod breaks;
mod events;
mod scalar;

use foldhash::HashMap;
use granit_parser::StructureStyle;
pub use scalar::plain_scalar;

use self::events::{Event, EventKind, Events, invalid};
use super::builder::Builder;
use super::{Document, MAX_ALIAS_BYTES, MAX_DEPTH, ReadError, ReadErrorKind};
use crate::{Arena, Spans, Value};

/// What a value counts for against [`MAX_ALIAS_BYTES`], beside its text.
const NODE_BYTES: usize = 8;

pub(super) fn documents<'a>(
    arena: &'a Arena,
    text: &'a str,
    base: usize,
) -> Result<Vec<Document<'a>>, ReadError> {
    let mut reader = Reader {
        events: Events::new(arena, text, base),
        builder: Builder { spans: Vec::with_capacity(48), ..Builder::new(arena) },
        anchors: HashMap::default(),
        aliased: 0,
    };
    let mut documents = Vec::new();
    loop {
        let event = reader.events.next()?;
        match event.kind {
            EventKind::End => return Ok(documents),
            EventKind::Boundary => {}
            _ => {
                let Parsed { value, spans, .. } = reader.node(&event, 0)?;
                if !value.is_null() {
                    documents.push(Document { value, spans: arena.alloc(spans) });
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Parsed<'a> {
    value: Value<'a>,
    spans: Spans<'a>,
    size: Size,
}

impl<'a> Parsed<'a> {
    fn scalar(value: Value<'a>, range: (usize, usize)) -> Self {
        let size = Size { bytes: NODE_BYTES + value.text().len(), depth: 0 };
        Self { value, spans: Spans { value: range, ..Spans::default() }, size }
    }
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
    events: Events<'a>,
    builder: Builder<'a>,
    anchors: HashMap<usize, Parsed<'a>>,
    aliased: usize,
}

impl<'a> Reader<'a> {
    /// The value that `event` begins.
    #[inline(always)]
    fn node(&mut self, event: &Event<'a>, depth: usize) -> Result<Parsed<'a>, ReadError> {
        let &Event { kind, anchor, range } = event;
        let parsed = match kind {
            EventKind::Scalar(value) => Parsed::scalar(value, range),
            EventKind::Merge => Parsed::scalar("<<".into(), range),
            EventKind::Alias(anchor) => self.alias(anchor, range, depth)?,
            EventKind::End | EventKind::Boundary => {
                return Err(invalid("expected a value", range.0));
            }
            _ if depth == MAX_DEPTH => return Err(ReadErrorKind::TooDeep.at(range.0)),
            EventKind::List(style) => self.list(style, range, depth + 1)?,
            EventKind::Map(style) => self.map(style, range, depth + 1)?,
        };
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, parsed);
        }
        Ok(parsed)
    }

    fn alias(
        &mut self,
        anchor: usize,
        range: (usize, usize),
        depth: usize,
    ) -> Result<Parsed<'a>, ReadError> {
        let Some(&target) = self.anchors.get(&anchor) else {
            return Err(invalid("an anchor contains itself", range.0));
        };
        self.aliased += target.size.bytes;
        if self.aliased > MAX_ALIAS_BYTES {
            return Err(ReadErrorKind::TooManyAliases.at(range.0));
        }
        if depth + target.size.depth > MAX_DEPTH {
            return Err(ReadErrorKind::TooDeep.at(range.0));
        }
        Ok(Parsed { spans: Spans { value: range, ..target.spans }, ..target })
    }

    fn list(
        &mut self,
        style: StructureStyle,
        mut extent: (usize, usize),
        depth: usize,
    ) -> Result<Parsed<'a>, ReadError> {
        let (first_item, first_child) = (self.builder.items.len(), self.builder.spans.len());
        let mut size = Size::COLLECTION;
        loop {
            let event = self.events.next()?;
            if let EventKind::End = event.kind {
                let spans = self.close(style, extent, &event, first_child);
                return Ok(Parsed { value: self.builder.list(first_item), spans, size });
            }
            let item = self.node(&event, depth)?;
            size.include(item.size);
            extent.1 = extent.1.max(item.spans.value.1);
            self.builder.items.push(item.value);
            self.builder.spans.push(item.spans);
        }
    }

    fn map(
        &mut self,
        style: StructureStyle,
        mut extent: (usize, usize),
        depth: usize,
    ) -> Result<Parsed<'a>, ReadError> {
        let (first_entry, first_child) = (self.builder.entries.len(), self.builder.spans.len());
        let mut size = Size::COLLECTION;
        loop {
            let key_event = self.events.next()?;
            if let EventKind::End = key_event.kind {
                let spans = self.close(style, extent, &key_event, first_child);
                return Ok(Parsed { value: self.builder.map(first_entry), spans, size });
            }
            let key = self.node(&key_event, depth)?;
            let name = match key.value {
                Value::Str(name) => name,
                Value::Bool(_) | Value::Int(_) | Value::Float(_) => {
                    self.builder.arena.format(key.value)
                }
                other => {
                    let problem = format!("{} cannot be a key", other.type_name());
                    return Err(invalid(problem, key_event.range.0));
                }
            };
            let event = self.events.next()?;
            let entry = self.node(&event, depth)?;
            size.include(key.size);
            size.include(entry.size);
            extent.1 = key.spans.value.1.max(entry.spans.value.1);
            if let EventKind::Merge = key_event.kind {
                self.merge(entry, event.range.0)?;
            } else {
                self.builder.entries.push((name, entry.value));
                self.builder.spans.push(Spans { name, key: Some(key.spans.value), ..entry.spans });
            }
        }
    }

    /// Writes out `<<` where it stands, so that it overrides earlier keys and yields to later ones.
    /// Among several maps, the first wins.
    #[cold]
    fn merge(&mut self, merged: Parsed<'a>, offset: usize) -> Result<(), ReadError> {
        let (maps, spans) = match &merged.value {
            Value::List(maps) => (*maps, merged.spans.children),
            map => (std::slice::from_ref(map), std::slice::from_ref(&merged.spans)),
        };
        for (map, spans) in maps.iter().zip(spans).rev() {
            let Value::Map(entries) = map else {
                return Err(invalid("`<<` needs a map or a list of maps", offset));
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
        closing: &Event<'_>,
        first_child: usize,
    ) -> Spans<'a> {
        let end = if style == StructureStyle::Flow { closing.range.1 } else { extent.1 };
        self.builder.close_spans(first_child, (extent.0, end))
    }
}
