//! What a policy asks of an image's signatures.

use std::ops::Deref;
use std::sync::Arc;

use sigstore_verify::crypto::sha256;

use crate::{Identity, Pattern, PublicKey};

/// Who must have signed what. Any one of the keys and identities will do.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    /// The keys that may sign.
    pub keys: Vec<PublicKey>,
    /// The keyless signers that may.
    pub identities: Vec<Identity>,
    /// The predicate types of which an attestation is needed.
    pub attestations: Vec<String>,
    /// Whether those attestations are enough, with no signature beside them.
    pub attestations_suffice: bool,
    /// Whether the caller goes on to read the attestations, and so needs every one.
    pub reads_statements: bool,
    /// What the signer must have annotated the signature with.
    pub annotations: Vec<(String, Pattern)>,
    /// Whether signatures must be in a transparency log.
    pub log: Log,
    /// Whether a certificate may lack its proof of certificate transparency.
    pub ignores_sct: bool,
    /// Where the signatures are, as `HOST/PATH`, if not beside the image.
    pub repository: Option<String>,
    /// What the tags of signatures start with.
    pub tag_prefix: String,
}

/// Whether a signature must carry proof that a transparency log holds it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Log {
    /// Only a keyless one, and only if the trusted root names a log.
    #[default]
    IfKeyless,
    /// Every one.
    Required,
    /// None.
    Ignored,
}

/// A [`Wanted`] that is cheap to share and to compare.
#[derive(Clone, Debug)]
pub struct Requirement(Arc<(Wanted, String)>);

impl Requirement {
    /// The same for equal requirements, so that results outlive a reload of the policies.
    pub fn id(&self) -> &str {
        &self.0.1
    }
}

impl From<Wanted> for Requirement {
    fn from(wanted: Wanted) -> Self {
        let id = sha256(format!("{wanted:?}").as_bytes()).to_base64();
        Self(Arc::new((wanted, id)))
    }
}

impl Deref for Requirement {
    type Target = Wanted;

    fn deref(&self) -> &Wanted {
        &self.0.0
    }
}

impl Wanted {
    /// Whether the image itself must be signed.
    pub fn needs_signature(&self) -> bool {
        !self.attestations_suffice || self.attestations.is_empty()
    }

    pub(crate) fn signers(&self) -> String {
        let keys = self.keys.iter().map(PublicKey::to_string);
        keys.chain(self.identities.iter().map(Identity::to_string)).collect::<Vec<_>>().join(" or ")
    }
}

/// The URI that one of cosign's short names for `--type` stands for. Any other name is returned.
pub fn predicate_type(name: &str) -> &str {
    match name {
        "custom" => "https://cosign.sigstore.dev/attestation/v1",
        "cyclonedx" => "https://cyclonedx.org/bom",
        "link" => "https://in-toto.io/Link/v1",
        "openvex" => "https://openvex.dev/ns",
        "slsaprovenance" | "slsaprovenance02" => "https://slsa.dev/provenance/v0.2",
        "slsaprovenance1" => "https://slsa.dev/provenance/v1",
        "spdx" | "spdxjson" => "https://spdx.dev/Document",
        "vuln" => "https://cosign.sigstore.dev/attestation/vuln/v1",
        uri => uri,
    }
}
