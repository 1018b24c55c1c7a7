//! Rewrites a pattern from Go's syntax into the `regex` crate's.
//!
//! The two look alike, but Go's `\d`, `\s`, `\w` and `\b` are ASCII; it has `\Q...\E` and octal
//! escapes; it reads a stray `{`, and `[`, `&&`, `--` and `~~` in a class, as plain characters; and it
//! refuses much that the crate takes.

use std::fmt::Write;

use foldhash::HashSet;

use crate::error::Parsed;

const MAX_REPEAT: usize = 1000;
/// A Unicode class or `.` expands to many states.
const WIDE_CLASS_STATES: usize = 40;

pub(super) struct Translation {
    pub pattern: String,
    /// Roughly how many states its automaton has.
    pub states: usize,
    /// Whether settling one match can mean reading far past its end, as with `a.*b|a`.
    pub may_read_ahead: bool,
}

pub(super) fn translate(source: &str) -> Parsed<Translation> {
    let mut translator = Translator {
        source,
        rest: source,
        out: String::new(),
        open: Vec::new(),
        states: 0,
        last: None,
        may_name_class: true,
        has_choice: false,
        is_unbounded: false,
        names: HashSet::default(),
    };
    translator.pattern()?;
    let may_read_ahead = translator.has_choice && translator.is_unbounded;
    Ok(Translation { pattern: translator.out, states: translator.states, may_read_ahead })
}

struct Translator<'s> {
    source: &'s str,
    rest: &'s str,
    out: String,
    /// The count of states at each open parenthesis.
    open: Vec<usize>,
    states: usize,
    /// The states of the item that a repetition would apply to.
    last: Option<usize>,
    /// False once the rest is known to hold no `:]`, so that it is searched only once.
    may_name_class: bool,
    /// Whether there is a `|`, or a group that is optional or repeats.
    has_choice: bool,
    /// Whether anything repeats without end.
    is_unbounded: bool,
    /// The names of the groups so far.
    names: HashSet<&'s str>,
}

fn fault<T>(what: &str, piece: &str) -> Parsed<T> {
    Err(format!("error parsing regexp: {what}: `{piece}`"))
}

