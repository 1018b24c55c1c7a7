//! Image references, read as container runtimes read them.

use std::borrow::Cow;
use std::fmt;

use podgate_document::Arena;

/// The registry of a reference that names none.
pub const DOCKER_HUB: &str = "docker.io";
const LATEST: &str = "latest";
const MAX_PATH_BYTES: usize = 255;
const MAX_TAG_BYTES: usize = 128;

/// `HOST[:PORT]/PATH[:TAG][@DIGEST]`, with the host and `library/` that a short name leaves out.
///
/// ```
/// use podgate_kubernetes::image::Reference;
///
/// let image = Reference::parse("nginx")?;
/// assert_eq!((image.registry(), image.path()), ("docker.io", "library/nginx"));
/// assert_eq!((image.tag, image.effective_tag()), (None, Some("latest")));
/// # Ok::<(), podgate_kubernetes::image::InvalidReference>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference<'a> {
    text: Cow<'a, str>,
    /// Where the tag or digest starts.
    name_len: usize,
    /// The tag, if one is written.
    pub tag: Option<&'a str>,
    /// The digest, such as `sha256:...`, if one is written.
    pub digest: Option<&'a str>,
}

/// Why a text is no image reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidReference {
    /// It does not fit the grammar.
    #[error("invalid reference format")]
    Format,
    /// Its repository has a capital letter.
    #[error("invalid reference format: repository name must be lowercase")]
    Uppercase,
    /// Its name is longer than a registry allows.
    #[error("invalid reference format: repository name must not be more than 255 characters")]
    TooLong,
    /// It is a bare image ID.
    #[error("invalid reference format: cannot specify 64-byte hexadecimal strings")]
    ImageId,
    /// Its digest is malformed.
    #[error(
        "invalid reference format: a digest is sha256:, sha384: or sha512: and the whole hash in lowercase"
    )]
    Digest,
}

impl<'a> Reference<'a> {
    /// Reads a reference as a container runtime does.
    pub fn parse(text: &'a str) -> Result<Self, InvalidReference> {
        if text.len() == 64 && is_hex(text) {
            return Err(InvalidReference::ImageId);
        }
        let (name, tag, digest) = split(text);
        let (host, path) = match cut(name, b'/') {
            Some((first, path)) if stands_for_host(first) => (Some(first), path),
            _ => (None, name),
        };
        if !(host.is_none_or(is_host) && is_path(path) && tag.is_none_or(is_tag)) {
            let has_capital = path.bytes().any(|b| b.is_ascii_uppercase());
            return Err(if has_capital {
                InvalidReference::Uppercase
            } else {
                InvalidReference::Format
            });
        }
        if !digest.is_none_or(is_digest) {
            return Err(InvalidReference::Digest);
        }
        Self { text: text.into(), name_len: name.len(), tag, digest }.normalised(host, path)
    }

    /// This image with `prefix`, a valid host and valid segments, in place of its first `length`
    /// bytes.
    pub fn moved(
        &self,
        arena: &'a Arena,
        length: usize,
        prefix: &str,
    ) -> Result<Self, InvalidReference> {
        let text = arena.join(&[prefix, &self.text[length..]]);
        let name_len = prefix.len() + self.name_len - length;
        let (host, path) = cut(&text[..name_len], b'/').ok_or(InvalidReference::Format)?;
        Self { text: text.into(), name_len, ..*self }.normalised(Some(host), path)
    }

    /// This image, whose name is `host` and `path`, with what a short name leaves out.
    fn normalised(self, host: Option<&str>, path: &str) -> Result<Self, InvalidReference> {
        let registry = host.map_or(DOCKER_HUB, canonical_host);
        let library = if registry == DOCKER_HUB && !path.contains('/') { "library/" } else { "" };
        if library.len() + path.len() > MAX_PATH_BYTES {
            return Err(InvalidReference::TooLong);
        }
        if host == Some(registry) && library.is_empty() {
            return Ok(self);
        }
        let version = &self.text[self.name_len..];
        let text = [registry, "/", library, path, version].concat();
        Ok(Self { name_len: text.len() - version.len(), text: text.into(), ..self })
    }

    /// The registry and the path: `docker.io/library/nginx`.
    pub fn name(&self) -> &str {
        &self.text[..self.name_len]
    }

    /// The host, and the port if there is one.
    pub fn registry(&self) -> &str {
        cut(self.name(), b'/').unwrap_or_default().0
    }

    /// The repository, without its registry.
    pub fn path(&self) -> &str {
        cut(self.name(), b'/').unwrap_or_default().1
    }

    /// The tag, which is `latest` where there is neither tag nor digest.
    pub fn effective_tag(&self) -> Option<&'a str> {
        self.tag.or(self.digest.is_none().then_some(LATEST))
    }

    /// The name as it is compared: a host is the same in any case.
    pub fn key(&self) -> Cow<'_, str> {
        match self.registry().bytes().any(|b| b.is_ascii_uppercase()) {
            true => Cow::Owned(self.name().to_ascii_lowercase()),
            false => Cow::Borrowed(self.name()),
        }
    }

    /// This image, which has no digest, at `digest`. The tag stays, for readers and for rules on
    /// tags.
    pub fn pinned(&self, digest: &'a str) -> Self {
        let tag = self.tag.unwrap_or(LATEST);
        let text = format!("{}:{tag}@{digest}", self.name()).into();
        Self { text, name_len: self.name_len, tag: Some(tag), digest: Some(digest) }
    }

    /// The whole reference, for a document.
    pub fn text(&self, arena: &'a Arena) -> &'a str {
        match &self.text {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => arena.str(text),
        }
    }
}

