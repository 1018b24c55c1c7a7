//! What image registries hold.

use std::sync::Arc;

use podgate_kubernetes::image::Reference;
use podgate_signatures::{Requirement, Statements};

use super::{Answer, Offline};

/// Tells what image registries hold. A rule asks only about registries that its policy names.
pub trait Registry {
    /// The digest that the tag of `image` now stands for.
    fn digest(&self, image: &Reference<'_>, puller: &Puller<'_>) -> Answer<Reply<Arc<str>>>;

    /// Whether the signatures of `image`, which has this `digest`, meet `requirement`.
    fn verify(
        &self,
        image: &Reference<'_>,
        digest: &str,
        requirement: &Requirement,
        puller: &Puller<'_>,
    ) -> Answer<Reply<Statements>>;
}

/// The pod that a question is asked for, whose credentials may be used.
#[derive(Clone, Copy, Debug, Default)]
pub struct Puller<'a> {
    /// Its namespace.
    pub namespace: &'a str,
    /// The names of its `imagePullSecrets`.
    pub secrets: &'a [&'a str],
    /// If it names none, its ServiceAccount, whose `imagePullSecrets` it then gets.
    pub service_account: Option<&'a str>,
}

/// What a registry has said.
#[derive(Clone, Debug, PartialEq)]
pub enum Reply<T> {
    /// Its answer.
    Current(T),
    /// Its last good answer, with words for why there is no newer one.
    Stale(T, String),
    /// Why there is nothing to give: the tag is gone, or the image is not signed as required.
    Refused(String),
}

const OFFLINE: &str = "registries are not contacted without --resolve-tags";

impl Registry for Offline<'_> {
    fn digest(&self, _: &Reference<'_>, _: &Puller<'_>) -> Answer<Reply<Arc<str>>> {
        Ok(Reply::Refused(OFFLINE.into()))
    }

    fn verify(
        &self,
        _: &Reference<'_>,
        _: &str,
        _: &Requirement,
        _: &Puller<'_>,
    ) -> Answer<Reply<Statements>> {
        Ok(Reply::Refused(OFFLINE.into()))
    }
}
