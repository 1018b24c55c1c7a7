//! YAML that kubectl reads back as the same value.

use std::borrow::Cow;
use std::fmt::Write;

use crate::Value;
use crate::read::plain_scalar;

/// YAML looks only so far for the colon. A longer key must be marked with `?`.
const MAX_SIMPLE_KEY: usize = 1000;

/// One YAML document in kubectl's block layout.
pub fn to_yaml(value: Value<'_>) -> String {
    let mut out = String::new();
    write(&mut out, value, 0);
    out
}

/// A string as a one-line scalar for block context: bare where that reads back, else quoted.
pub fn yaml_string(text: &str) -> Cow<'_, str> {
    if can_be_bare(text) {
        return text.into();
    }
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            _ if is_printable(c) => quoted.push(c),
            _ => _ = write!(quoted, "\\u{:04x}", u32::from(c)),
        }
    }
    quoted.push('"');
    quoted.into()
}

/// Writes `value` from the current column, with its further lines at `indent`.
fn write(out: &mut String, value: Value<'_>, indent: usize) {
    let start_line = |out: &mut String, index: usize| {
        out.extend(std::iter::repeat_n(' ', if index > 0 { indent } else { 0 }));
    };
    match value {
        Value::List(items @ [_, ..]) => {
            for (index, &item) in items.iter().enumerate() {
                start_line(out, index);
                out.push_str("- ");
                write(out, item, indent + 2);
            }
        }
        Value::Map(entries @ [_, ..]) => {
            for (index, &(key, value)) in entries.iter().enumerate() {
                start_line(out, index);
                match yaml_string(key) {
                    key if key.len() <= MAX_SIMPLE_KEY => out.push_str(&key),
                    key => _ = write!(out, "? {key}\n{:indent$}", ""),
                }
                let inner = if value.items().is_empty() { indent + 2 } else { indent };
                if value.items().is_empty() && value.entries().is_empty() {
                    out.push_str(": ");
                } else {
                    _ = write!(out, ":\n{:inner$}", "");
                }
                write(out, value, inner);
            }
        }
        Value::Str(text) if indent > 0 && can_be_literal(text) => {
            out.push_str(if text.ends_with('\n') { "|\n" } else { "|-\n" });
            for line in text.lines() {
                let indent = if line.is_empty() { 0 } else { indent };
                _ = writeln!(out, "{:indent$}{line}", "");
            }
        }
        Value::Str(text) => _ = writeln!(out, "{}", yaml_string(text)),
        other => _ = writeln!(out, "{other}"),
    }
}

fn is_printable(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn can_be_bare(text: &str) -> bool {
    let is_flag = text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_alphabetic());
    // Other YAML 1.1 readers take digits with `:` or `-` for times and dates.
    let is_timelike = text.starts_with(|c: char| c.is_ascii_digit()) && text.contains([':', '-']);
    (is_flag || text.starts_with(|c: char| c.is_alphanumeric() || "/_$(".contains(c)))
        && !is_timelike
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #")
        && text.chars().all(is_printable)
        && matches!(plain_scalar(text), Value::Str(_))
}

fn can_be_literal(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with([' ', '\n'])
        && !text.ends_with("\n\n")
        && !text.lines().any(|line| line.ends_with(' '))
        && text.chars().all(|c| c == '\n' || is_printable(c))
}
