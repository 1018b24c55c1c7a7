//! The parser's position, and the words, numbers and strings that it reads there.

use super::{Dialect, Scalar};
use crate::error::{CompileError, Place};
use crate::number;

const KEYWORDS: [&str; 11] =
    ["as", "default", "else", "false", "import", "not", "null", "package", "some", "true", "with"];
pub(super) const FUTURE_KEYWORDS: [&str; 4] = ["contains", "every", "if", "in"];

const MAX_NESTING: usize = 100;
/// A bracket may be read twice: as a comprehension, then as a collection. Nested ones multiply.
const READS_PER_BYTE: usize = 16;

pub(super) type Parsed<T> = Result<T, CompileError>;

pub(super) struct Parser<'s> {
    text: &'s str,
    module: usize,
    line_starts: Vec<usize>,
    /// The end of the last token. Blanks are skipped on the way to the next one.
    pub at: usize,
    pub dialect: Dialect,
    pub imported_keywords: Vec<&'static str>,
    nesting: usize,
    reads_left: usize,
}

impl<'s> Parser<'s> {
    pub fn new(text: &'s str, module: usize, dialect: Dialect) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        Self {
            text,
            module,
            line_starts: text.match_indices('\n').map(|(at, _)| at + 1).collect(),
            at: 0,
            dialect,
            imported_keywords: Vec::new(),
            nesting: 0,
            reads_left: (text.len() + 1) * READS_PER_BYTE,
        }
    }

    /// The text straight after the last token.
    pub fn adjacent(&self) -> &'s str {
        &self.text[self.at..]
    }

    /// The text from the next token on.
    pub fn ahead(&self) -> &'s str {
        let mut rest = self.adjacent().trim_ascii_start();
        while rest.starts_with('#') {
            rest = rest.split_once('\n').map_or("", |(_, after)| after).trim_ascii_start();
        }
        rest
    }

    fn next_token(&self) -> usize {
        self.text.len() - self.ahead().len()
    }

    pub fn is_at_new_line(&self) -> bool {
        self.text[self.at..self.next_token()].contains('\n')
    }

    pub fn place(&self) -> Place {
        let at = self.next_token();
        let line = self.line_starts.partition_point(|&start| start <= at) + 1;
        Place { module: self.module, line: line as u32 }
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        let found = match (leading_name(self.ahead()), self.ahead().chars().next()) {
            (_, None) => "the end".into(),
            ("", Some(symbol)) => format!("`{symbol}`"),
            (name, _) if FUTURE_KEYWORDS.contains(&name) && !self.is_keyword(name) => {
                format!("`{name}`, which needs `import future.keywords.{name}` or Rego v1")
            }
            (name, _) => format!("`{name}`"),
        };
        Err(self.place().refuse(format!("expected {what}, found {found}")))
    }

    pub fn eat(&mut self, symbol: &str) -> bool {
        let found = self.ahead().starts_with(symbol);
        if found {
            self.at = self.next_token() + symbol.len();
        }
        found
    }

    pub fn eat_adjacent(&mut self, symbol: &str) -> bool {
        self.adjacent().starts_with(symbol) && self.eat(symbol)
    }

    pub fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { self.expected(&format!("`{symbol}`")) }
    }

    fn is_keyword(&self, name: &str) -> bool {
        KEYWORDS.contains(&name)
            || self.imported_keywords.contains(&name)
            || (self.dialect == Dialect::V1 && FUTURE_KEYWORDS.contains(&name))
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        leading_name(self.ahead()) == keyword && self.is_keyword(keyword) && self.eat(keyword)
    }

    pub fn name(&mut self) -> Parsed<&'s str> {
        let name = leading_name(self.ahead());
        // `contains` is also a builtin.
        if name.is_empty() || (self.is_keyword(name) && !self.ahead().starts_with("contains(")) {
            return self.expected("a name");
        }
        self.eat(name);
        Ok(name)
    }

    /// The name after a dot, which may be a keyword.
    pub fn field(&mut self) -> Parsed<Scalar> {
        match leading_name(self.adjacent()) {
            "" => self.expected("a field's name"),
            name => {
                self.at += name.len();
                Ok(Scalar::Str(name.into()))
            }
        }
    }

    pub fn scalar(&mut self) -> Parsed<Option<Scalar>> {
        let (rest, place) = (self.ahead(), self.place());
        let (length, scalar) = match (leading_name(rest), rest.as_bytes()) {
            ("null", _) => (4, Scalar::Null),
            ("true", _) => (4, Scalar::Bool(true)),
            ("false", _) => (5, Scalar::Bool(false)),
            (_, [b'`', ..]) => {
                let end = rest[1..].find('`').ok_or_else(|| place.refuse("unclosed string"))?;
                (end + 2, Scalar::Str(rest[1..=end].into()))
            }
            (_, [b'"', ..]) => {
                let mut strings = serde_json::Deserializer::from_str(rest).into_iter();
                let string = strings.next().and_then(Result::ok);
                let string = string.ok_or_else(|| place.refuse("unclosed or badly escaped string"));
                (strings.byte_offset(), Scalar::Str(string?))
            }
            _ if starts_with_number(rest) => {
                let text = leading_number(rest);
                let scalar = match text.parse::<i64>() {
                    Ok(int) if int.to_string() == text => Scalar::Int(int),
                    _ if number::is_literal(text) => Scalar::Decimal(text.into()),
                    _ => return Err(place.refuse(format!("{text} is not a valid number"))),
                };
                (text.len(), scalar)
            }
            _ => return Ok(None),
        };
        self.at = self.next_token() + length;
        Ok(Some(scalar))
    }

    /// Goes one level down, until the enclosing [`nested`](Self::nested) ends.
    pub fn descend(&mut self) -> Parsed<()> {
        self.nesting += 1;
        self.reads_left = self.reads_left.saturating_sub(1);
        if self.nesting > MAX_NESTING || self.reads_left == 0 {
            return Err(self.too_deep());
        }
        Ok(())
    }

    fn too_deep(&self) -> CompileError {
        self.place().refuse("the expression is nested too deeply")
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let nesting = self.nesting;
        let result = self.descend().and_then(|()| read(self));
        self.nesting = nesting;
        result
    }

    /// Reads, and goes back if that fails.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let start = self.at;
        let result = read(self).inspect_err(|_| self.at = start);
        // Once the reads have run out, that is the cause of any failure.
        result.map_err(|error| if self.reads_left == 0 { self.too_deep() } else { error })
    }
}

fn leading_name(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    if text.starts_with(|c: char| c.is_ascii_digit()) { "" } else { &text[..end] }
}

fn starts_with_number(text: &str) -> bool {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    unsigned.strip_prefix('.').unwrap_or(unsigned).starts_with(|c: char| c.is_ascii_digit())
}

fn leading_number(text: &str) -> &str {
    let goes_on = |pair: &[u8]| match pair[1] {
        b'+' | b'-' => matches!(pair[0], b'e' | b'E'),
        next => next.is_ascii_alphanumeric() || next == b'.',
    };
    &text[..1 + text.as_bytes().windows(2).take_while(|pair| goes_on(pair)).count()]
}
