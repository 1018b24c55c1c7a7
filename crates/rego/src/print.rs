//! Values as text: in Rego's own notation, and as JSON.

use podgate_document::Value as Document;
use podgate_kubernetes::go::Quoted;

use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::value::{Types, Value};

/// Text that is paid for as it grows.
pub(crate) struct Text<'r, 'a> {
    runtime: &'r Runtime<'a>,
    pub text: String,
}

impl<'r, 'a> Text<'r, 'a> {
    pub fn new(runtime: &'r Runtime<'a>) -> Self {
        Self { runtime, text: String::new() }
    }

    pub fn push(&mut self, text: &str) -> Result<(), Error> {
        self.runtime.reserve::<u8>(text.len()).map(|()| self.text.push_str(text))
    }

    pub fn finish(self) -> Result<Value<'a>> {
        Ok(Value::Str(self.runtime.arena.str(&self.text)))
    }

    fn joined<T>(
        &mut self,
        [open, separator, close]: [&str; 3],
        parts: impl Iterator<Item = T>,
        write: impl Fn(&mut Self, T) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.push(open)?;
        for (index, part) in parts.enumerate() {
            self.push(if index == 0 { "" } else { separator })?;
            self.runtime.nested(|| write(self, part))?;
        }
        self.push(close)
    }

    /// As `sprintf` writes a value that is inside another.
    pub fn rego(&mut self, value: Value<'a>) -> Result<(), Error> {
        match value {
            Value::Null => self.push("null"),
            Value::Bool(value) => self.push(if value { "true" } else { "false" }),
            Value::Int(int) => self.push(&int.to_string()),
            Value::Float(float) => self.push(&Document::Float(float).to_string()),
            Value::Decimal(text) => self.push(text),
            Value::Str(text) => self.push(&Quoted(text).to_string()),
            Value::Set([]) => self.push("set()"),
            Value::Set(_) => self.joined(["{", ", ", "}"], value.items(), Self::rego),
            Value::Array(_) | Value::List(_) => {
                self.joined(["[", ", ", "]"], value.items(), Self::rego)
            }
            Value::Object(_) | Value::Map(_) => {
                let pairs = self.runtime.pairs(value)?;
                self.joined(["{", ", ", "}"], pairs.iter(), |this, &(key, value)| {
                    this.rego(key).and_then(|()| this.push(": ")).and_then(|()| this.rego(value))
                })
            }
        }
    }

    /// As Go's encoder writes it. A set is an array, and any key becomes a string.
    pub fn json(&mut self, value: Value<'a>) -> Result<(), Error> {
        match value {
            Value::Str(text) => {
                let json = Document::Str(text).to_string();
                json.chars().try_for_each(|c| match c {
                    '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                        self.push(&format!("\\u{:04x}", u32::from(c)))
                    }
                    _ => self.push(c.encode_utf8(&mut [0; 4])),
                })
            }
            _ if value.is(Types::ARRAY_OR_SET) => {
                self.joined(["[", ",", "]"], value.items(), Self::json)
            }
            _ if value.is(Types::OBJECT) => {
                let mut pairs = Vec::new();
                for &(key, value) in &*self.runtime.pairs(value)? {
                    let mut name = Self::new(self.runtime);
                    match key {
                        Value::Str(key) => name.push(key)?,
                        other => self.runtime.nested(|| name.json(other))?,
                    }
                    pairs.push((self.runtime.arena.str(&name.text), value));
                }
                pairs.sort_by_key(|pair| pair.0);
                self.joined(["{", ",", "}"], pairs.into_iter(), |this, (key, value)| {
                    this.json(key.into())
                        .and_then(|()| this.push(":"))
                        .and_then(|()| this.json(value))
                })
            }
            scalar => self.rego(scalar),
        }
    }
}
