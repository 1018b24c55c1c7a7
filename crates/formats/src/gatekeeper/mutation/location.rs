//! A mutator's `location`, such as `spec.containers[name: *].image`.

use podgate_document::{Invalid, MAX_DEPTH, Node, Value};

use crate::common::cel::read::required;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Field(String),
    /// The items of a list whose field `key` has this value.
    Items {
        key: String,
        value: KeyValue,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum KeyValue {
    Any,
    Text(String),
    Int(i64),
}

impl KeyValue {
    pub fn value(&self) -> Option<Value<'_>> {
        match self {
            Self::Any => None,
            Self::Text(text) => Some(Value::Str(text)),
            Self::Int(int) => Some(Value::Int(*int)),
        }
    }
}

pub(super) fn read(field: Node<'_>) -> Result<Vec<Step>, Invalid<'_>> {
    let mut parser = Parser(required(field)?);
    let steps = parser.steps().ok_or_else(|| match parser.0.trim() {
        "" => field.invalid("the location ends too soon"),
        rest => field.invalid(format_args!("the location cannot be read from `{rest}` on")),
    })?;
    if steps.len() > MAX_DEPTH / 2 {
        Err(field.invalid("the location is too deep"))
    } else {
        Ok(steps)
    }
}

/// What is left to read.
struct Parser<'t>(&'t str);

impl<'t> Parser<'t> {
    fn steps(&mut self) -> Option<Vec<Step>> {
        let mut steps = Vec::new();
        loop {
            steps.push(Step::Field(self.name()?));
            if self.eat('[').is_some() {
                let key = self.name()?;
                self.eat(':')?;
                steps.push(Step::Items { key, value: self.key_value()? });
                self.eat(']')?;
            }
            if self.0.trim().is_empty() {
                return Some(steps);
            }
            self.eat('.')?;
        }
    }

    fn eat(&mut self, symbol: char) -> Option<()> {
        self.0.trim_start().strip_prefix(symbol).map(|rest| self.0 = rest)
    }

    fn take(&mut self, wanted: impl Fn(char) -> bool) -> &'t str {
        let (text, taken) = (self.0.trim_start(), self.0.trim_start().trim_start_matches(wanted));
        self.0 = taken;
        &text[..text.len() - taken.len()]
    }

    fn key_value(&mut self) -> Option<KeyValue> {
        match self.take(|c| c.is_ascii_digit()) {
            "" if self.eat('*').is_some() => Some(KeyValue::Any),
            "" => self.name().map(KeyValue::Text),
            digits => digits.parse().ok().map(KeyValue::Int),
        }
    }

    fn name(&mut self) -> Option<String> {
        let Some(quote) = ['"', '\''].into_iter().find(|&quote| self.eat(quote).is_some()) else {
            let is_number = self.0.trim_start().starts_with(|c: char| c.is_ascii_digit());
            let name =
                self.take(|c| !is_number && (c.is_ascii_alphanumeric() || c == '_' || c == '-'));
            return (!name.is_empty()).then(|| name.into());
        };
        let (mut name, mut chars) = (String::new(), self.0.chars());
        loop {
            match chars.next()? {
                '\\' => name.push(chars.next()?),
                c if c == quote => break,
                c => name.push(c),
            }
        }
        self.0 = chars.as_str();
        Some(name)
    }
}
