//! The lines of a file that a finding is shown with.

use podgate_input::Place;

/// A line longer than this, as in minified JSON, is cut down to what is around the mark.
const WIDEST: usize = 160;

/// The first line of a place, split around the marked bytes.
pub struct Excerpt<'a> {
    pub number: usize,
    pub column: usize,
    pub before: &'a str,
    pub marked: &'a str,
    pub after: &'a str,
    /// `...` where the line's start or end is left out.
    pub cuts: [&'static str; 2],
}

impl<'a> Excerpt<'a> {
    pub fn of(place: &'a Place) -> Self {
        let (source, position) = (&place.file.source, place.position());
        let (text, line) = (source.text(), source.line(position.line).unwrap_or_default());
        let within = |offset: usize| text.floor_char_boundary(offset.clamp(line.start, line.end));
        let start = within(place.span.start);
        let end = within(place.span.end.clamp(start, start + WIDEST));
        let shown = match line.len() {
            ..=WIDEST => line.clone(),
            _ => within(start.saturating_sub(WIDEST / 4))..within(end + WIDEST / 4),
        };
        let cut = |is_cut| if is_cut { "..." } else { "" };
        Self {
            number: position.line,
            column: position.column,
            before: &text[shown.start..start],
            marked: &text[start..end],
            after: &text[end..shown.end],
            cuts: [cut(shown.start > line.start), cut(shown.end < line.end)],
        }
    }
}

/// The numbers and text of the few lines that `place` is nested under, outermost first. Its mere
/// neighbours are left out: they can hold a secret, and a report gets sent around.
pub fn enclosing_lines(place: &Place) -> Vec<(usize, &str)> {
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
            lines.insert(0, (number, text));
        }
    }
    lines
}
