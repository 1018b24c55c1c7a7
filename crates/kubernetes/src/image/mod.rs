//! Image references, and the fields that hold them.

mod fields;
mod reference;

pub use fields::{
    DOCKER_IMAGE, Holder, ImageField, STREAM_IMAGE, STREAM_TAG, Target, build_type_errors, is_build,
};
pub use reference::{
    DOCKER_HUB, InvalidReference, Reference, canonical_host, is_digest, is_host, is_path, is_tag,
    means_latest, split, stands_for_host, unaliased,
};
