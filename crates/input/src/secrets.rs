//! The parts of a manifest that podgate never repeats: `env`, `args` and `command` values, and a
//! Secret's data. Reports get sent around, and CI logs are often public.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use podgate_document::{Arena, Source, Spans};

type Ranges = Vec<Range<usize>>;

/// Where a file's secrets are. A part is searched only once one of its lines is to be shown.
#[derive(Debug, Default)]
pub(crate) struct Secrets(OnceLock<Vec<(Range<usize>, OnceLock<Ranges>)>>);

impl Secrets {
    pub fn masked<'a>(&self, source: &'a Source, span: Range<usize>) -> Cow<'a, str> {
        let parts = || source.parts().into_iter().map(|part| (part, OnceLock::new())).collect();
        let (parts, text) = (self.0.get_or_init(parts), source.text());
        let Some((part, secrets)) = parts.get(parts.partition_point(|p| p.0.end <= span.start))
        else {
            return text[span].into();
        };
        let secrets = secrets.get_or_init(|| in_part(source, part.clone()));
        let later = &secrets[secrets.partition_point(|secret| secret.end <= span.start)..];
        let (mut shown, mut next) = (String::new(), span.start);
        for secret in later.iter().take_while(|secret| !span.is_empty() && secret.start < span.end)
        {
            shown.extend([&text[next..secret.start.max(next)], "***"]);
            next = secret.end.min(span.end);
        }
        if shown.is_empty() { text[span].into() } else { (shown + &text[next..span.end]).into() }
    }
}

/// Whether what lies under this key is secret. A mistyped key counts too: it is just what an
/// "unknown field" finding points at.
pub fn is_secret_key(key: &str) -> bool {
    const EXACT: [&str; 7] =
        ["arguments", "binaryData", "cmd", "data", "environment", "literals", "stringData"];
    let is_slip_for = |known: &str| {
        key.len().abs_diff(known.len()) <= 1
            && key.get(..1).is_some_and(|first| first.eq_ignore_ascii_case(&known[..1]))
            && (key == known || strsim::osa_distance(&key.to_ascii_lowercase(), known) <= 1)
    };
    EXACT.iter().any(|known| key.eq_ignore_ascii_case(known))
        || ["args", "command", "env", "value"].into_iter().any(is_slip_for)
}

/// Whether `text`, in any format, has a key that secrets lie under.
pub fn may_be_in(text: &str) -> bool {
    words(text).any(|(_, word)| is_secret_key(word))
}

/// `text` up to the first key that secrets lie under, for another program's message.
pub fn cut_before(text: &str) -> &str {
    &text[..first_key(text).map_or(text.len(), |key| key.start)]
}

fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    words.map(move |word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

/// The first secret key in YAML or JSON text, with its colon.
fn first_key(text: &str) -> Option<Range<usize>> {
    words(text).find_map(|(start, word)| {
        let rest = text[start + word.len()..].trim_start_matches(['"', '\'', '\\', ' ']);
        (rest.starts_with(':') && is_secret_key(word)).then(|| start..text.len() - rest.len() + 1)
    })
}

/// The secrets of one part, in order and apart.
fn in_part(source: &Source, part: Range<usize>) -> Ranges {
    let (arena, mut search) = (Arena::new(), Search { text: source.text(), found: Vec::new() });
    match source.read(&arena, part.clone()) {
        Ok(documents) => documents.iter().for_each(|document| search.tree(document.spans, false)),
        Err(_) => search.lines(part),
    }
    let mut found = search.found;
    found.retain(|secret| !secret.is_empty());
    found.sort_by_key(|secret| secret.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
        overlaps
    });
    found
}

struct Search<'a> {
    text: &'a str,
    found: Ranges,
}

impl Search<'_> {
    fn tree(&mut self, spans: &Spans<'_>, is_secret: bool) {
        let text = self.text;
        let key = |child: &Spans<'_>| child.key().map(|key| text[key].trim_matches(['"', '\'']));
        if spans.children().is_empty() {
            match spans.value() {
                value if is_secret => self.found.push(value),
                // An inline patch, or an annotation that holds a whole object.
                value if text[value.clone()].contains(':') => self.lines(value),
                _ => {}
            }
        }
        // The `value` of a JSON Patch operation is as secret as the place that it goes to.
        let is_harmless_operation = || {
            let path = spans.children().iter().find(|child| key(child) == Some("path"));
            path.is_some_and(|path| !may_be_in(&text[path.value()]))
        };
        for child in spans.children() {
            let is_child_secret = match key(child) {
                None => is_secret,
                Some("name") if spans.key().is_none() => false,
                Some("value") => is_secret || !is_harmless_operation(),
                // In brackets, a secret with a colon in it is read as a key.
                Some(_) if is_secret => {
                    self.found.extend(child.key());
                    true
                }
                Some(key) => is_secret_key(key),
            };
            self.tree(child, is_child_secret);
        }
    }

    /// For text that is not parsed, such as a Helm template: all after a secret key on its line,
    /// and the lines indented under it.
    fn lines(&mut self, range: Range<usize>) {
        let (mut start, mut key_column) = (range.start, None);
        for whole in self.text[range].split_inclusive('\n') {
            let (line, content) = (whole.trim_end(), whole.trim());
            let indent = line.len() - content.len();
            let is_under = |column| {
                indent > column
                    || (indent == column && content.starts_with('-'))
                    || content.is_empty()
                    || content.starts_with(['#', '{'])
            };
            if key_column.is_some_and(is_under) {
                self.found.push(start + indent..start + line.len());
            } else {
                let key = first_key(line);
                key_column =
                    key.as_ref().map(|_| line.len() - line.trim_start_matches([' ', '-']).len());
                let value = key.map_or("", |key| line[key.end..].trim_start());
                if !["true", "false"].contains(&value.trim_end_matches(['}', ']', ' '])) {
                    self.found.push(start + line.len() - value.len()..start + line.len());
                }
            }
            start += whole.len();
        }
    }
}