impl<'s> Translator<'s> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// What has been read since `start` was the rest.
    fn since(&self, start: &'s str) -> &'s str {
        &start[..start.len() - self.rest.len()]
    }

    fn item(&mut self, text: &str, states: usize) {
        self.out.push_str(text);
        self.states = self.states.saturating_add(states);
        self.last = Some(states);
    }

    fn literal(&mut self, c: char) {
        // Writing to a string cannot fail.
        let _ = if c.is_alphanumeric() {
            self.out.write_char(c)
        } else {
            write!(self.out, "\\x{{{:x}}}", u32::from(c))
        };
        self.item("", 1);
    }

    fn pattern(&mut self) -> Parsed<()> {
        while !self.rest.is_empty() {
            let start = self.rest;
            if let Some(times) = self.repetition() {
                self.repeat(start, times)?;
                continue;
            }
            match self.next().unwrap_or_default() {
                '(' => self.group(start)?,
                ')' => {
                    let Some(before) = self.open.pop() else {
                        return fault("unexpected )", self.source);
                    };
                    self.out.push(')');
                    self.last = Some(self.states - before);
                }
                '|' => {
                    self.out.push('|');
                    self.has_choice = true;
                    self.last = None;
                }
                '[' => self.class(start)?,
                '.' | '^' | '$' => self.item(&start[..1], 4),
                '\\' => self.escape(start)?,
                c => self.literal(c),
            }
        }
        if self.open.is_empty() { Ok(()) } else { fault("missing closing )", self.source) }
    }

    /// Reads a repetition operator, and gives its bounds.
    fn repetition(&mut self) -> Option<(usize, usize)> {
        let number = |digits: &str| {
            let plain = !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit());
            (plain && (digits == "0" || !digits.starts_with('0')))
                .then(|| digits.parse().unwrap_or(usize::MAX))
        };
        let bounds = if self.eat("*") || self.eat("+") || self.eat("?") {
            (1, 1)
        } else {
            let inside = self.rest.strip_prefix('{')?;
            let (counts, after) =
                inside.split_at(inside.find(|c: char| !c.is_ascii_digit() && c != ',')?);
            let bounds = match counts.split_once(',') {
                Some((least, "")) => (number(least)?, number(least)?),
                Some((least, most)) => (number(least)?, number(most)?),
                None => (number(counts)?, number(counts)?),
            };
            self.rest = after.strip_prefix('}')?;
            bounds
        };
        self.eat("?");
        Some(bounds)
    }

    fn repeat(&mut self, start: &'s str, (least, most): (usize, usize)) -> Parsed<()> {
        let operator = self.since(start);
        if least > most || most > MAX_REPEAT {
            return fault("invalid repeat count", operator);
        }
        let Some(states) = self.last else {
            return fault("missing argument to repetition operator", operator);
        };
        if self.repetition().is_some() {
            return fault("invalid nested repetition operator", self.since(start));
        }
        self.has_choice |= self.out.ends_with(')');
        self.is_unbounded |= operator.starts_with(['*', '+']) || operator.contains(",}");
        self.item(operator, states.saturating_mul(most.saturating_sub(1)));
        Ok(())
    }

    fn group(&mut self, start: &'s str) -> Parsed<()> {
        self.last = None;
        let mut opening = String::from("(");
        if self.eat("?P<") || self.eat("?<") {
            let Some((name, after)) = self.rest.split_once('>') else {
                return fault("invalid named capture", start);
            };
            self.rest = after;
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                return fault("invalid named capture", self.since(start));
            }
            // Unlike Go, the crate refuses a name that is used twice or starts with a digit.
            if !name.starts_with(|c: char| c.is_ascii_digit()) && self.names.insert(name) {
                opening = format!("(?P<{name}>");
            }
        } else if self.eat("?") {
            self.rest = self.rest.trim_start_matches(['i', 'm', 's', 'U', '-']);
            match self.next() {
                Some(')') if self.since(start) == "(?)" => {}
                Some(')') => self.out.push_str(self.since(start)),
                Some(':') => {
                    self.out.push_str(self.since(start));
                    self.open.push(self.states);
                }
                _ => return fault("invalid or unsupported Perl syntax", self.since(start)),
            }
            return Ok(());
        }
        self.out.push_str(&opening);
        self.open.push(self.states);
        Ok(())
    }

    fn escape(&mut self, start: &'s str) -> Parsed<()> {
        if self.eat("Q") {
            let (quoted, after) = self.rest.split_once("\\E").unwrap_or((self.rest, ""));
            self.rest = after;
            quoted.chars().for_each(|c| self.literal(c));
        } else if self.eat("b") || self.eat("B") {
            self.item(&format!("(?-u:{})", self.since(start)), 1);
        } else if self.eat("A") || self.eat("z") {
            self.item(self.since(start), 1);
        } else if !self.class_escape(start)? {
            let c = self.character_escape(start)?;
            self.literal(c);
        }
        Ok(())
    }

    /// Reads what follows a backslash, if it names a class.
    fn class_escape(&mut self, start: &'s str) -> Parsed<bool> {
        let Some(letter @ ('d' | 'D' | 's' | 'S' | 'w' | 'W' | 'p' | 'P')) =
            self.rest.chars().next()
        else {
            return Ok(false);
        };
        self.next();
        let mut negated = letter.is_uppercase();
        let (members, states) = match letter.to_ascii_lowercase() {
            'd' => ("0-9".to_owned(), 1),
            's' => (r"\t\n\f\r ".to_owned(), 2),
            'w' => ("0-9A-Za-z_".to_owned(), 2),
            _ => {
                let name = if self.eat("{") {
                    negated ^= self.eat("^");
                    let Some((name, after)) = self.rest.split_once('}') else {
                        return fault("invalid character class range", start);
                    };
                    self.rest = after;
                    name.to_owned()
                } else {
                    self.next().into_iter().collect()
                };
                let members = format!("\\p{{{name}}}");
                if !name.starts_with(|c: char| c.is_ascii_uppercase())
                    || regex_lacks(&name, &members)
                {
                    return fault("invalid character class range", self.since(start));
                }
                (members, WIDE_CLASS_STATES)
            }
        };
        self.item(&format!("[{}{members}]", if negated { "^" } else { "" }), states);
        Ok(true)
    }

    /// Reads what follows a backslash as one character.
    fn character_escape(&mut self, start: &'s str) -> Parsed<char> {
        let is_octal = |text: &str| text.starts_with(|c: char| c.is_digit(8));
        let code = match self.next() {
            None => return fault("trailing backslash at end of expression", ""),
            Some(first @ '0'..='7') if first == '0' || is_octal(self.rest) => {
                while self.since(start).len() < 4 && is_octal(self.rest) {
                    self.next();
                }
                u32::from_str_radix(&self.since(start)[1..], 8).ok()
            }
            Some('x') => self.hexadecimal(),
            Some('a') => Some(0x07),
            Some('f') => Some(0x0c),
            Some('n') => Some(0x0a),
            Some('r') => Some(0x0d),
            Some('t') => Some(0x09),
            Some('v') => Some(0x0b),
            Some(c) => (c.is_ascii() && !c.is_ascii_alphanumeric()).then_some(c.into()),
        };
        code.and_then(char::from_u32)
            .map_or_else(|| fault("invalid escape sequence", self.since(start)), Ok)
    }

    /// Reads what follows `\x`: two digits, or any number in braces.
    fn hexadecimal(&mut self) -> Option<u32> {
        if !self.eat("{") {
            let (high, low) = (self.next()?, self.next()?);
            return Some(high.to_digit(16)? * 16 + low.to_digit(16)?);
        }
        let mut code = self.next()?.to_digit(16)?;
        while !self.eat("}") {
            code = code * 16 + self.next()?.to_digit(16)?;
            if code > char::MAX.into() {
                return None;
            }
        }
        Some(code)
    }

    fn class(&mut self, start: &'s str) -> Parsed<()> {
        let before = self.states;
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.out.push_str(opening);
        let first = self.rest.len();
        while self.rest.len() == first || !self.eat("]") {
            let member = self.rest;
            if self.named_class()? || (self.eat("\\") && self.class_escape(member)?) {
                continue;
            }
            self.rest = member;
            let low = self.class_character(start)?;
            self.literal(low);
            if self.rest.len() > 1 && !self.rest.starts_with("-]") && self.eat("-") {
                let high = self.class_character(start)?;
                if high < low {
                    return fault("invalid character class range", self.since(member));
                }
                self.out.push('-');
                self.literal(high);
            }
        }
        self.out.push(']');
        self.last = Some(self.states - before);
        Ok(())
    }

    fn class_character(&mut self, class: &'s str) -> Parsed<char> {
        let start = self.rest;
        match self.next() {
            None => fault("missing closing ]", class),
            Some('\\') => self.character_escape(start),
            Some(c) => Ok(c),
        }
    }

    /// Reads `[:alpha:]` or one of its kind.
    fn named_class(&mut self) -> Parsed<bool> {
        const NAMES: &str =
            "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
        let start = self.rest;
        let Some(inner) = start.strip_prefix("[:").filter(|_| self.may_name_class) else {
            return Ok(false);
        };
        let Some((name, after)) = inner.split_once(":]") else {
            self.may_name_class = false;
            return Ok(false);
        };
        self.rest = after;
        if !NAMES.split(' ').any(|known| known == name.strip_prefix('^').unwrap_or(name)) {
            return fault("invalid character class range", self.since(start));
        }
        self.item(self.since(start), 2);
        Ok(true)
    }
}

/// Whether a Unicode class is unknown. A size limit of nothing stops the build right after parsing.
fn regex_lacks(name: &str, class: &str) -> bool {
    !name.chars().all(|c| c.is_ascii_alphabetic() || c == '_')
        || matches!(
            regex::RegexBuilder::new(class).size_limit(0).build(),
            Err(regex::Error::Syntax(_))
        )
}
