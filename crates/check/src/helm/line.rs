//! The line of a template that gives a field. A template is not YAML, so this follows its keys by
//! their indentation, as a reader would.

use std::ops::Range;

use podgate_document::{Path, Step, Value};

/// A line that starts with a key.
struct Line<'a> {
    key: &'a str,
    value: &'a str,
    /// The key's column.
    column: usize,
    starts_item: bool,
    span: Range<usize>,
}

/// The line of the field at `path` of the rendered `object`, or of its closest ancestor.
pub fn closest(template: &str, object: Value<'_>, path: Path<'_>) -> Range<usize> {
    let lines = keyed_lines(template);
    // One file can hold several objects.
    let is_kind = |line: &Line| line.column == 0 && line.key == "kind";
    let own = lines.iter().position(|line| is_kind(line) && line.says(object.get("kind")));
    let start = own.or_else(|| lines.iter().position(is_kind)).unwrap_or(0);
    let Some(first) = lines.get(start) else { return 0..0 };
    descend(&lines[start..], object, &path.steps()).unwrap_or(first).span.clone()
}

fn descend<'l>(
    block: &'l [Line<'l>],
    value: Value<'_>,
    steps: &[Step<'_>],
) -> Option<&'l Line<'l>> {
    let column = block.iter().map(|line| line.column).min()?;
    let (&step, rest) = steps.split_first()?;
    match step {
        Step::Key(key) => {
            let at = block.iter().position(|line| line.column == column && line.key == key)?;
            let under = block[at + 1..].iter().take_while(|line| line.column > column).count();
            descend(&block[at + 1..][..under], value.get(key), rest).or(Some(&block[at]))
        }
        Step::Index(index) => {
            let item = *value.items().get(index)?;
            let items = block.chunk_by(|_, next| !(next.starts_item && next.column == column));
            let name_of = |lines: &'l [Line]| {
                lines.iter().find(|line| line.column == column && line.key == "name")
            };
            // Items can be left out or repeated, so a name tells more than a position does.
            let named =
                items.clone().find(|it| name_of(it).is_some_and(|n| n.says(item.get("name"))));
            let open: Vec<_> = items
                .filter(|it| name_of(it).is_none_or(|name| name.value.contains("{{")))
                .collect();
            let lines = named.or_else(|| open.get(index).or(open.last()).copied())?;
            descend(lines, item, rest).or(lines.first())
        }
    }
}

impl Line<'_> {
    fn says(&self, value: Value<'_>) -> bool {
        value.as_str() == Some(self.value.trim_matches(['"', '\'']))
    }
}

fn keyed_lines(template: &str) -> Vec<Line<'_>> {
    let (mut lines, mut start) = (Vec::new(), 0);
    for whole in template.split_inclusive('\n') {
        let line = whole.trim_end();
        let content = line.trim_start_matches([' ', '-']);
        let column = line.len() - content.len();
        let is_key = |key: &str| key.chars().all(|c| c.is_alphanumeric() || "./-_\"".contains(c));
        if let Some((key, value)) = content.split_once(':').filter(|(key, _)| is_key(key)) {
            lines.push(Line {
                key: key.trim_matches('"'),
                value: value.trim(),
                column,
                starts_item: line[..column].contains('-'),
                span: start + column..start + line.len(),
            });
        }
        start += whole.len();
    }
    lines
}
