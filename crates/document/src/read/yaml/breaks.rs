//! The characters that end a line for kubectl, but not in today's YAML. Where one could hide a
//! field from us, as in a comment, the text is refused.

use granit_parser::ScalarStyle;

use super::events::invalid;
use crate::ReadError;

const BREAKS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];

pub(super) struct OldBreaks<'a> {
    /// Each one's offset, itself and the text after it. The next is last.
    ahead: Vec<(usize, char, &'a str)>,
}

impl<'a> OldBreaks<'a> {
    /// Those in `text`, which stands at `base` in its source.
    pub fn find(text: &'a str, base: usize) -> Self {
        let text = if text.is_ascii() { "" } else { text };
        let found = text.char_indices().rev().filter(|(_, c)| BREAKS.contains(c));
        Self { ahead: found.map(|(at, c)| (base + at, c, &text[at + c.len_utf8()..])).collect() }
    }

    pub fn any_before(&self, end: usize) -> bool {
        self.ahead.last().is_some_and(|next| next.0 < end)
    }

    /// Passes those before `end`, which are in no scalar.
    pub fn pass_gap(&mut self, end: usize) -> Result<(), ReadError> {
        self.pass(end, ends_line)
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
                self.pass(range.1, |rest| ends_line(rest) || rest.starts_with(&indentation))?;
                let mut lines = text.split_inclusive(BREAKS);
                let first = lines.next();
                let later = lines.map(|line| line.strip_prefix(&indentation).unwrap_or(line));
                return Ok(first.into_iter().chain(later).collect());
            }
            _ => self.pass(range.1, |_| true)?,
        }
        Ok(text.into())
    }

    /// `is_harmless` judges each by the text after it.
    fn pass(&mut self, end: usize, is_harmless: impl Fn(&str) -> bool) -> Result<(), ReadError> {
        while let Some((offset, c, rest)) = self.ahead.pop_if(|next| next.0 < end) {
            if !is_harmless(rest) {
                let code = u32::from(c);
                let problem = format!("kubectl reads U+{code:04X} as a line break; remove it");
                return Err(invalid(problem, offset));
            }
        }
        Ok(())
    }
}

fn ends_line(rest: &str) -> bool {
    matches!(rest.trim_start_matches(' ').bytes().next(), None | Some(b'\n' | b'\r'))
}
