//! How a document is laid out, so that what is added looks as if it had always been there.

use std::borrow::Cow;

use super::scan::{Lead, Slot, Text};
use crate::{Source, Value, yaml_string};

#[derive(Clone, Copy)]
pub(super) struct Style<'a> {
    pub newline: &'static str,
    /// One level of indentation.
    pub step: &'a str,
    /// How much further in than its key a block list's dashes stand.
    pub list_indent: usize,
    /// What follows a colon or comma: nothing, in minified JSON.
    pub space: &'static str,
    key_quote: Option<char>,
    value_quote: Option<char>,
}

impl<'a> Style<'a> {
    pub fn of(source: &'a Source, root: Slot<'a>) -> Self {
        let text = Text(source.text());
        let ending = |line| source.line(line).and_then(|line| text.0[line.end..].chars().next());
        let is_crlf = ending(source.position(root.start).line).or_else(|| ending(1)) == Some('\r');
        let first = text.children(root).first().copied().unwrap_or(root);
        let is_flow = text.is_flow(root);
        let nesting = |lead| nesting(text, root, lead).filter(|_| !is_flow);
        let step = if is_flow {
            let outer = text.indentation(root.start).unwrap_or_default();
            text.indentation(first.start).and_then(|inner| inner.strip_prefix(outer))
        } else {
            nesting(Lead::BlockKey)
        };
        let key_quote = quote_of(&text.0[first.start..]).filter(|_| is_flow);
        let is_minified = key_quote.is_some() && first.value == first.after_lead;
        Self {
            newline: if is_crlf { "\r\n" } else { "\n" },
            step: step.filter(|step| !step.is_empty()).unwrap_or("  "),
            list_indent: nesting(Lead::Dash).map_or(0, str::len),
            space: if is_minified { "" } else { " " },
            key_quote,
            // JSON and KYAML quote every string.
            value_quote: key_quote.or(quote_of(text.value(first)).filter(|_| is_flow)),
        }
    }

    /// This style, with strings quoted as the scalar `written` is.
    pub fn quoting_like(self, written: &str) -> Self {
        Self { value_quote: quote_of(written).or(self.value_quote), ..self }
    }

    /// KYAML has them, and JSON cannot.
    pub fn has_trailing_commas(self) -> bool {
        self.key_quote.is_none() && self.value_quote.is_some()
    }

    pub fn key(self, key: &str, lead: Lead) -> Cow<'_, str> {
        string(key, self.key_quote, lead)
    }

    /// A value on one line.
    pub fn inline(self, value: Value<'_>, lead: Lead) -> String {
        let joined = |parts: Vec<String>| parts.join(&format!(",{}", self.space));
        match value {
            Value::Str(text) => string(text, self.value_quote, lead).into(),
            Value::List(_) => format!("[{}]", joined(self.members(value, None))),
            Value::Map(_) => format!("{{{}}}", joined(self.members(value, None))),
            scalar => scalar.to_string(),
        }
    }

    /// An entry or item in brackets: on one line, or with further lines at `indent`.
    pub fn flow(self, key: Option<&str>, value: Value<'_>, lines: Option<Lines<'_>>) -> String {
        let key = key.map(|key| format!("{}:{}", self.key(key, Lead::Flow), self.space));
        let Some(lines) = lines.filter(|_| has_members(value)) else {
            return key.unwrap_or_default() + &self.inline(value, Lead::Flow);
        };
        let (key, newline, outer) = (key.unwrap_or_default(), self.newline, lines.indent);
        let indent = &format!("{outer}{}", self.step);
        let members = self.members(value, Some(Lines { indent, ..lines }));
        let members = members.join(&format!(",{newline}{indent}"));
        let (open, close) = if let Value::Map(_) = value { ('{', '}') } else { ('[', ']') };
        let comma = if lines.trailing_comma { "," } else { "" };
        format!("{key}{open}{newline}{indent}{members}{comma}{newline}{outer}{close}")
    }

    fn members(self, value: Value<'_>, lines: Option<Lines<'_>>) -> Vec<String> {
        members(value).map(|(key, member)| self.flow(key, member, lines)).collect()
    }

    /// An entry or item of a block collection at `column`, with no line ending after it.
    pub fn block(self, key: Option<&str>, value: Value<'_>, column: usize) -> String {
        match key {
            Some(key) if has_members(value) => {
                format!("{}:{}", self.key(key, Lead::BlockKey), self.below(value, column))
            }
            Some(key) => {
                let lead = Lead::BlockKey;
                format!("{}: {}", self.key(key, lead), self.inline(value, lead))
            }
            None if has_members(value) => {
                format!("- {}", self.lines(value, column + 2).trim_start())
            }
            None => format!("- {}", self.inline(value, Lead::Dash)),
        }
    }

    /// The lines that follow a key at `column`, each begun by a line ending.
    pub fn below(self, value: Value<'_>, column: usize) -> String {
        let is_list = matches!(value, Value::List(_));
        self.lines(value, column + if is_list { self.list_indent } else { self.step.len() })
    }

    fn lines(self, value: Value<'_>, column: usize) -> String {
        let line = |(key, member)| self.line_break(column) + &self.block(key, member, column);
        members(value).map(line).collect()
    }

    pub fn line_break(self, column: usize) -> String {
        format!("{}{:column$}", self.newline, "")
    }
}

/// The layout of a collection in brackets that has a line for each member.
#[derive(Clone, Copy)]
pub(super) struct Lines<'a> {
    pub indent: &'a str,
    pub trailing_comma: bool,
}

pub(super) fn has_members(value: Value<'_>) -> bool {
    members(value).next().is_some()
}

pub(super) fn members(value: Value<'_>) -> impl Iterator<Item = (Option<&str>, Value<'_>)> {
    let entries = value.entries().iter().map(|&(key, value)| (Some(key), value));
    entries.chain(value.items().iter().map(|&item| (None, item)))
}

/// How much further in than their key the first members with this `lead` stand.
fn nesting<'a>(text: Text<'a>, slot: Slot<'a>, lead: Lead) -> Option<&'a str> {
    if text.is_flow(slot) {
        return None;
    }
    let children = text.children(slot);
    let first = children.first().filter(|first| slot.lead == Lead::BlockKey && first.lead == lead);
    let own = first.and_then(|first| text.indentation(first.start)?.get(text.column(slot.start)..));
    own.or_else(|| children.into_iter().find_map(|child| nesting(text, child, lead)))
}

fn quote_of(written: &str) -> Option<char> {
    written.chars().next().filter(|first| matches!(first, '"' | '\''))
}

fn string(text: &str, quote: Option<char>, lead: Lead) -> Cow<'_, str> {
    let written = yaml_string(text);
    let is_bare = !written.starts_with('"');
    let needs_escapes = !is_bare && written.len() > text.len() + 2;
    match quote {
        Some('\'') if !needs_escapes => format!("'{}'", text.replace('\'', "''")).into(),
        _ if !is_bare => written,
        None if lead != Lead::Flow || !text.contains([',', '[', ']', '{', '}', '?', ':']) => {
            written
        }
        _ => Value::Str(text).to_string().into(),
    }
}
