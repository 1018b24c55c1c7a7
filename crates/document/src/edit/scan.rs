//! Finding the punctuation, comments and line ends that lie between spans.

use std::ops::Range;

use crate::source::part_start;
use crate::{Path, Spans};

pub(super) const BLANK: [char; 2] = [' ', '\t'];

#[derive(Clone, Copy)]
pub(super) struct Text<'a>(pub &'a str);

/// What stands before a value, and so how the value may be written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lead {
    BlockKey,
    Dash,
    /// Anything inside brackets, or the document itself.
    Flow,
}

/// An entry or item as it is written.
#[derive(Clone, Copy)]
pub(super) struct Slot<'a> {
    pub spans: &'a Spans<'a>,
    pub lead: Lead,
    /// The start of the key, the dash, or else the value.
    pub start: usize,
    /// Just after the colon or dash.
    pub after_lead: usize,
    /// The value's first byte, after any anchor or tag. Its end, where nothing is written.
    pub value: usize,
    pub end: usize,
}

impl<'a> Text<'a> {
    pub fn root(self, spans: &'a Spans<'a>) -> Slot<'a> {
        let start = spans.value().start;
        self.slot(spans, Lead::Flow, start, start)
    }

    /// The text that can be read alone as the document at `root`.
    pub fn extent(self, root: Slot<'_>) -> Range<usize> {
        if self.is_flow(root) {
            return root.start..root.end;
        }
        let mut earlier = self.0[..root.start].rmatch_indices('\n').map(|(at, _)| at + 1);
        let mut later = self.0[root.end..].match_indices('\n').map(|(at, _)| root.end + at + 1);
        let is_marker = |&at: &usize| ["---", "..."].iter().any(|m| self.0[at..].starts_with(m));
        let marker = earlier.find(is_marker).unwrap_or(0);
        part_start(self.0, marker).unwrap_or(marker)..later.find(is_marker).unwrap_or(self.0.len())
    }

    /// The entries or items that are written in `parent`, and not brought in by an alias.
    pub fn children(self, parent: Slot<'a>) -> Vec<Slot<'a>> {
        if self.is_alias(parent) {
            return Vec::new();
        }
        let is_flow = self.is_flow(parent);
        let mut next = parent.value + usize::from(is_flow);
        let own = parent.spans.children().iter().filter_map(|spans| {
            let slot = match spans.key() {
                Some(key) if key.start < next => return None,
                Some(key) => {
                    let lead = if is_flow { Lead::Flow } else { Lead::BlockKey };
                    self.slot(spans, lead, key.start, self.after(key.end, ':').unwrap_or(key.end))
                }
                None if is_flow => {
                    let start = self.next_token(self.after(next, ',').unwrap_or(next));
                    self.slot(spans, Lead::Flow, start, start)
                }
                None => {
                    let after_dash = self.after(next, '-')?;
                    self.slot(spans, Lead::Dash, after_dash - 1, after_dash)
                }
            };
            next = slot.end;
            Some(slot)
        });
        own.collect()
    }

    fn slot(self, spans: &'a Spans<'a>, lead: Lead, start: usize, after_lead: usize) -> Slot<'a> {
        // A block scalar's span runs on over the space after it.
        let end = self.0[..spans.value().end].trim_ascii_end().len().max(after_lead);
        let mut value = self.next_token(after_lead);
        while value < end && self.0[value..].starts_with(['&', '!']) {
            let length = self.0[value..].find([' ', '\t', '\r', '\n']).unwrap_or(end - value);
            value = self.next_token(value + length);
        }
        Slot { spans, lead, start, after_lead, value: value.min(end), end }
    }

    pub fn value(self, slot: Slot<'_>) -> &'a str {
        &self.0[slot.value..slot.end]
    }

    pub fn is_flow(self, slot: Slot<'_>) -> bool {
        self.value(slot).starts_with(['{', '['])
    }

    pub fn is_alias(self, slot: Slot<'_>) -> bool {
        self.value(slot).starts_with('*')
    }

    /// Whether the way from `slot` to `path` leads through an alias or a merge.
    pub fn is_shared(self, mut slot: Slot<'a>, path: Path<'_>) -> bool {
        for step in path.steps() {
            let Some(spans) = slot.spans.child(step) else {
                return self.is_alias(slot) || self.has_merge(slot);
            };
            match self.children(slot).into_iter().find(|own| std::ptr::eq(own.spans, spans)) {
                Some(own) => slot = own,
                None => return true,
            }
        }
        self.is_alias(slot)
    }

    fn has_merge(self, slot: Slot<'a>) -> bool {
        self.children(slot).len() < slot.spans.children().len()
    }

    /// The comments that stand between the parts of `slot`'s value, from `from` on.
    pub fn comments(self, slot: Slot<'a>, from: usize) -> Vec<&'a str> {
        let mut scalars = Vec::new();
        self.collect_scalars(slot, &mut scalars);
        scalars.push(slot.end..slot.end);
        let mut next = from;
        let gaps = scalars.into_iter().filter(|scalar| scalar.end > from).map(|scalar| {
            let gap = &self.0[next.min(scalar.start)..scalar.start];
            next = scalar.end;
            gap
        });
        gaps.flat_map(str::lines).filter_map(|line| Some(&line[line.find('#')?..])).collect()
    }

    fn collect_scalars(self, slot: Slot<'a>, found: &mut Vec<Range<usize>>) {
        found.extend(slot.spans.key());
        if slot.spans.children().is_empty() && !self.is_flow(slot) {
            found.push(slot.spans.value().start.clamp(slot.value, slot.end)..slot.end);
        }
        self.children(slot).into_iter().for_each(|child| self.collect_scalars(child, found));
    }

    /// The first byte from `at` that is neither space nor comment.
    pub fn next_token(self, mut at: usize) -> usize {
        loop {
            at = self.0.len() - self.0[at..].trim_ascii_start().len();
            if !self.0[at..].starts_with('#') {
                return at;
            }
            at = self.line_end(at);
        }
    }

    /// The byte after `mark`, if that is the next token from `at`.
    pub fn after(self, at: usize, mark: char) -> Option<usize> {
        let token = self.next_token(at);
        self.0[token..].starts_with(mark).then_some(token + 1)
    }

    pub fn skip_blanks(self, at: usize) -> usize {
        self.0.len() - self.0[at..].trim_start_matches(BLANK).len()
    }

    pub fn before_blanks(self, at: usize) -> usize {
        self.0[..at].trim_end_matches(BLANK).len()
    }

    /// The space before `at`, if nothing else is before it on its line.
    pub fn indentation(self, at: usize) -> Option<&'a str> {
        let start = self.before_blanks(at);
        (start == 0 || self.0[..start].ends_with('\n')).then(|| &self.0[start..at])
    }

    /// Whether at most a comment follows `at` on its line.
    pub fn ends_line(self, at: usize) -> bool {
        let rest = &self.0[self.skip_blanks(at)..];
        rest.is_empty() || rest.starts_with(['#', '\r', '\n'])
    }

    pub fn column(self, at: usize) -> usize {
        at - self.line_start(at)
    }

    pub fn line_start(self, at: usize) -> usize {
        self.0[..at].rfind('\n').map_or(0, |newline| newline + 1)
    }

    /// Where the line's ending begins.
    pub fn line_end(self, at: usize) -> usize {
        self.0[at..].find(['\r', '\n']).map_or(self.0.len(), |length| at + length)
    }
}
