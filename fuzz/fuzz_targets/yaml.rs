//! Any text is read or refused at a place, and what is read can be written and read again.
#![no_main]

use podgate_document::{Arena, Source, to_yaml};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (arena, source) = (Arena::new(), Source::new(text));
    match source.documents(&arena) {
        Err(error) => _ = source.position(error.offset),
        Ok(documents) => {
            for document in documents {
                source.position(document.spans.focus().start);
                let written = Source::new(to_yaml(document.value));
                let read = written.documents(&arena).expect("our own YAML");
                assert_eq!(read[0].value, document.value, "{}", written.text());
            }
        }
    }
});
