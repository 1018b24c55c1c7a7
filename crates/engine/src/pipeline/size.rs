//! Bounds what mutation may build. A few defaults for each of very many containers add up.

use podgate_document::{Path, Value};

use super::Pipeline;
use super::catalog::TOO_LARGE;
use crate::{Edits, Finding, Reason};

/// What rules may add to an object. The API server stores nothing above 3 MiB.
const MAX_ADDED_BYTES: usize = 6 << 20;
/// What rules may take from the arena on the way there.
const MAX_ARENA_BYTES: usize = 128 << 20;

impl<'a> Pipeline<'a> {
    pub(super) fn has_outgrown_memory(&self) -> bool {
        self.edits.is_too_large || self.view.arena.capacity() > self.arena_bytes + MAX_ARENA_BYTES
    }

    /// Denies an object that rules have made too large. `submitted` is what they started from.
    pub(super) fn fits(&mut self, submitted: Value<'a>) -> bool {
        let changed = self.edits.object;
        let has_room = |room| room_after(changed, room).is_some();
        let own_bytes = || usize::MAX - room_after(submitted, usize::MAX).unwrap_or_default();
        if !self.has_outgrown_memory()
            && (changed.is_shared_with(submitted)
                || has_room(MAX_ADDED_BYTES)
                || has_room(own_bytes() + MAX_ADDED_BYTES))
        {
            return true;
        }
        let message = format_args!(
            "the policies' changes would add more than {} MiB to the object",
            MAX_ADDED_BYTES >> 20
        );
        let finding = self.view.finding(TOO_LARGE, Path::ROOT, message);
        self.report_own(Finding { reason: Reason::RequestEntityTooLarge, ..finding });
        self.edits.changes.clear();
        false
    }
}

impl Edits<'_> {
    /// Whether a rule may go on to add `value` to each of `count` places. If not, the request is
    /// denied as too large, and the rule should stop.
    pub fn has_room_for(&mut self, value: Value<'_>, count: usize) -> bool {
        self.is_too_large |= room_after(value, MAX_ADDED_BYTES / count.max(1)).is_none();
        !self.is_too_large
    }
}

/// What is left of `room` after `value` as JSON, roughly, if that fits.
fn room_after(value: Value<'_>, room: usize) -> Option<usize> {
    const PUNCTUATION: usize = 3;
    let room = room.checked_sub(PUNCTUATION)?;
    match value {
        Value::Str(text) => room.checked_sub(text.len()),
        Value::List(items) => items.iter().try_fold(room, |room, &item| room_after(item, room)),
        Value::Map(entries) => entries.iter().try_fold(room, |room, &(key, value)| {
            room_after(value, room.checked_sub(key.len() + PUNCTUATION)?)
        }),
        _ => Some(room),
    }
}
