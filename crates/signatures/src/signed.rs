//! One signature or attestation: what it says of an image, and who has said it.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use sigstore_verify::crypto::CertificateInfo;
use sigstore_verify::types::{Artifact, Bundle, MediaType, Sha256Hash, SignatureContent};
use sigstore_verify::{Policy, PublicKeyVerificationPolicy, VerificationResult};

use crate::layer::from_json;
use crate::{PublicKey, TrustedRoot, Wanted};

/// In a bundle, a signature is an attestation of this type.
const SIGNATURE_TYPE: &str = "https://sigstore.dev/cosign/sign/v1";
const IN_TOTO: &str = "application/vnd.in-toto+json";
const CERTIFICATE_FIELDS: [&str; 2] = ["certificate", "x509CertificateChain"];

pub(crate) struct Signed<'b> {
    pub media_type: MediaType,
    /// A bundle's `verificationMaterial`, which is an object.
    pub material: Value,
    pub content: SignatureContent,
    /// What a message signature is over, if not the image's manifest.
    pub payload: Option<&'b [u8]>,
}

/// What the signed bytes say. It counts only once their signature has been checked.
pub(crate) struct Statement {
    /// None for a signature.
    pub predicate_type: Option<String>,
    /// What the signer noted about the image; none if the statement is about another one.
    pub annotations: Option<Map<String, Value>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InToto {
    predicate_type: String,
    subject: Vec<Subject>,
}

#[derive(Deserialize)]
struct Subject {
    digest: Map<String, Value>,
    annotations: Option<Map<String, Value>>,
}

impl Signed<'_> {
    pub fn statement(&self, image: &Sha256Hash) -> Option<Statement> {
        let hex = image.to_hex();
        let (predicate_type, annotations) = match (&self.content, self.payload) {
            (SignatureContent::MessageSignature(_), Some(payload)) => {
                let payload: Value = from_json(payload)?;
                let digest = payload["critical"]["image"]["docker-manifest-digest"].as_str()?;
                let annotations = payload["optional"].as_object().cloned().unwrap_or_default();
                (None, (digest.strip_prefix("sha256:") == Some(&hex)).then_some(annotations))
            }
            (SignatureContent::MessageSignature(signature), None) => {
                let stated = signature.message_digest.as_ref();
                (None, stated.is_none_or(|it| it.digest.to_hex() == hex).then(Map::new))
            }
            (SignatureContent::DsseEnvelope(envelope), _) if envelope.payload_type == IN_TOTO => {
                let InToto { predicate_type, subject } = from_json(envelope.payload.as_bytes())?;
                let is_image =
                    |it: &Subject| it.digest.get("sha256").is_some_and(|sum| *sum == *hex);
                (
                    Some(predicate_type).filter(|name| name != SIGNATURE_TYPE),
                    subject.into_iter().find(is_image).map(|it| it.annotations.unwrap_or_default()),
                )
            }
            _ => return None,
        };
        Some(Statement { predicate_type, annotations })
    }

    /// The text of an attestation's in-toto statement.
    pub fn statement_text(&self) -> Option<&str> {
        let SignatureContent::DsseEnvelope(envelope) = &self.content else { return None };
        str::from_utf8(envelope.payload.as_bytes()).ok()
    }

    /// The library takes a key's bundle only if it is logged or timestamped, so this goes below it.
    pub fn is_by(&self, key: &PublicKey, image: &Sha256Hash) -> bool {
        match (&self.content, self.payload) {
            (SignatureContent::MessageSignature(it), Some(payload)) => {
                key.has_signed(payload, &it.signature)
            }
            (SignatureContent::MessageSignature(it), None) => {
                key.has_signed_hash(image.as_slice(), &it.signature)
            }
            (SignatureContent::DsseEnvelope(it), _) => key.has_signed(&it.pae(), &it.signature.sig),
            _ => false,
        }
    }

    /// Checks that a transparency log holds this signature by `key`.
    pub fn check_logged(
        &self,
        key: &PublicKey,
        image: &Sha256Hash,
        root: &TrustedRoot,
    ) -> Result<(), String> {
        let entries = &self.material["tlogEntries"];
        if entries.as_array().is_none_or(Vec::is_empty) {
            return Err("it has no transparency log entry".into());
        }
        let material = json!({"publicKey": {}, "tlogEntries": entries});
        let policy = PublicKeyVerificationPolicy::new(key.der.clone());
        self.verify(&material, &policy, image, root).map(drop)
    }

    pub fn has_certificate(&self) -> bool {
        CERTIFICATE_FIELDS.iter().any(|field| !self.material[field].is_null())
    }

    /// The certificate of a keyless signature that passes every check but that of who holds it.
    pub fn certificate(
        &self,
        wanted: &Wanted,
        image: &Sha256Hash,
        root: &TrustedRoot,
    ) -> Result<CertificateInfo, String> {
        let verified = self.verify(&self.material, &root.keyless_policy(wanted), image, root)?;
        verified.certificate().cloned().ok_or_else(|| "it has no certificate".into())
    }

    fn verify(
        &self,
        material: &Value,
        policy: &impl Policy,
        image: &Sha256Hash,
        root: &TrustedRoot,
    ) -> Result<VerificationResult, String> {
        let material = Deserialize::deserialize(material).map_err(|error| error.to_string())?;
        let bundle = Bundle::new(self.media_type, material, self.content.clone());
        let artifact =
            self.payload.map_or_else(|| Artifact::from_digest(image), Artifact::from_blob);
        root.verifier().verify(artifact, &bundle, policy).map_err(|error| error.to_string())
    }
}
