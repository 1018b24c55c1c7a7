//! The API server's steps, in the newest release and with no other object known.

use podgate_document::{Arena, Value};
use podgate_kubernetes::api::{self, MadeUp};
use podgate_kubernetes::{Release, plugins};

pub fn with_defaults<'a>(arena: &'a Arena, object: Value<'a>) -> Value<'a> {
    api::with_defaults(arena, Release::NEWEST, object)
}

pub fn with_builtin_plugins<'a>(arena: &'a Arena, pod: Value<'a>) -> Value<'a> {
    plugins::mutate(arena, Release::NEWEST, &MadeUp::USUAL, &Default::default(), pod)
}

pub fn prepared_for_create<'a>(arena: &'a Arena, object: Value<'a>) -> Value<'a> {
    api::prepared_for_create(arena, Release::NEWEST, &MadeUp::USUAL, object)
}
