//! Wording that Kubernetes' messages share.

use std::fmt::{self, Display, Write};

/// A string as Go's `%q` prints it.
pub fn quoted(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for c in text.chars() {
            match c {
                '"' | '\\' | '\n' | '\r' | '\t' => c.escape_default().fmt(f)?,
                '\x07' => f.write_str("\\a")?,
                '\x08' => f.write_str("\\b")?,
                '\x0b' => f.write_str("\\v")?,
                '\x0c' => f.write_str("\\f")?,
                _ if c.is_ascii_control() => write!(f, "\\x{:02x}", u32::from(c))?,
                _ if c.is_ascii() || is_printable(c) => f.write_char(c)?,
                ..='\u{ffff}' => write!(f, "\\u{:04x}", u32::from(c))?,
                _ => write!(f, "\\U{:08x}", u32::from(c))?,
            }
        }
        f.write_char('"')
    })
}

/// Rust and Go escape the same characters, except that Rust escapes an accent that starts a string.
fn is_printable(c: char) -> bool {
    String::from_iter(['a', c]).escape_debug().count() == 2
}

/// The items with `, ` between them. Past any real pod's count, the rest are only counted, so
/// that a message stays small however large the pod.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T, IntoIter: Clone>) -> impl Display {
    const MOST: usize = 64;
    let items = items.into_iter();
    fmt::from_fn(move |f| {
        let mut items = items.clone();
        for (index, item) in items.by_ref().take(MOST).enumerate() {
            write!(f, "{}{item}", if index > 0 { ", " } else { "" })?;
        }
        match items.count() {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    })
}

/// `text`, cut to about `most` bytes if it is longer.
pub fn clipped(text: &str, most: usize) -> impl Display {
    let kept = &text[..text.floor_char_boundary(most)];
    fmt::from_fn(move |f| write!(f, "{kept}{}", if kept.len() < text.len() { "..." } else { "" }))
}

/// The ending of a regular plural.
pub fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}