impl fmt::Display for Reference<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Whether the API server reads `text` as an image with the tag `latest`, and so always pulls it.
pub fn means_latest(text: &str) -> bool {
    let (name, tag, digest) = split(text);
    // Its parser also takes `a_b.c/d`, whose first segment is no valid host, as a bare path.
    let is_bare_path = || name.len() <= MAX_PATH_BYTES && is_path(name);
    tag.map_or(digest.is_none(), |tag| tag == LATEST)
        && match Reference::parse(text) {
            Err(InvalidReference::Format) => is_bare_path() && digest.is_none_or(is_digest),
            parsed => parsed.is_ok(),
        }
}

/// The name, tag and digest as written. A colon before the last slash is a port's.
pub fn split(text: &str) -> (&str, Option<&str>, Option<&str>) {
    let (rest, digest) = cut(text, b'@').map_or((text, None), |(a, b)| (a, Some(b)));
    match rest.bytes().rposition(|b| matches!(b, b':' | b'/')).map(|at| rest.split_at(at)) {
        Some((name, tag)) if tag.starts_with(':') => (name, Some(&tag[1..]), digest),
        _ => (rest, None, digest),
    }
}

/// `split_once` at an ASCII byte. On text this short, it takes a fraction of the time.
fn cut(text: &str, byte: u8) -> Option<(&str, &str)> {
    text.bytes().position(|b| b == byte).map(|at| (&text[..at], &text[at + 1..]))
}

/// Whether a first segment is a host, rather than an account on Docker Hub.
pub fn stands_for_host(segment: &str) -> bool {
    segment == "localhost" || segment.bytes().any(|b| matches!(b, b'.' | b':' | b'A'..=b'Z'))
}

/// The one name of a registry that goes by several.
pub fn canonical_host(host: &str) -> &str {
    if host == "index.docker.io" { DOCKER_HUB } else { host }
}

/// One spelling for all that reach the same registry, for rules that an alias must not escape.
pub fn unaliased(registry: &str) -> Cow<'_, str> {
    let host = match registry.rsplit_once(':').map(|(host, port)| (host, port, port.parse::<u16>()))
    {
        Some((host, _, Ok(443))) => host,
        Some((host, port, Ok(number))) if port.starts_with('0') => {
            return format!("{}:{number}", host.to_ascii_lowercase()).into();
        }
        _ => registry,
    };
    let hubs = ["index.docker.io", "registry-1.docker.io", "registry.hub.docker.com"];
    match host {
        _ if hubs.iter().any(|hub| hub.eq_ignore_ascii_case(host)) => DOCKER_HUB.into(),
        _ if host.bytes().any(|b| b.is_ascii_uppercase()) => host.to_ascii_lowercase().into(),
        _ => host.into(),
    }
}

/// Whether a text is a host name or address, perhaps with a port.
pub fn is_host(text: &str) -> bool {
    let is_port = |port: &str| !port.is_empty() && port.bytes().all(|b| b.is_ascii_digit());
    let host = text.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(text, |(a, _)| a);
    let is_label = |label: &[u8]| {
        !matches!(label, [] | [b'-', ..] | [.., b'-'])
            && label.iter().all(|&b| b.is_ascii_alphanumeric() || b == b'-')
    };
    match host.as_bytes() {
        [b'[', ip @ .., b']'] => {
            !ip.is_empty() && ip.iter().all(|&b| b.is_ascii_hexdigit() || b == b':')
        }
        name => name.split(|&b| b == b'.').all(is_label),
    }
}

/// Runs of lowercase letters and digits, with one separator between each two.
pub fn is_path(text: &str) -> bool {
    let is_plain = |b: &u8| matches!(b, b'a'..=b'z' | b'0'..=b'9');
    let is_separator =
        |run: &[u8]| matches!(run, b"/" | b"." | b"_" | b"__") || run.iter().all(|&b| b == b'-');
    let bytes = text.as_bytes();
    bytes.first().is_some_and(is_plain)
        && bytes.last().is_some_and(is_plain)
        && bytes.split(is_plain).all(is_separator)
}

/// Whether a text is a valid tag.
pub fn is_tag(text: &str) -> bool {
    (1..=MAX_TAG_BYTES).contains(&text.len())
        && !text.starts_with(['.', '-'])
        && text.bytes().all(|b| b.is_ascii_alphanumeric() || matches!(b, b'_' | b'.' | b'-'))
}

/// Whether a text is a valid digest.
pub fn is_digest(text: &str) -> bool {
    text.split_once(':').is_some_and(|(algorithm, hash)| {
        matches!((algorithm, hash.len()), ("sha256", 64) | ("sha384", 96) | ("sha512", 128))
            && is_hex(hash)
    })
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'))
}
