//! Values as Go prints them, which shows in comparisons and messages.

use std::fmt::{self, Display, Write};

use podgate_document::{Entry, Value};

/// `fmt.Sprint`.
pub struct Plain<'a>(pub Value<'a>);

/// `json.Marshal`: keys are sorted, and HTML's special characters escaped.
pub struct Json<'a>(pub Value<'a>);

/// `Duration.String`, of nanoseconds.
pub struct Duration(pub i64);

/// A number of either type.
pub fn number(value: Value<'_>) -> Option<f64> {
    match value {
        Value::Int(number) => Some(number as f64),
        Value::Float(number) => Some(number),
        _ => None,
    }
}

/// `%T`.
pub fn type_of(value: Value<'_>) -> &'static str {
    match value {
        Value::Null => "<nil>",
        Value::Bool(_) => "bool",
        Value::Int(_) => "int64",
        Value::Float(_) => "float64",
        Value::Str(_) => "string",
        Value::List(_) => "[]interface {}",
        Value::Map(_) => "map[string]interface {}",
    }
}

/// `path.Clean`.
pub fn clean_path(path: &str) -> String {
    let is_absolute = path.starts_with('/');
    let mut kept = Vec::new();
    for segment in path.split('/').filter(|segment| !matches!(*segment, "" | ".")) {
        match (segment, kept.last()) {
            ("..", Some(&last)) if last != ".." => _ = kept.pop(),
            ("..", _) if is_absolute => {}
            _ => kept.push(segment),
        }
    }
    match kept.join("/") {
        joined if is_absolute => format!("/{joined}"),
        joined if joined.is_empty() => ".".into(),
        joined => joined,
    }
}

pub(crate) fn sorted<'a>(entries: &[Entry<'a>]) -> Vec<Entry<'a>> {
    let mut entries = entries.to_vec();
    entries.sort_by_key(|entry| entry.0);
    entries
}

fn joined(
    f: &mut fmt::Formatter<'_>,
    [open, separator, close]: [&str; 3],
    items: impl IntoIterator<Item = impl Display>,
) -> fmt::Result {
    f.write_str(open)?;
    for (index, item) in items.into_iter().enumerate() {
        write!(f, "{}{item}", if index == 0 { "" } else { separator })?;
    }
    f.write_str(close)
}

impl Display for Plain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Value::Null => f.write_str("<nil>"),
            Value::Str(text) => f.write_str(text),
            Value::List(items) => joined(f, ["[", " ", "]"], items.iter().copied().map(Plain)),
            Value::Map(entries) => {
                let show =
                    |(key, value)| fmt::from_fn(move |f| write!(f, "{key}:{}", Plain(value)));
                joined(f, ["map[", " ", "]"], sorted(entries).into_iter().map(show))
            }
            scalar => Json(scalar).fmt(f),
        }
    }
}

impl Display for Json<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Value::Null => f.write_str("null"),
            Value::Bool(value) => value.fmt(f),
            Value::Int(value) => value.fmt(f),
            Value::Float(value) => value.fmt(f),
            Value::Str(_) => self.0.to_string().chars().try_for_each(|c| match c {
                '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => write!(f, "\\u{:04x}", u32::from(c)),
                _ => f.write_char(c),
            }),
            Value::List(items) => joined(f, ["[", ",", "]"], items.iter().copied().map(Json)),
            Value::Map(entries) => {
                let show = |(key, value)| {
                    fmt::from_fn(move |f| write!(f, "{}:{}", Json(Value::Str(key)), Json(value)))
                };
                joined(f, ["{", ",", "}"], sorted(entries).into_iter().map(show))
            }
        }
    }
}

impl Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SECOND: u64 = 1_000_000_000;
        let total = self.0.unsigned_abs();
        if self.0 < 0 {
            f.write_char('-')?;
        }
        let (hours, minutes) = (total / (3600 * SECOND), total / (60 * SECOND) % 60);
        match (hours, minutes) {
            (0, 0) => {}
            (0, _) => write!(f, "{minutes}m")?,
            _ => write!(f, "{hours}h{minutes}m")?,
        }
        let (unit, name) = match total {
            1..1_000 => (1, "ns"),
            1_000..1_000_000 => (1_000, "µs"),
            1_000_000..SECOND => (1_000_000, "ms"),
            _ => (SECOND, "s"),
        };
        write!(f, "{}{name}", (total % (60 * SECOND)) as f64 / unit as f64)
    }
}
