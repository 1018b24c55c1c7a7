//! Edits to YAML's indented lists and maps.

use super::editor::{Editor, Member};
use super::scan::{BLANK, Lead, Slot};
use super::style::has_members;
use crate::Value;

impl<'a> Editor<'a> {
    pub(super) fn arrange_block(&mut self, collection: Slot<'a>, members: &[Member<'a>]) {
        let column = self.text.column(collection.value);
        let mut previous = None;
        for &member in members {
            match member {
                Member::Kept(slot) => previous = Some(slot),
                Member::Removed(slot) => {
                    self.erase(slot, slot.start..slot.end);
                    previous = Some(slot);
                }
                Member::Added(key, value) => {
                    let style =
                        previous.map_or(self.style, |slot| self.style_beside(slot, key, value));
                    let (added, line_break) =
                        (style.block(key, value, column), style.line_break(column));
                    match previous {
                        Some(slot) if key.is_none() || self.can_be_followed(slot) => {
                            self.insert(self.after_comments(slot.end, column), line_break + &added);
                        }
                        _ => {
                            let next = previous.map_or(collection.value, |slot| slot.start);
                            self.insert(next, added + &line_break);
                        }
                    }
                }
            }
        }
    }

    /// Writes `new` after a block map's key or a dash, unless it can simply take the old text's place.
    pub(super) fn replace_in_block(&mut self, slot: Slot<'a>, new: Value<'a>) -> bool {
        let text = self.text;
        let is_one_line = !text.value(slot).contains('\n');
        let is_block = !slot.spans.children().is_empty() && !text.is_flow(slot);
        let goes_below = slot.lead == Lead::BlockKey && has_members(new);
        if slot.lead == Lead::Flow || (is_one_line && !is_block && !goes_below) {
            return false;
        }
        let lead_end = text.0[..slot.value].trim_ascii_end().len();
        let has_properties = text.next_token(slot.after_lead) < slot.value;
        let is_after_lead = !text.0[lead_end..slot.value].contains('\n');
        let written_at = if has_properties && is_after_lead { lead_end } else { slot.after_lead };
        if slot.value < slot.end {
            self.erase(slot, slot.value..slot.end);
        }
        if goes_below {
            self.insert(text.line_end(slot.end), self.style.below(new, text.column(slot.start)));
        } else {
            self.insert(written_at, format!(" {}", self.style.inline(new, slot.lead)));
        }
        true
    }

    /// A line after a block scalar changes one that keeps its blank lines, or ends the file bare.
    fn can_be_followed(&self, slot: Slot<'a>) -> bool {
        let text = self.text;
        match text.children(slot).pop() {
            Some(last) => self.can_be_followed(last),
            None if text.value(slot).starts_with(['|', '>']) => {
                let header = text.value(slot).split_ascii_whitespace().next().unwrap_or_default();
                !header.contains('+') && text.line_end(slot.end) < text.0.len()
            }
            None => true,
        }
    }

    /// The end of the line at `at`, or of the comments that follow it at `column` or further in.
    fn after_comments(&self, at: usize, column: usize) -> usize {
        let mut end = self.text.line_end(at);
        loop {
            let rest = &self.text.0[end..];
            let Some(line) = rest.strip_prefix("\r\n").or(rest.strip_prefix('\n')) else {
                return end;
            };
            let content = line.trim_start_matches(BLANK);
            if !content.starts_with('#') || line.len() - content.len() < column {
                return end;
            }
            end = self.text.line_end(self.text.0.len() - content.len());
        }
    }
}
