//! Weighing what a registry stores beside one image against one requirement.

use std::sync::Arc;

use podgate_document::Stored;
use serde_json::{Map, Value};
use sigstore_verify::types::Sha256Hash;

use crate::signed::Signed;
use crate::{Identity, Layer, Layout, Log, Requirement, TrustedRoot};

/// A signature is a few kilobytes. Anything larger than this is an attestation.
const MAX_SIGNATURE_BYTES: u64 = 256 << 10;
const MAX_ATTESTATION_BYTES: u64 = 16 << 20;
/// A refusal describes this many of the things that were found.
const LISTED: usize = 5;

/// The in-toto statements that met a requirement which [reads](crate::Wanted::reads_statements) them.
pub type Statements = Arc<[Stored]>;

/// The check of one image, under way.
pub struct Verification<'a> {
    wanted: &'a Requirement,
    root: &'a TrustedRoot,
    image: Sha256Hash,
    lacks_signature: bool,
    /// The predicate types that no wanted signer has yet attested.
    unattested: Vec<&'a str>,
    statements: Vec<Stored>,
    /// Whether an attestation went unread that the caller might have objected to.
    has_gap: bool,
    /// Everything seen, in words.
    found: Vec<String>,
}

impl<'a> Verification<'a> {
    /// Starts on the image with this digest.
    pub fn new(
        wanted: &'a Requirement,
        root: &'a TrustedRoot,
        digest: &str,
    ) -> Result<Self, &'static str> {
        let image = digest.strip_prefix("sha256:").and_then(|hex| Sha256Hash::from_hex(hex).ok());
        Ok(Self {
            wanted,
            root,
            image: image.ok_or("only an image with a sha256 digest can be verified")?,
            lacks_signature: wanted.needs_signature(),
            unattested: wanted.attestations.iter().map(String::as_str).collect(),
            statements: Vec::new(),
            has_gap: false,
            found: Vec::new(),
        })
    }

    /// Whether nothing further could change the outcome.
    pub fn is_settled(&self) -> bool {
        !self.lacks_signature && !self.needs_attestations()
    }

    /// Whether a signature is still wanted.
    pub fn needs_signature(&self) -> bool {
        self.lacks_signature
    }

    /// Whether attestations are still wanted.
    pub fn needs_attestations(&self) -> bool {
        !self.unattested.is_empty() || self.wanted.reads_statements
    }

    /// Whether a layer's content is worth fetching. If not, the layer is only noted.
    pub fn wants(&mut self, layer: &Layer) -> bool {
        let is_wanted = |name: &str| self.wanted.attestations.iter().any(|it| it == name);
        let may_be_wanted = self.needs_attestations()
            && (self.wanted.reads_statements
                || layer.stated_predicate_type().is_none_or(is_wanted));
        match layer.layout() {
            None => {}
            Some(Layout::Notation) => {
                self.note("a Notation signature, which is not supported".into())
            }
            Some(_) if layer.size <= MAX_SIGNATURE_BYTES => return true,
            Some(_) if !may_be_wanted => self.note("an attestation".into()),
            Some(_) if layer.size <= MAX_ATTESTATION_BYTES => return true,
            Some(_) => {
                self.has_gap |= layer.stated_predicate_type().is_none_or(is_wanted);
                self.note(format!(
                    "an attestation larger than {} MiB",
                    MAX_ATTESTATION_BYTES >> 20
                ));
            }
        }
        false
    }

    /// Takes a layer and its content into account.
    pub fn examine(&mut self, layer: &Layer, content: &[u8]) {
        let description = layer.read(content).and_then(|signed| self.weigh(&signed));
        self.note(description.unwrap_or_else(|| "a malformed signature".into()));
    }

    /// Takes into account something that is not what its digest says.
    pub fn note_altered(&mut self) {
        self.note("a signature whose content has been altered".into());
    }

    /// The outcome. A refusal starts with cosign's words, and says what was wanted and what
    /// `repository` has.
    pub fn finish(self, repository: &str) -> Result<Statements, String> {
        let (summary, wanted) = match self.unattested.first() {
            _ if self.lacks_signature && self.found.is_empty() => {
                ("no signatures found", "a signature".into())
            }
            _ if self.lacks_signature => ("no matching signatures", "a signature".into()),
            Some(name) => ("no matching attestations", format!("an attestation of type {name}")),
            None if self.has_gap && self.wanted.reads_statements => {
                ("no matching attestations", "to read every attestation".into())
            }
            None => return Ok(self.statements.into()),
        };
        let found = match self.found.len() {
            0 => "none".into(),
            1..=LISTED => self.found.join(", and "),
            all => format!("{}, and {} more", self.found[..LISTED].join(", "), all - LISTED),
        };
        let signers = self.wanted.signers();
        Err(format!("{summary}: wanted {wanted} by {signers}, but {repository} has {found}"))
    }

    fn note(&mut self, description: String) {
        if !self.found.contains(&description) {
            self.found.push(description);
        }
    }

    /// Counts `signed` if it is wanted, and describes it.
    fn weigh(&mut self, signed: &Signed<'_>) -> Option<String> {
        let statement = signed.statement(&self.image)?;
        let what =
            if statement.predicate_type.is_some() { "an attestation" } else { "a signature" };
        let Some(annotations) = statement.annotations else {
            return Some(format!("{what} of another image"));
        };
        let signer = match self.signer(signed) {
            Ok(signer) => signer,
            Err(whose) => return Some(format!("{what} {whose}")),
        };
        let Some(name) = statement.predicate_type else {
            if let Some(lacking) = self.lacking_annotation(&annotations) {
                return Some(format!("a signature by {signer} without the annotation {lacking}"));
            }
            self.lacks_signature = false;
            return Some(format!("a signature by {signer}"));
        };
        if self.wanted.reads_statements && self.wanted.attestations.contains(&name) {
            let statement = signed.statement_text().and_then(|text| Stored::from_json(text).ok());
            self.has_gap |= statement.is_none();
            self.statements.push(statement?);
        }
        self.unattested.retain(|wanted| *wanted != name);
        Some(format!("an attestation of type {name:.200} by {signer}"))
    }

    /// The wanted signer who made it, or else words for whose it is.
    fn signer(&self, signed: &Signed<'_>) -> Result<String, String> {
        let Self { wanted, root, image, .. } = self;
        if let Some(key) = wanted.keys.iter().find(|key| signed.is_by(key, image)) {
            if wanted.log == Log::Required {
                let refused = |why| format!("by {key} that does not count ({why:.200})");
                signed.check_logged(key, image, root).map_err(refused)?;
            }
            return Ok(key.to_string());
        }
        if !signed.has_certificate() {
            let whose =
                if wanted.keys.is_empty() { "by a key" } else { "by another key, or altered" };
            return Err(whose.into());
        }
        let certificate = (signed.certificate(wanted, image, root))
            .map_err(|why| format!("by a keyless signer that does not verify ({why:.200})"))?;
        let holder = Identity::of(&certificate, &wanted.identities);
        match wanted.identities.iter().any(|identity| identity.matches(&certificate)) {
            true => Ok(holder.to_string()),
            false => Err(format!("by {holder}")),
        }
    }

    fn lacking_annotation(&self, annotations: &Map<String, Value>) -> Option<String> {
        let (key, pattern) = self.wanted.annotations.iter().find(|(key, pattern)| {
            !annotations.get(key).and_then(Value::as_str).is_some_and(|text| pattern.matches(text))
        })?;
        Some(format!("{key} {pattern}"))
    }
}
