use std::ops::Range;
use std::sync::OnceLock;

use encoding_rs::UTF_8;
use memchr::{memchr, memchr_iter, memmem};

use crate::{Arena, Document, ReadError, ReadErrorKind, read};

/// The text of a file of JSON or YAML documents.
#[derive(Debug)]
pub struct Source {
    text: String,
    line_starts: OnceLock<Vec<usize>>,
    /// The count of characters before each [`BLOCK`], for columns in very long lines.
    block_counts: OnceLock<Vec<usize>>,
}

const BLOCK: usize = 1024;

/// A line, and a column in characters, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The column.
    pub column: usize,
}

impl Source {
    /// A source with this text.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), line_starts: OnceLock::new(), block_counts: OnceLock::new() }
    }

    /// Reads UTF-8, or what a byte order mark announces. Bytes that are neither become U+FFFD, as
    /// they do for kubectl.
    pub fn decode(bytes: &[u8]) -> Self {
        Self::new(UTF_8.decode(bytes).0)
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Splits the text before each `---` line, as kubectl does. The parts can be
    /// [`read`](Self::read) in parallel, and an error in one leaves the others readable.
    pub fn parts(&self) -> Vec<Range<usize>> {
        let mut parts = Vec::new();
        let mut start = 0;
        for newline in memmem::find_iter(self.text.as_bytes(), "\n---") {
            let follows_directive = self.text[start..].starts_with('%') && parts.is_empty();
            if let Some(next) = part_start(&self.text, newline + 1).filter(|_| !follows_directive) {
                parts.push(start..newline + 1);
                start = next;
            }
        }
        parts.push(start..self.text.len());
        parts
    }

    /// The documents of one of the [`parts`](Self::parts). Empty documents are skipped.
    pub fn read<'a>(
        &'a self,
        arena: &'a Arena,
        part: Range<usize>,
    ) -> Result<Vec<Document<'a>>, ReadError> {
        let text = &self.text[part.clone()];
        match memchr(0, text.as_bytes()) {
            Some(offset) => Err(ReadErrorKind::NotText.at(part.start + offset)),
            None => read::documents(arena, text, part.start),
        }
    }

    /// The documents that a string holds, such as a patch inside another document.
    pub fn read_str<'a>(arena: &'a Arena, text: &'a str) -> Result<Vec<Document<'a>>, ReadError> {
        read::documents(arena, text, 0)
    }

    /// Every document, or the first error.
    pub fn documents<'a>(&'a self, arena: &'a Arena) -> Result<Vec<Document<'a>>, ReadError> {
        let mut documents = Vec::new();
        for part in self.parts() {
            documents.extend(self.read(arena, part)?);
        }
        Ok(documents)
    }

    /// The line and column of a byte.
    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start <= offset);
        let before = match &self.text[starts[line - 1]..offset] {
            short if short.len() <= BLOCK => short.chars().count(),
            _ => self.characters_before(offset) - self.characters_before(starts[line - 1]),
        };
        Position { line, column: before + 1 }
    }

    /// The bytes of a line, without its ending.
    pub fn line(&self, line: usize) -> Option<Range<usize>> {
        let starts = self.line_starts();
        let start = *starts.get(line.checked_sub(1)?)?;
        let end = starts.get(line).copied().unwrap_or(self.text.len());
        Some(start..start + self.text[start..end].trim_end_matches(['\r', '\n']).len())
    }

    fn characters_before(&self, offset: usize) -> usize {
        // Every byte starts a character, except those of the form 10xxxxxx.
        let count = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte >> 6 != 0b10).count();
        let bytes = self.text.as_bytes();
        let counts = self.block_counts.get_or_init(|| {
            let totals = bytes.chunks(BLOCK).scan(0, |total, block| {
                *total += count(block);
                Some(*total)
            });
            std::iter::once(0).chain(totals).collect()
        });
        counts[offset / BLOCK] + count(&bytes[offset - offset % BLOCK..offset])
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let later = memchr_iter(b'\n', self.text.as_bytes()).map(|offset| offset + 1);
            std::iter::once(0).chain(later).collect()
        })
    }
}

/// Where the next part begins, if the line at `at` starts one. That is after the line when only
/// kubectl takes it for a separator, as with `---#`, or when a byte order mark follows it.
pub(crate) fn part_start(text: &str, at: usize) -> Option<usize> {
    let rest = text[at..].strip_prefix("---")?;
    let (line, below) = rest.split_once('\n').unwrap_or((rest, ""));
    let is_separator = matches!(line.trim_start().chars().next(), None | Some('#'));
    let is_yaml_marker = matches!(rest.bytes().next(), None | Some(b' ' | b'\t' | b'\r' | b'\n'));
    match below.strip_prefix('\u{feff}') {
        Some(marked) if is_separator => Some(text.len() - marked.len()),
        _ if is_yaml_marker => Some(at),
        _ => is_separator.then(|| text.len() - below.len()),
    }
}
