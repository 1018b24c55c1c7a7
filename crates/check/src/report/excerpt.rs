//! The lines of a file that a finding is shown with.

use std::borrow::Cow;

use podgate_input::Place;

/// A line longer than this, as in minified JSON, is cut down to what is around the mark.
const WIDEST: usize = 160;

/// The first line of a place, with its secrets masked.
pub struct Excerpt {
    pub number: usize,
    /// What comes before the marked bytes, those bytes, and what follows.
    pub parts: [String; 3],
}

impl Excerpt {
    pub fn of(place: &Place) -> Self {
        let (source, number) = (&place.file.source, place.position().line);
        let (text, line) = (source.text(), source.line(number).unwrap_or_default());
        let within = |offset: usize| text.floor_char_boundary(offset.clamp(line.start, line.end));
        let start = within(place.span.start);
        let end = within(place.span.end.clamp(start, start + WIDEST));
        let shown = match line.len() {
            ..=WIDEST => line.clone(),
            _ => within(start.saturating_sub(WIDEST / 4))..within(end + WIDEST / 4),
        };
        let cut = |is_cut| if is_cut { "..." } else { "" };
        let [before, marked, after] =
            [shown.start..start, start..end, end..shown.end].map(|it| place.file.shown(it));
        let before = [cut(shown.start > line.start), &before].concat();
        Self {
            number,
            parts: [before, marked.into(), [&after, cut(shown.end < line.end)].concat()],
        }
    }
}

/// The numbers and text of the few lines that `place` is nested under, outermost first.
pub fn enclosing_lines(place: &Place) -> Vec<(usize, Cow<'_, str>)> {
    const MOST: usize = 2;
    const REACH: usize = 100;
    let source = &place.file.source;
    let line = |number| Some((number, &source.text()[source.line(number)?]));
    // A dash counts as half a level, since a list may stand at its key's own column.
    let depth = |text: &str| {
        let content = text.trim_ascii_start();
        2 * (text.len() - content.len()) + usize::from(content.starts_with('-'))
    };
    let is_content =
        |text: &str| !matches!(text.trim_ascii_start().chars().next(), None | Some('#'));
    let own = place.position().line;
    let mut inner = line(own).map_or(0, |(_, text)| depth(text));
    let mut lines = Vec::new();
    for (number, text) in (1..own).rev().take(REACH).filter_map(line) {
        if lines.len() == MOST || inner == 0 || text.len() > WIDEST {
            break;
        }
        if is_content(text) && depth(text) < inner {
            inner = depth(text);
            lines.insert(0, (number, place.file.shown(source.line(number).unwrap_or_default())));
        }
    }
    lines
}
