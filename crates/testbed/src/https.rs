//! Certificates for loopback servers, and a client that trusts only those.

use std::fmt;
use std::io::{self, BufRead, Read};
use std::net::TcpStream;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::Value;
use ureq::tls::{PemItem, RootCerts, TlsConfig, TlsConfigBuilder, parse_pem};

use crate::wait::DEADLINE;

/// A fresh CA and a certificate that it signed for `localhost` and `127.0.0.1`, all as PEM.
#[derive(Clone)]
pub struct Identity {
    pub ca: String,
    pub certificate: String,
    pub key: String,
}

impl Identity {
    pub fn generate() -> Self {
        Self::for_host("localhost")
    }

    /// The same, with another name in place of `localhost`.
    pub fn for_host(host: &str) -> Self {
        let generate = || -> Result<Self, rcgen::Error> {
            let mut ca = CertificateParams::default();
            ca.distinguished_name.push(DnType::CommonName, "podgate test CA");
            ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
            let ca = CertifiedIssuer::self_signed(ca, KeyPair::generate()?)?;
            let key = KeyPair::generate()?;
            let names = [host, "127.0.0.1"].map(String::from);
            let certificate = CertificateParams::new(names)?.signed_by(&key, &ca)?;
            Ok(Self { ca: ca.pem(), certificate: certificate.pem(), key: key.serialize_pem() })
        };
        generate().expect("a certificate")
    }
}

/// An HTTP/1.1 client for one server. It keeps its connections alive.
#[derive(Clone)]
pub struct Https {
    /// Scheme, host and port, with no final slash.
    pub url: String,
    /// The PEM certificates that the client trusts.
    pub ca: String,
    agent: ureq::Agent,
}

impl Https {
    /// A client of `url`, which may also be plain `http://` with an empty `ca`.
    pub fn new(url: &str, ca: &str) -> Self {
        let roots: Vec<_> = parse_pem(ca.as_bytes())
            .filter_map(|item| match item {
                Ok(PemItem::Certificate(certificate)) => Some(certificate),
                _ => None,
            })
            .collect();
        Self::with(url, ca, TlsConfig::builder().root_certs(RootCerts::new_with_certs(&roots)))
    }

    /// A client that accepts any certificate, for a loopback server that made its own.
    pub fn unverified(url: &str) -> Self {
        Self::with(url, "", TlsConfig::builder().disable_verification(true))
    }

    fn with(url: &str, ca: &str, tls: TlsConfigBuilder) -> Self {
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let config = ureq::Agent::config_builder()
            .tls_config(tls.unversioned_rustls_crypto_provider(provider).build())
            .max_idle_connections(64)
            .max_idle_connections_per_host(64)
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .max_response_header_size(1 << 20)
            .timeout_global(Some(DEADLINE))
            .build();
        Self { url: url.into(), ca: ca.into(), agent: config.new_agent() }
    }

    /// Any call. When no reply comes, its `code` is 0 and its `text` says why.
    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Reply {
        let send = || -> Result<Reply, ureq::Error> {
            let uri = format!("{}{path}", self.url);
            let mut request = ureq::http::Request::builder().method(method).uri(uri);
            for (name, value) in headers {
                request = request.header(*name, *value);
            }
            let mut response = match body {
                [] => self.agent.run(request.body(())?)?,
                _ => self.agent.run(request.body(body)?)?,
            };
            let text = response.body_mut().with_config().lossy_utf8(true).read_to_string()?;
            let warnings = response.headers().get_all("warning").iter();
            Ok(Reply {
                code: response.status().as_u16(),
                warnings: warnings.map(|header| warning_text(header.as_bytes())).collect(),
                body: serde_json::from_str(&text).unwrap_or_default(),
                text,
            })
        };
        send().unwrap_or_else(|error| Reply { text: error.to_string(), ..Reply::default() })
    }

    /// A TLS stream, for a test that speaks HTTP itself.
    pub fn connect(&self) -> impl Read + io::Write + use<> {
        let open = || -> Result<_, Box<dyn std::error::Error>> {
            let mut roots = RootCertStore::empty();
            roots.add(CertificateDer::from_pem_slice(self.ca.as_bytes())?)?;
            let provider = rustls::crypto::aws_lc_rs::default_provider().into();
            let config = ClientConfig::builder_with_provider(provider)
                .with_safe_default_protocol_versions()?;
            let config = config.with_root_certificates(roots).with_no_client_auth();
            let session = ClientConnection::new(config.into(), "localhost".try_into()?)?;
            Ok(StreamOwned::new(session, self.connect_tcp()))
        };
        open().unwrap_or_else(|error| panic!("cannot connect to {}: {error}", self.url))
    }

    pub fn connect_tcp(&self) -> TcpStream {
        TcpStream::connect(self.url.trim_start_matches("https://")).expect("a listening server")
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, &[], &[])
    }

    pub fn post_json(&self, path: &str, body: &[u8]) -> Reply {
        self.send("POST", path, &[("Content-Type", "application/json")], body)
    }
}

/// The status and the body of the next reply on a stream from [`Https::connect`].
pub fn read_reply(stream: &mut impl BufRead) -> (u16, String) {
    let lines = stream.lines().map(|line| line.expect("a reply"));
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let status = head.first().and_then(|line| line.split(' ').nth(1)?.parse().ok());
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let body = io::read_to_string(stream.take(length.expect("a length")));
    (status.expect("a status"), body.expect("a body"))
}

/// The text of a header such as `299 - "a \"quoted\" word"`.
fn warning_text(header: &[u8]) -> String {
    let header = String::from_utf8_lossy(header);
    // The API server escapes only `"` and `\`, and allows no control characters: a JSON string.
    let quoted = header.splitn(3, ' ').last().unwrap_or_default();
    serde_json::from_str(quoted).unwrap_or_else(|_| header.into_owned())
}

#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// The HTTP status, or 0 when the server could not be reached.
    pub code: u16,
    pub text: String,
    /// `text` as JSON, or null.
    pub body: Value,
    /// The texts of the Warning headers.
    pub warnings: Vec<String>,
}

impl Reply {
    pub fn is_ok(&self) -> bool {
        (200..300).contains(&self.code)
    }

    /// The body of a reply that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(self.is_ok(), "{self}");
        self.body
    }

    /// The message of a `Status`, or else the whole text.
    pub fn message(&self) -> &str {
        self.body["message"].as_str().unwrap_or(&self.text)
    }

    /// The message of a reply that must have been a refusal (4xx).
    #[track_caller]
    pub fn denial(&self) -> &str {
        assert!((400..500).contains(&self.code), "expected a refusal, got {self}");
        self.message()
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HTTP {}: {}", self.code, self.message())
    }
}
