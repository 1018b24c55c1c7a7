//! Quantities print, add and compare without a panic, and their text parses.
#![no_main]

use podgate_kubernetes::Quantity;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (a, b) = text.split_once(' ').unwrap_or((text, "1"));
    let (Ok(a), Ok(b)) = (Quantity::parse(a), Quantity::parse(b)) else { return };
    assert_eq!(a.cmp(&b), b.cmp(&a).reverse());
    Quantity::parse(&a.to_string()).expect("our own quantity");
    _ = (a + -b).rounded_to_milli().to_string();
});
