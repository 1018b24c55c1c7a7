//! The walk over an old and a new value that collects splices.

use std::ops::Range;

use foldhash::HashMap;

use super::scan::{Slot, Text};
use super::style::{Style, has_members};
use super::{Refusal, RefusalKind, Splice};
use crate::align::{Pairing, align};
use crate::bulk::key_finder;
use crate::{Arena, Path, Value};

/// What becomes of a place in a list or map.
#[derive(Clone, Copy)]
pub(super) enum Member<'a> {
    Kept(Slot<'a>),
    Removed(Slot<'a>),
    Added(Option<&'a str>, Value<'a>),
}

pub(super) struct Editor<'a> {
    arena: &'a Arena,
    pub text: Text<'a>,
    pub style: Style<'a>,
    splices: Vec<Splice>,
}

impl<'a> Editor<'a> {
    pub fn new(arena: &'a Arena, text: Text<'a>, style: Style<'a>) -> Self {
        Self { arena, text, style, splices: Vec::new() }
    }

    pub fn edit(
        mut self,
        root: Slot<'a>,
        old: Value<'a>,
        new: Value<'a>,
    ) -> Result<Vec<Splice>, Refusal> {
        self.change(root, Path::ROOT, old, new)?;
        // Being stable, this keeps what is added to a map after what is added inside its last value.
        self.splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
        Ok(self.splices)
    }

    fn change(
        &mut self,
        slot: Slot<'a>,
        path: Path<'a>,
        old: Value<'a>,
        new: Value<'a>,
    ) -> Result<(), Refusal> {
        let is_flow = self.text.is_flow(slot);
        // A block collection cannot be empty, and an empty one says nothing of the style wanted.
        let keeps_form = has_members(old) && (is_flow || has_members(new));
        let members = match (old, new) {
            _ if old == new => return Ok(()),
            _ if self.text.is_alias(slot) => return Err(Refusal::shared(path, slot.value)),
            (Value::Map(_), Value::Map(_)) if keeps_form => self.entries(slot, path, old, new)?,
            (Value::List(old), Value::List(new)) if keeps_form => {
                self.items(slot, path, old, new)?
            }
            _ => {
                self.replace(slot, new);
                return Ok(());
            }
        };
        if is_flow {
            self.arrange_flow(slot, &members)
        } else {
            self.arrange_block(slot, &members)
        }
        Ok(())
    }

    fn entries(
        &mut self,
        map: Slot<'a>,
        path: Path<'a>,
        old: Value<'a>,
        new: Value<'a>,
    ) -> Result<Vec<Member<'a>>, Refusal> {
        let (before, after) = (key_finder(old), key_finder(new));
        let own = self.text.children(map);
        // The last of a repeated key is the one that counts.
        let by_key: HashMap<_, _> = own.iter().map(|&slot| (slot.spans.name, slot)).collect();
        for &(key, old) in old.entries() {
            let path = path.join(self.arena, key);
            match (by_key.get(key), after(key)) {
                (Some(&slot), Some(new)) => self.change(slot, path, old, new)?,
                (None, new) if new != Some(old) => return Err(Refusal::shared(path, map.value)),
                _ => {}
            }
        }
        let fate = |slot: Slot<'a>| match after(slot.spans.name) {
            Some(_) => Member::Kept(slot),
            None => Member::Removed(slot),
        };
        let added = new.entries().iter().filter(|(key, _)| before(key).is_none());
        let added = added.map(|&(key, value)| Member::Added(Some(key), value));
        Ok(own.into_iter().map(fate).chain(added).collect())
    }

    fn items(
        &mut self,
        list: Slot<'a>,
        path: Path<'a>,
        before: &'a [Value<'a>],
        after: &'a [Value<'a>],
    ) -> Result<Vec<Member<'a>>, Refusal> {
        let mut slots = self.text.children(list).into_iter();
        let mut next =
            || slots.next().ok_or(Refusal { kind: RefusalKind::Layout, offset: list.value });
        let member = |pairing| match pairing {
            Pairing::Added { new } => Ok(Member::Added(None, after[new])),
            Pairing::Removed => next().map(Member::Removed),
            Pairing::Both { old, new } => {
                let slot = next()?;
                self.change(slot, path.join(self.arena, old), before[old], after[new])?;
                Ok(Member::Kept(slot))
            }
        };
        align(before, after).map(member).collect()
    }

    fn replace(&mut self, slot: Slot<'a>, new: Value<'a>) {
        if !self.replace_in_block(slot, new) {
            self.replace_in_place(slot, new);
        }
    }

    /// The style for an item beside `sibling`.
    pub fn style_beside(&self, sibling: Slot<'_>, key: Option<&str>, new: Value<'_>) -> Style<'a> {
        if key.is_some() || has_members(new) {
            return self.style;
        }
        self.style.quoting_like(self.text.value(sibling))
    }

    pub fn splice(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.splices.push(Splice { range, text: text.into() });
    }

    pub fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.splice(at..at, text);
    }

    /// Deletes `range`, a part of `slot` that runs to its end, and the space that leaves behind.
    /// Comments in it stay.
    pub fn erase(&mut self, slot: Slot<'a>, range: Range<usize>) {
        let text = self.text;
        let (before, after) = (text.before_blanks(range.start), text.skip_blanks(range.end));
        let has_comment = text.0[after..].starts_with('#');
        let indentation = text.indentation(range.start);
        let comments = text.comments(slot, range.start);
        if !comments.is_empty() {
            let line_break = format!("{}{}", self.style.newline, indentation.unwrap_or(" "));
            let rest = if has_comment || !text.ends_line(after) { &line_break } else { "" };
            self.splice(range.start..after, comments.join(&line_break) + rest);
        } else if indentation.is_some() && text.ends_line(after) && !has_comment {
            let previous_line = text.0[..before].strip_suffix('\n').unwrap_or_default();
            self.splice(previous_line.trim_end_matches('\r').len()..after, "");
        } else if indentation.is_some() || text.0[..before].ends_with(['{', '[']) {
            self.splice(
                range.start..after,
                if has_comment && indentation.is_none() { " " } else { "" },
            );
        } else {
            self.splice(before..range.end, "");
        }
    }
}
