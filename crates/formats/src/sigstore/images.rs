//! The globs of `spec.images`.

use podgate_document::{Invalid, Node};
use podgate_kubernetes::image::{DOCKER_HUB, Reference, unaliased};
use regex::Regex;

use super::spec::known_fields;

/// How go-containerregistry, and so each glob, spells Docker Hub.
const HUB: &str = "index.docker.io";
/// Stands in for the digest of a tag that has not been looked up.
const ANY_DIGEST: &str = "sha256:?";

pub(super) struct Globs(Vec<Glob>);

struct Glob {
    text: String,
    whole: Regex,
    /// For a glob that tells one digest from another, the part before the `@`.
    name: Option<Regex>,
}

impl Globs {
    pub fn read(images: Node<'_>) -> Result<Self, Invalid<'_>> {
        let globs =
            images.items().map(|image| Glob::read(known_fields(image, &["glob"])?.get("glob")));
        let globs: Vec<_> = globs.collect::<Result<_, _>>()?;
        if globs.is_empty() {
            Err(images.invalid("list at least one `glob`"))
        } else {
            Ok(Self(globs))
        }
    }

    /// Whether a glob matches `image`, whatever digest its tag stands for.
    pub fn matches(&self, image: &Reference<'_>) -> bool {
        let digest = image.digest.unwrap_or(ANY_DIGEST);
        names(image).any(|name| {
            let whole = [&name, "@", digest].concat();
            self.0.iter().any(|glob| glob.whole.is_match(&whole))
        })
    }

    /// Whether it takes the digest that the tag of `image` stands for to tell.
    pub fn depends_on_digest(&self, image: &Reference<'_>) -> bool {
        let mut globs = self.0.iter().filter_map(|glob| glob.name.as_ref());
        image.digest.is_none() && globs.any(|glob| names(image).any(|name| glob.is_match(&name)))
    }

    /// Words about each glob that cannot match what its author seems to mean.
    pub fn notes(&self, policy: &str) -> impl Iterator<Item = String> {
        self.0.iter().filter_map(move |Glob { text, .. }| {
            let last = text.rsplit('/').next().unwrap_or_default();
            let why = if text.starts_with("docker.io/") {
                "Docker Hub is spelled index.docker.io"
            } else if !last.contains(['*', '@']) {
                "an image is matched as NAME@DIGEST, so end the glob with `*`"
            } else {
                return None;
            };
            Some(format!(
                "the glob `{text}` of ClusterImagePolicy `{policy}` matches nothing: {why}"
            ))
        })
    }
}

/// The repository as it is written and, if that differs, under its registry's usual name.
fn names<'i>(image: &'i Reference<'_>) -> impl Iterator<Item = String> + 'i {
    let usual = Some(unaliased(image.registry())).filter(|usual| usual != image.registry());
    [image.registry().into()].into_iter().chain(usual).map(|registry| {
        [if registry == DOCKER_HUB { HUB } else { &registry }, "/", image.path()].concat()
    })
}

impl Glob {
    fn read(node: Node<'_>) -> Result<Self, Invalid<'_>> {
        let text = match node.decode()? {
            "*" => format!("{HUB}/library/*"),
            "*/*" => format!("{HUB}/*/*"),
            text => text.to_owned(),
        };
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_:/*.@".contains(c);
        if text.is_empty() || !text.chars().all(is_allowed) {
            return Err(node.invalid(format_args!("invalid glob {text:?}")));
        }
        let compile = |glob: &str| {
            let parts = glob.split("**").map(|part| part.replace('.', r"\.").replace('*', "[^/]*"));
            Regex::new(&format!("^{}$", parts.collect::<Vec<_>>().join(".*")))
                .map_err(|_| node.invalid("the glob is too long"))
        };
        let name = text.split_once('@').filter(|(_, digest)| {
            !digest.trim_start_matches("sha256:").chars().all(|character| character == '*')
        });
        let name = name.map(|(name, _)| compile(name)).transpose()?;
        Ok(Self { whole: compile(&text)?, name, text })
    }
}
