//! Public keys.

use std::fmt;

use sigstore_verify::crypto::{
    KeyAlgorithm, SigningScheme, sha256, verify_signature, verify_signature_prehashed,
};
use sigstore_verify::types::{DerPublicKey, HashAlgorithm, SignatureBytes};

const BEGIN: &str = "-----BEGIN PUBLIC KEY-----";
const END: &str = "-----END PUBLIC KEY-----";
const HASHES: [HashAlgorithm; 3] =
    [HashAlgorithm::Sha2256, HashAlgorithm::Sha2384, HashAlgorithm::Sha2512];

/// A key whose signatures count. It is shown as the start of the SHA-256 of its DER form.
#[derive(Clone, Debug)]
pub struct PublicKey {
    pub(crate) der: DerPublicKey,
    algorithm: KeyAlgorithm,
}

impl PublicKey {
    /// The keys in PEM text, of which there is at least one. An error never quotes the text.
    pub fn all_in(pem: &str) -> Result<Vec<Self>, &'static str> {
        if pem.contains("PRIVATE KEY-----") {
            return Err(
                "this is a private key: give the public one, which cosign calls cosign.pub",
            );
        } else if pem.contains("-----BEGIN CERTIFICATE-----") {
            return Err("certificates are not supported as keys: give the public key");
        } else if !pem.contains(BEGIN) {
            return Err(match pem.contains("://") {
                true => "keys in a KMS or at a URL are not supported: give the key's PEM text",
                false => "expected the PEM text of a key, from `-----BEGIN PUBLIC KEY-----` on",
            });
        }
        let blocks = pem.split(BEGIN).skip(1);
        blocks.map(|block| Self::read(block).ok_or("this is not a valid public key")).collect()
    }

    /// YAML may have indented or folded the lines, so space is ignored.
    fn read(block: &str) -> Option<Self> {
        let base64: String = block.split_once(END)?.0.split_whitespace().collect();
        let der = DerPublicKey::from_base64(&base64).ok()?;
        Some(Self { algorithm: KeyAlgorithm::from_spki(&der).ok()?, der })
    }

    /// Which hash cosign uses with a key depends on its release and flags, so any SHA-2 will do.
    pub(crate) fn has_signed(&self, message: &[u8], signature: &SignatureBytes) -> bool {
        let schemes = HASHES.map(|hash| self.algorithm.resolve_signing_scheme(hash).ok());
        let prehashed =
            (self.algorithm == KeyAlgorithm::Ed25519).then_some(SigningScheme::Ed25519Ph);
        let mut schemes = schemes.into_iter().chain([prehashed]).flatten();
        schemes.any(|scheme| verify_signature(&self.der, message, signature, scheme).is_ok())
    }

    /// The same, for a message that is known only by its SHA-256.
    pub(crate) fn has_signed_hash(&self, hash: &[u8], signature: &SignatureBytes) -> bool {
        let scheme = self.algorithm.resolve_signing_scheme(HashAlgorithm::Sha2256);
        scheme.is_ok_and(|it| verify_signature_prehashed(&self.der, hash, signature, it).is_ok())
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "key {:.12}", sha256(self.der.as_bytes()).to_hex())
    }
}
