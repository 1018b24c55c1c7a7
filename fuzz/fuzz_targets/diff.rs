//! The patch between two YAML documents turns the first into the second, and so does an edit of
//! its text, unless that is refused.
#![no_main]

use podgate_document::{Arena, Source, diff, rebase};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((old, new)) = text.split_once(';') else { return };
    let (arena, source, new) = (Arena::new(), Source::new(old), Source::new(new));
    let (Ok(old), Ok(new)) = (source.documents(&arena), new.documents(&arena)) else { return };
    let (Some(&document), Some(new)) = (old.first(), new.first()) else { return };
    let (old, new) = (document.value, new.value);

    let patch: json_patch::Patch = serde_json::from_value(json!(diff(&arena, old, new))).unwrap();
    let mut patched = json!(old);
    json_patch::patch(&mut patched, &patch).unwrap();
    assert_eq!(patched, json!(new));
    assert_eq!(rebase(&arena, old, old, new), new);

    let is_object = !old.entries().is_empty() && !new.entries().is_empty();
    if is_object && let Ok(splice) = source.edit(&arena, document, new) {
        let edited = Source::new(source.spliced(&[splice]));
        assert_eq!(edited.documents(&arena).expect("our own edit")[0].value, new);
    }
});
