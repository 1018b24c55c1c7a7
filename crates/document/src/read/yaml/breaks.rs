//! The characters that end a line for kubectl, but not in today's YAML. Where one could hide a
//! field from us, as in a comment, the text is refused.

use granit_parser::ScalarStyle;

use super::events::invalid;
use crate::ReadError;

const BREAKS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];

pub(super) struct OldBreaks<'a> {
    /// The next is last.
    ahead: Vec<Break<'a>>,
}

struct Break<'a> {
    offset: usize,
    character: char,
    before: &'a str,
    after: &'a str,
}

impl<'a> OldBreaks<'a> {
    /// Those in `text`, which stands at `base` in its source.
    pub fn find(text: &'a str, base: usize) -> Self {
        let text = if text.is_ascii() { "" } else { text };
        let found = text.char_indices().rev().filter(|(_, c)| BREAKS.contains(c));
        let around = |(at, character): (usize, char)| {
            let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
            Break { offset: base + at, character, before, after }
        };
        Self { ahead: found.map(around).collect() }
    }

    pub fn any_before(&self, end: usize) -> bool {
        self.ahead.last().is_some_and(|next| next.offset < end)
    }

    /// Passes those before `end`, which are in no scalar.
    pub fn pass_gap(&mut self, end: usize) -> Result<(), ReadError> {
        self.pass(end, Break::ends_line)
    }

    /// Passes those up to the end of a scalar at `range` that starts in column `indent`, and gives
    /// its `text` as kubectl reads it.
    #[cold]
    pub fn pass_scalar(
        &mut self,
        text: &str,
        style: ScalarStyle,
        range: (usize, usize),
        indent: usize,
    ) -> Result<String, ReadError> {
        self.pass_gap(range.0)?;
        match style {
            ScalarStyle::Plain { .. } => self.pass(range.1, |_| false)?,
            ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. } => {
                let indentation = " ".repeat(indent);
                self.pass(range.1, |at| {
                    at.is_kept() && (at.ends_line() || at.after.starts_with(&indentation))
                })?;
                let mut lines = text.split_inclusive(BREAKS);
                let first = lines.next();
                let later = lines.map(|line| line.strip_prefix(&indentation).unwrap_or(line));
                return Ok(first.into_iter().chain(later).collect());
            }
            _ => self.pass(range.1, |at| at.is_kept() && !at.touches_space())?,
        }
        Ok(text.into())
    }

    fn pass(
        &mut self,
        end: usize,
        is_harmless: impl Fn(&Break<'a>) -> bool,
    ) -> Result<(), ReadError> {
        while let Some(next) = self.ahead.pop_if(|next| next.offset < end) {
            if !is_harmless(&next) {
                let code = u32::from(next.character);
                let problem = format!("kubectl reads U+{code:04X} as a line break; remove it");
                return Err(invalid(problem, next.offset));
            }
        }
        Ok(())
    }
}

impl Break<'_> {
    fn ends_line(&self) -> bool {
        matches!(self.after.trim_start_matches(' ').bytes().next(), None | Some(b'\n' | b'\r'))
    }

    /// In a scalar, U+0085 becomes a newline or a space.
    fn is_kept(&self) -> bool {
        self.character != '\u{85}'
    }

    /// In quotes, the space around a line break is dropped.
    fn touches_space(&self) -> bool {
        let is_space = |c: char| c.is_ascii_whitespace();
        self.before.ends_with(is_space) || self.after.starts_with(is_space)
    }
}
