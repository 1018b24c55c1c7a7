//! The patch between two YAML documents turns the first into the second.
#![no_main]

use podgate_document::{Arena, Source, diff, rebase};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((old, new)) = text.split_once(';') else { return };
    let (arena, old, new) = (Arena::new(), Source::new(old), Source::new(new));
    let (Ok(old), Ok(new)) = (old.documents(&arena), new.documents(&arena)) else { return };
    let (Some(old), Some(new)) = (old.first(), new.first()) else { return };
    let (old, new) = (old.value, new.value);

    let patch: json_patch::Patch = serde_json::from_value(json!(diff(&arena, old, new))).unwrap();
    let mut patched = json!(old);
    json_patch::patch(&mut patched, &patch).unwrap();
    assert_eq!(patched, json!(new));
    assert_eq!(rebase(&arena, old, old, new), new);
});
