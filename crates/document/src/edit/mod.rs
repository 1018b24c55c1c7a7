//! Changing a document's text as its author would: only what differs, in the style around it.
//!
//! The text is spliced at the [`Spans`](crate::Spans) that reading found, then read again. An edit
//! is given out only if it reads back as exactly the value that was asked for.

mod block;
mod editor;
mod flow;
mod scan;
mod style;

use std::ops::Range;

use self::editor::Editor;
use self::scan::Text;
use self::style::Style;
use crate::{Arena, Document, Path, Source, Value, diff, read};

/// New text for some bytes of a [`Source`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice {
    /// The bytes to replace.
    pub range: Range<usize>,
    /// What takes their place.
    pub text: String,
}

/// Why a document was left as it is, and the byte where the cause lies.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{kind}")]
pub struct Refusal {
    /// The reason.
    pub kind: RefusalKind,
    /// The byte.
    pub offset: usize,
}

/// The reasons not to edit a document.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum RefusalKind {
    /// The field at this path would change too.
    #[error("the edit would spread through an anchor, which `{0}` shares")]
    Anchor(String),
    /// The text is laid out in a way that the editor cannot follow.
    #[error("the edited text would not read back as intended")]
    Layout,
}

impl Refusal {
    fn shared(path: Path<'_>, offset: usize) -> Self {
        Self { kind: RefusalKind::Anchor(path.to_string()), offset }
    }
}

impl Source {
    /// The splice that turns one of this source's documents into `new`.
    pub fn edit<'a>(
        &'a self,
        arena: &'a Arena,
        document: Document<'a>,
        new: Value<'a>,
    ) -> Result<Splice, Refusal> {
        let text = Text(self.text());
        let root = text.root(document.spans);
        let splices =
            Editor::new(arena, text, Style::of(self, root)).edit(root, document.value, new)?;
        let range = text.extent(root);
        let edited = spliced(self.text(), range.clone(), &splices);
        let stray = match read::documents(arena, arena.str(&edited), 0).as_deref() {
            Ok([read]) if read.value == new => return Ok(Splice { range, text: edited }),
            Ok([read]) => diff(arena, new, read.value).first().map(|change| change.path()),
            _ => None,
        };
        Err(match stray.filter(|&path| text.is_shared(root, path)) {
            Some(path) => Refusal::shared(path, document.spans.closest(path).value().start),
            None => Refusal { kind: RefusalKind::Layout, offset: root.start },
        })
    }

    /// The text with `splices`, which are in order and do not overlap.
    pub fn spliced(&self, splices: &[Splice]) -> String {
        spliced(self.text(), 0..self.text().len(), splices)
    }
}

fn spliced(text: &str, within: Range<usize>, splices: &[Splice]) -> String {
    let mut out = String::with_capacity(within.len() + 256);
    let mut next = within.start;
    for splice in splices {
        out.push_str(&text[next..splice.range.start.max(next)]);
        out.push_str(&splice.text);
        next = next.max(splice.range.end);
    }
    out + &text[next.min(within.end)..within.end]
}
