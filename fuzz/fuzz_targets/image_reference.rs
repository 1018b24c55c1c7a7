//! A reference that parses prints as one that parses to the same.
#![no_main]

use podgate_kubernetes::image::Reference;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(reference) = Reference::parse(text) else { return };
    let printed = reference.to_string();
    let again = Reference::parse(&printed).expect("our own reference");
    assert_eq!((again.registry(), again.path()), (reference.registry(), reference.path()));
    assert_eq!(again.to_string(), printed);
});
