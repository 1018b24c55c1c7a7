//! What image registries hold.

use std::sync::Arc;

use podgate_kubernetes::image::Reference;

use super::{Answer, Offline, Unanswered};

/// Tells what image registries hold.
pub trait Registry {
    /// The digest that the tag of `image` now stands for. The engine asks only about registries
    /// that a policy names.
    fn digest(&self, image: &Reference<'_>) -> Answer<Arc<str>>;
}

impl Registry for Offline<'_> {
    fn digest(&self, _: &Reference<'_>) -> Answer<Arc<str>> {
        Err(Unanswered::Failed("registries are not contacted without --resolve-tags".into()))
    }
}
