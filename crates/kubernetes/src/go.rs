//! Go's ways of reading and printing values, which show in Kubernetes' behaviour and messages.

pub mod time;

use std::fmt::{self, Display, Write};

/// `strconv.ParseBool`.
pub fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// `%q`: a double-quoted string with escapes.
pub struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for c in self.0.chars() {
            match (short_escape(c), u32::from(c)) {
                (Some(letter), _) => write!(f, "\\{letter}"),
                (None, _) if is_printable(c) => f.write_char(c),
                (None, code @ ..0x80) => write!(f, "\\x{code:02x}"),
                (None, code @ ..0x1_0000) => write!(f, "\\u{code:04x}"),
                (None, code) => write!(f, "\\U{code:08x}"),
            }?;
        }
        f.write_char('"')
    }
}

/// The letter that follows the backslash, for the characters that have one.
pub fn short_escape(c: char) -> Option<char> {
    Some(match c {
        '\x07' => 'a',
        '\x08' => 'b',
        '\x0c' => 'f',
        '\n' => 'n',
        '\r' => 'r',
        '\t' => 't',
        '\x0b' => 'v',
        '\\' | '"' => c,
        _ => return None,
    })
}

fn is_printable(c: char) -> bool {
    // Rust's debug escaping has the same table. It spares a combining mark that is not first.
    (' '..='~').contains(&c) || String::from_iter([' ', c]).escape_debug().count() == 2
}
