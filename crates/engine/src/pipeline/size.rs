//! Bounds what mutation may build. A few defaults for each of very many containers add up.

use podgate_document::{Path, Value};

use super::Pipeline;
use super::catalog::TOO_LARGE;
use crate::{Edits, Finding, Reason};

/// What rules may add to an object. The API server stores nothing above 3 MiB.
const MAX_ADDED_BYTES: usize = 6 << 20;
/// Reservations are rough and err on the high side, so they get more room.
const MAX_RESERVED_BYTES: usize = 8 << 20;
/// What rules may take from the arena on the way there.
const MAX_ARENA_BYTES: usize = 128 << 20;

impl<'a> Pipeline<'a> {
    pub(super) fn has_outgrown_memory(&self) -> bool {
        self.edits.reserved_bytes > MAX_RESERVED_BYTES
            || self.view.arena.capacity() > self.arena_bytes + MAX_ARENA_BYTES
    }

    /// Denies an object that rules have made too large. `submitted` is what they started from.
    pub(super) fn fits(&mut self, submitted: Value<'a>) -> bool {
        let changed = self.edits.object;
        let has_room = |room| room_after(changed, room).is_some();
        if !self.has_outgrown_memory()
            && (changed.is_shared_with(submitted)
                || has_room(MAX_ADDED_BYTES)
                || has_room(json_bytes(submitted) + MAX_ADDED_BYTES))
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
    /// Reserves room for `value` in each of `count` places, before a rule builds them. If there is
    /// none, the request is denied as too large, and the rule should stop.
    pub fn reserve(&mut self, value: Value<'_>, count: usize) -> bool {
        // The key of each, and the map that may be made to hold it.
        const BYTES_AROUND: usize = 48;
        let bytes = (json_bytes(value) + BYTES_AROUND).saturating_mul(count);
        self.reserved_bytes = self.reserved_bytes.saturating_add(bytes);
        self.reserved_bytes <= MAX_RESERVED_BYTES
    }
}

fn json_bytes(value: Value<'_>) -> usize {
    usize::MAX - room_after(value, usize::MAX).unwrap_or_default()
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
