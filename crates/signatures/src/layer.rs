//! The layers in which cosign stores signatures, and reading each layout as a Sigstore bundle.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};
use sigstore_verify::crypto::sha256;
use sigstore_verify::types::{
    DerCertificate, HashAlgorithm, MediaType, MessageDigest, MessageSignature, Sha256Hash,
    SignatureBytes, SignatureContent,
};

use crate::signed::Signed;

/// An OCI descriptor. Nothing in it is signed.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Layer {
    /// The digest of its content.
    pub digest: String,
    /// The size of its content, in bytes.
    pub size: u64,
    media_type: String,
    artifact_type: Option<String>,
    annotations: Option<BTreeMap<String, String>>,
}

/// What a layer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// What cosign 2 signs, under a `.sig` tag. The signature is in an annotation.
    SimpleSigning,
    /// An attestation of cosign 2's, under an `.att` tag.
    Envelope,
    /// A Sigstore bundle, as cosign 3 attaches for both.
    Bundle,
    /// A signature of the Notary Project's, which podgate cannot check.
    Notation,
}

impl Layer {
    /// What it holds, if that is a kind of signature. For an entry of an index it is only a hint.
    pub fn layout(&self) -> Option<Layout> {
        Some(match self.artifact_type.as_deref().unwrap_or(&self.media_type) {
            "application/vnd.dev.cosign.simplesigning.v1+json" => Layout::SimpleSigning,
            "application/vnd.dsse.envelope.v1+json" => Layout::Envelope,
            "application/vnd.cncf.notary.signature"
            | "application/jose+json"
            | "application/cose" => Layout::Notation,
            other if other.starts_with("application/vnd.dev.sigstore.bundle") => Layout::Bundle,
            _ => return None,
        })
    }

    /// The predicate type that an annotation of cosign 2's says the layer has.
    pub(crate) fn stated_predicate_type(&self) -> Option<&str> {
        self.annotation("predicateType")
    }

    /// None if the content is not what the layout says.
    pub(crate) fn read<'b>(&self, content: &'b [u8]) -> Option<Signed<'b>> {
        match self.layout()? {
            Layout::Bundle => read_bundle(content),
            Layout::Envelope => {
                self.with_annotations(SignatureContent::DsseEnvelope(from_json(content)?), None)
            }
            Layout::SimpleSigning => {
                let signature = self.annotation("dev.cosignproject.cosign/signature")?;
                let hash = sha256(content).as_slice().into();
                let signature = MessageSignature::new(SignatureBytes::from_base64(signature).ok()?)
                    .with_message_digest(MessageDigest::new(HashAlgorithm::Sha2256, hash));
                self.with_annotations(SignatureContent::MessageSignature(signature), Some(content))
            }
            Layout::Notation => None,
        }
    }

    /// cosign 2 keeps in annotations what a bundle calls its verification material.
    fn with_annotations<'b>(
        &self,
        content: SignatureContent,
        payload: Option<&'b [u8]>,
    ) -> Option<Signed<'b>> {
        let text = |name: &str| self.annotation(&format!("dev.sigstore.cosign/{name}"));
        let parsed = |name| from_json::<Value>(text(name)?.as_bytes());
        let mut material = match text("certificate") {
            Some(pem) => {
                let leaf = json!({"rawBytes": DerCertificate::from_pem(pem).ok()?});
                let chain = text("chain").unwrap_or_default();
                let issuers = chain.split_inclusive("-----END CERTIFICATE-----");
                let issuers = issuers.filter_map(|pem| DerCertificate::from_pem(pem).ok());
                let all: Vec<_> =
                    [leaf].into_iter().chain(issuers.map(|der| json!({"rawBytes": der}))).collect();
                json!({"x509CertificateChain": {"certificates": all}})
            }
            None => json!({"publicKey": {}}),
        };
        if let Some(timestamp) = parsed("rfc3161timestamp") {
            let timestamps = [json!({"signedTimestamp": timestamp["SignedRFC3161Timestamp"]})];
            material["timestampVerificationData"] = json!({"rfc3161Timestamps": timestamps});
        }
        let entry = parsed("bundle").and_then(|promise| log_entry(&promise));
        // Only the first version of a bundle takes a log's promise in place of its proof.
        let media_type = if entry.is_some() { MediaType::Bundle0_1 } else { MediaType::Bundle0_2 };
        material["tlogEntries"] = entry.into_iter().collect();
        Some(Signed { media_type, material, content, payload })
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        Some(self.annotations.as_ref()?.get(key)?.as_str()).filter(|value| !value.is_empty())
    }
}

/// The material stays as JSON, so that a log entry which a key's signature does not need cannot
/// make it unreadable.
fn read_bundle(content: &[u8]) -> Option<Signed<'static>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Bundle {
        media_type: MediaType,
        verification_material: serde_json::Map<String, Value>,
        #[serde(flatten)]
        content: SignatureContent,
    }
    let Bundle { media_type, verification_material, content } = from_json(content)?;
    Some(Signed { media_type, material: verification_material.into(), content, payload: None })
}

/// Rekor's promise to log an entry, as a bundle writes it.
fn log_entry(promise: &Value) -> Option<Value> {
    let payload = &promise["Payload"];
    let body: Value = from_json(&BASE64_STANDARD.decode(payload["body"].as_str()?).ok()?)?;
    Some(json!({
        "logIndex": payload["logIndex"].to_string(),
        "logId": {"keyId": Sha256Hash::from_hex(payload["logID"].as_str()?).ok()?.to_base64()},
        "kindVersion": {"kind": body["kind"], "version": body["apiVersion"]},
        "integratedTime": payload["integratedTime"].to_string(),
        "inclusionPromise": {"signedEntryTimestamp": promise["SignedEntryTimestamp"]},
        "canonicalizedBody": payload["body"],
    }))
}

pub(crate) fn from_json<'j, T: Deserialize<'j>>(json: &'j [u8]) -> Option<T> {
    serde_json::from_slice(json).ok()
}
