//! Edits between brackets: JSON, KYAML, and YAML's flow lists and maps.

use super::editor::{Editor, Member};
use super::scan::{Lead, Slot};
use super::style::Lines;
use crate::Value;

impl<'a> Editor<'a> {
    pub(super) fn arrange_flow(&mut self, collection: Slot<'a>, members: &[Member<'a>]) {
        let text = self.text;
        let with_comma = |slot: Slot<'_>| text.after(slot.end, ',').unwrap_or(slot.end);
        let mut written = members.iter().filter_map(|member| match *member {
            Member::Kept(slot) | Member::Removed(slot) => Some(slot),
            Member::Added(..) => None,
        });
        let last = written.next_back();
        // Where nothing but a merge is written, that follows whatever is added.
        let trailing_comma = last.is_none_or(|last| with_comma(last) > last.end);
        let indent = last.and_then(|last| text.indentation(last.start));
        let lines = indent.map(|indent| Lines { indent, trailing_comma });
        let last_staying = members.iter().rposition(|m| !matches!(m, Member::Removed(_)));

        let mut previous = None;
        for (index, &member) in members.iter().enumerate() {
            let wants_comma = trailing_comma || Some(index) != last_staying;
            match member {
                Member::Kept(slot) => {
                    match text.after(slot.end, ',') {
                        None if wants_comma => self.insert(slot.end, ","),
                        Some(after) if !wants_comma => self.splice(after - 1..after, ""),
                        _ => {}
                    }
                    previous = Some(slot);
                }
                Member::Removed(slot) => {
                    let end = with_comma(slot);
                    self.erase(Slot { end, ..slot }, slot.start..end);
                    previous = Some(slot);
                }
                Member::Added(key, value) => {
                    let style = last.map_or(self.style, |last| self.style_beside(last, key, value));
                    let at = previous.map_or(collection.value + 1, with_comma);
                    let added = style.flow(key, value, lines) + if wants_comma { "," } else { "" };
                    match (lines, previous) {
                        (Some(Lines { indent, .. }), _) => {
                            let at = if text.ends_line(at) { text.line_end(at) } else { at };
                            self.insert(at, format!("{}{indent}{added}", style.newline));
                        }
                        (None, Some(_)) => self.insert(at, format!("{}{added}", style.space)),
                        (None, None) => self.insert(at, added + style.space),
                    }
                }
            }
        }
    }

    /// Writes `new` where the old value stands, followed by any comments that were inside that.
    pub(super) fn replace_in_place(&mut self, slot: Slot<'a>, new: Value<'a>) {
        let text = self.text;
        let indent = text.indentation(slot.start);
        let trailing_comma = self.style.has_trailing_commas();
        let lines = indent
            .filter(|_| slot.lead == Lead::Flow)
            .map(|indent| Lines { indent, trailing_comma });
        let style = self.style_beside(slot, None, new);
        let mut written = String::from(if slot.value == slot.end { " " } else { "" });
        written += &match lines {
            Some(_) => style.flow(None, new, lines),
            None => style.inline(new, slot.lead),
        };
        for comment in text.comments(slot, slot.value) {
            written += &format!(" {comment}{}{}", style.newline, indent.unwrap_or(" "));
        }
        self.splice(slot.value..slot.end, written);
    }
}
