//! Image references as Kyverno's variables show them.

use std::fmt;

use podgate_kubernetes::image::Reference;

/// The parts of an image's name. Unlike a container runtime, Kyverno adds no `library/`.
#[derive(Clone, Copy, Debug)]
pub struct Image<'a> {
    /// `docker.io` if none is written.
    pub registry: &'a str,
    /// What follows the registry.
    pub path: &'a str,
    /// `latest` if there is neither tag nor digest.
    pub tag: Option<&'a str>,
    /// With its algorithm.
    pub digest: Option<&'a str>,
}

impl<'a> Image<'a> {
    /// Reads a reference, or says why it is none.
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let reference =
            Reference::parse(text).map_err(|cause| format!("bad image: {text}: {cause}"))?;
        let length = |part: Option<&str>| part.map_or(0, |part| part.len() + 1);
        let name = &text[..text.len() - length(reference.tag) - length(reference.digest)];
        let is_host = |first: &str| {
            first == "localhost" || first.contains(|c: char| matches!(c, '.' | ':' | 'A'..='Z'))
        };
        let (registry, path) =
            name.split_once('/').filter(|(first, _)| is_host(first)).unwrap_or(("docker.io", name));
        Ok(Self { registry, path, tag: reference.effective_tag(), digest: reference.digest })
    }
}

/// With its digest or, without one, its tag.
impl fmt::Display for Image<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { registry, path, tag, digest } = self;
        match digest {
            Some(digest) => write!(f, "{registry}/{path}@{digest}"),
            None => write!(f, "{registry}/{path}:{}", tag.unwrap_or_default()),
        }
    }
}
