use jiter::{Jiter, JiterError, Peek};

use super::builder::Builder;
use super::{Document, MAX_DEPTH, ReadError, ReadErrorKind};
use crate::{Arena, Value};

/// Reads exactly one JSON value, without spans.
pub fn read_json<'a>(arena: &'a Arena, text: &'a str) -> Result<Value<'a>, ReadError> {
    read_json_within(arena, text, Room::ANY, None)
}

/// How large a tree may be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Room {
    /// Values of every type.
    pub values: usize,
    /// The maps that are items of a list, in all.
    pub listed_maps: usize,
}

impl Room {
    /// No limit.
    pub const ANY: Self = Self { values: usize::MAX, listed_maps: usize::MAX };
}

/// A list that nobody will look into: the value of `key` in a map so many levels down.
#[derive(Clone, Copy, Debug)]
pub struct Unread {
    /// How many maps and lists lead to the key.
    pub depth: usize,
    /// The list's key.
    pub key: &'static str,
}

/// Like [`read_json`], but stops at the first value that there is no `room` for. An `unread` list
/// is only checked, and is kept as one string of its JSON.
pub fn read_json_within<'a>(
    arena: &'a Arena,
    text: &'a str,
    room: Room,
    unread: Option<Unread>,
) -> Result<Value<'a>, ReadError> {
    let mut reader = Reader::<false> { room, unread, ..Reader::new(arena, text, 0) };
    let value = reader.next_value(0).map_err(|error| *error)?;
    reader.jiter.finish()?;
    Ok(value)
}

/// Reads JSON values that follow one another.
pub(super) fn documents<'a>(
    arena: &'a Arena,
    text: &'a str,
    base: usize,
) -> Result<Vec<Document<'a>>, ReadError> {
    let mut reader = Reader::<true>::new(arena, text, base);
    let mut documents = Vec::new();
    while reader.jiter.finish().is_err() {
        let value = reader.next_value(0).map_err(|error| error.kind.at(base + error.offset))?;
        let spans = arena.alloc(reader.builder.spans.pop().unwrap_or_default());
        documents.extend((!value.is_null()).then_some(Document { value, spans }));
    }
    Ok(documents)
}

/// The error is boxed to keep the result of each step small.
type Step<T> = Result<T, Box<ReadError>>;

/// With `SPANS`, each value read leaves its spans on the builder's stack.
struct Reader<'a, const SPANS: bool> {
    jiter: Jiter<'a>,
    text: &'a str,
    base: usize,
    room: Room,
    used: Room,
    unread: Option<Unread>,
    builder: Builder<'a>,
}

impl<'a, const SPANS: bool> Reader<'a, SPANS> {
    fn new(arena: &'a Arena, text: &'a str, base: usize) -> Self {
        Self {
            jiter: Jiter::new(text.as_bytes()),
            text,
            base,
            room: Room::ANY,
            used: Room::default(),
            unread: None,
            builder: Builder::new(arena),
        }
    }

    #[inline]
    fn next_value(&mut self, depth: usize) -> Step<Value<'a>> {
        let peek = self.jiter.peek()?;
        self.value(peek, depth)
    }

    #[inline(always)]
    fn value(&mut self, peek: Peek, depth: usize) -> Step<Value<'a>> {
        let (start, first_child) = (self.jiter.current_index(), self.builder.spans.len());
        self.used.values += 1;
        let value = match peek {
            _ if self.used.values > self.room.values => return Err(self.too_many()),
            Peek::Array | Peek::Object if depth == MAX_DEPTH => {
                return Err(ReadErrorKind::TooDeep.at(start).into());
            }
            Peek::Object => self.map(depth + 1)?,
            Peek::Array => self.list(depth + 1)?,
            Peek::String => {
                Value::Str(keep(self.builder.arena, self.text, self.jiter.known_str()?))
            }
            Peek::True | Peek::False => Value::Bool(self.jiter.known_bool(peek)?),
            Peek::Null => self.jiter.known_null().map(|()| Value::Null)?,
            _ => self.number(peek)?,
        };
        if SPANS {
            let value = (self.base + start, self.base + self.jiter.current_index());
            let spans = self.builder.close_spans(first_child, value);
            self.builder.spans.push(spans);
        }
        Ok(value)
    }

    #[cold]
    fn too_many(&self) -> Box<ReadError> {
        ReadErrorKind::TooMany(self.room).at(self.jiter.current_index()).into()
    }

    fn verbatim(&mut self) -> Step<Value<'a>> {
        let start = self.jiter.current_index();
        self.jiter.next_skip()?;
        Ok(Value::Str(&self.text[start..self.jiter.current_index()]))
    }

    fn number(&mut self, peek: Peek) -> Step<Value<'a>> {
        let start = self.jiter.current_index();
        self.jiter.known_number_bytes(peek)?;
        let digits = &self.text[start..self.jiter.current_index()];
        if let Ok(int) = digits.parse() {
            return Ok(Value::Int(int));
        }
        let float = digits.parse().ok().filter(|float: &f64| float.is_finite());
        let out_of_range = || ReadErrorKind::Json("number out of range".into()).at(start).into();
        float.map(Value::number).ok_or_else(out_of_range)
    }

    #[inline(never)]
    fn list(&mut self, depth: usize) -> Step<Value<'a>> {
        let start = self.builder.items.len();
        let mut next = self.jiter.known_array()?;
        while let Some(peek) = next {
            self.used.listed_maps += usize::from(peek == Peek::Object);
            if self.used.listed_maps > self.room.listed_maps {
                return Err(self.too_many());
            }
            let item = self.value(peek, depth)?;
            self.builder.items.push(item);
            next = self.jiter.array_step()?;
        }
        Ok(self.builder.list(start))
    }

    #[inline(never)]
    fn map(&mut self, depth: usize) -> Step<Value<'a>> {
        let (arena, text, start) = (self.builder.arena, self.text, self.builder.entries.len());
        let mut before_key = self.jiter.current_index();
        let mut next = self.jiter.known_object()?.map(|key| keep(arena, text, key));
        while let Some(key) = next {
            let after_key = self.jiter.current_index();
            let value = match (self.jiter.peek()?, self.unread) {
                (Peek::Array, Some(unread)) if depth == unread.depth && key == unread.key => {
                    self.verbatim()?
                }
                (peek, _) => self.value(peek, depth)?,
            };
            self.builder.entries.push((key, value));
            if SPANS && let Some(spans) = self.builder.spans.last_mut() {
                let around = &text[before_key..after_key];
                let quote = |at: Option<usize>| self.base + before_key + at.unwrap_or(0);
                spans.name = key;
                spans.key = Some((quote(around.find('"')), quote(around.rfind('"')) + 1));
            }
            before_key = self.jiter.current_index();
            next = self.jiter.next_key()?.map(|key| keep(arena, text, key));
        }
        Ok(self.builder.map(start))
    }
}

/// Keeps a string that jiter lent: as the slice of `text` that it is or, if it had escapes and so
/// lies in jiter's buffer, as a copy.
#[inline]
fn keep<'a>(arena: &'a Arena, text: &'a str, lent: &str) -> &'a str {
    let start = lent.as_ptr().addr().wrapping_sub(text.as_ptr().addr());
    text.get(start..start.wrapping_add(lent.len())).unwrap_or_else(|| arena.str(lent))
}

impl From<JiterError> for ReadError {
    fn from(error: JiterError) -> Self {
        ReadErrorKind::Json(error.error_type.to_string()).at(error.index)
    }
}

impl From<JiterError> for Box<ReadError> {
    #[cold]
    fn from(error: JiterError) -> Self {
        Self::new(error.into())
    }
}
