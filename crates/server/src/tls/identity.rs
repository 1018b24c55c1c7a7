//! A certificate chain with its key: reading one, and making one.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use podgate_input::pem;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::server::ParsedCertificate;
use rustls::sign::CertifiedKey;
use time::OffsetDateTime;

use super::provider;

/// A new certificate is dated back this far, for an API server whose clock is behind.
const CLOCK_SKEW: Duration = Duration::from_secs(3600);
const PEM_START: &str = "-----BEGIN CERTIFICATE-----";
const PEM_END: &str = "-----END CERTIFICATE-----";

#[derive(Clone)]
pub struct Identity {
    /// As PEM.
    pub chain: String,
    pub key: String,
    pub certified: Arc<CertifiedKey>,
    /// When the first certificate of the chain to expire does so.
    pub expires: Timestamp,
}

impl Identity {
    pub fn new(chain: &str, key: &str) -> Result<Self> {
        let certificates = certificates(chain)?;
        let expires = expiries(&certificates)?;
        let private = PrivateKeyDer::from_pem_slice(key.as_bytes()).context("no private key")?;
        let certified = CertifiedKey::from_der(certificates, private, &provider())
            .context("the key is unusable, or is not the certificate's")?;
        Ok(Self {
            chain: chain.into(),
            key: key.into(),
            certified: certified.into(),
            expires: expires.into_iter().min().unwrap_or_default(),
        })
    }

    pub fn for_localhost() -> Result<Self> {
        let names = ["localhost", "127.0.0.1", "::1"].map(String::from);
        let made = rcgen::generate_simple_self_signed(names)?;
        Self::new(&made.cert.pem(), &made.signing_key.serialize_pem())
    }

    /// A certificate and the CA that signed it. The CA's key is thrown away, so nothing that is
    /// stored can sign another.
    pub fn with_new_ca(names: &[String], now: Timestamp, lifetime: Duration) -> Result<Self> {
        let moment = |time: Timestamp| OffsetDateTime::from_unix_timestamp(time.as_second());
        let validity = (moment(now - CLOCK_SKEW)?, moment(now.checked_add(lifetime)?)?);

        let mut ca = CertificateParams::default();
        (ca.not_before, ca.not_after) = validity;
        ca.distinguished_name.push(DnType::CommonName, format!("podgate CA {now}"));
        ca.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        ca.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let ca = CertifiedIssuer::self_signed(ca, KeyPair::generate()?)?;

        let (mut leaf, key) = (CertificateParams::new(names)?, KeyPair::generate()?);
        (leaf.not_before, leaf.not_after) = validity;
        leaf.distinguished_name.push(DnType::CommonName, "podgate");
        leaf.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        leaf.use_authority_key_identifier_extension = true;
        Self::new(&(leaf.signed_by(&key, &ca)?.pem() + &ca.pem()), &key.serialize_pem())
    }

    /// The last certificate of the chain, as PEM.
    pub fn ca(&self) -> &str {
        &self.chain[self.chain.rfind(PEM_START).unwrap_or_default()..]
    }

    pub fn is_for(&self, name: &str) -> bool {
        let verify = || {
            let leaf = ParsedCertificate::try_from(self.certified.cert.first()?).ok()?;
            rustls::client::verify_server_name(&leaf, &ServerName::try_from(name).ok()?).ok()
        };
        verify().is_some()
    }
}

pub fn certificates(text: &str) -> Result<Vec<CertificateDer<'static>>> {
    let all = CertificateDer::pem_slice_iter(text.as_bytes()).collect::<Result<Vec<_>, _>>()?;
    ensure!(!all.is_empty(), "no certificate");
    Ok(all)
}

/// The sound certificates in `text` as plain PEM, without whatever stands around them.
pub fn certificates_only(text: &str) -> String {
    certificates_in(text).concat()
}

/// The same, one by one.
pub fn certificates_in(text: &str) -> Vec<String> {
    let text = pem::trimmed(text);
    let blocks = text.split(PEM_START).skip(1).filter_map(|rest| {
        let block = format!("{PEM_START}{}{PEM_END}\n", rest.split_once(PEM_END)?.0);
        expiries(&certificates(&block).ok()?).is_ok().then_some(block)
    });
    blocks.collect()
}

pub fn expiries(certificates: &[CertificateDer<'_>]) -> Result<Vec<Timestamp>> {
    certificates.iter().map(expiry).collect()
}

fn expiry(certificate: &CertificateDer<'_>) -> Result<Timestamp> {
    let (_, parsed) = x509_parser::parse_x509_certificate(certificate)?;
    // "Never" is written as the last second of 9999, which is past the end of a `Timestamp`.
    Ok(Timestamp::from_second(parsed.validity().not_after.timestamp()).unwrap_or(Timestamp::MAX))
}
