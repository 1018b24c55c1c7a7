//! The same images behind each kind of login.

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use podgate_testbed::mock::{Mock, Reply};
use podgate_testbed::{Identity, Program, Registry};
use serde_json::json;

use super::images::{PASSWORD, USER, basic};

const REPOSITORY: &str = "team/app";

/// One image store, and the registries that serve it.
pub struct Store {
    program: Program,
    /// The CA of the registries that have TLS.
    pub ca: String,
    /// What the tags `multi` (an OCI index), `list` (Docker's) and `single` stand for.
    pub digests: [(&'static str, String); 3],
}

impl Store {
    pub fn new() -> Self {
        let identity = Identity::generate();
        let program = Program::new("docker-registry")
            .file("tls.crt", &identity.certificate)
            .file("tls.key", &identity.key);
        let open = Registry::start(&program, json!({}));
        let platforms = ["amd64", "arm64"].map(|architecture| {
            let platform = json!({"os": "linux", "architecture": architecture});
            let mut entry = open.push_image(REPOSITORY, architecture, &platform);
            entry["platform"] = platform;
            entry
        });
        let index = |tag, kind| {
            let index = json!({"schemaVersion": 2, "mediaType": kind, "manifests": platforms});
            (tag, open.put_manifest(REPOSITORY, tag, &index))
        };
        let digests = [
            index("multi", "application/vnd.oci.image.index.v1+json"),
            index("list", "application/vnd.docker.distribution.manifest.list.v2+json"),
            ("single", open.push_image(REPOSITORY, "single", &json!({}))),
        ]
        .map(|(tag, pushed)| (tag, pushed["digest"].as_str().unwrap().to_owned()));
        Self { program, ca: identity.ca, digests }
    }

    pub fn image(registry: &Registry, tag: &str) -> String {
        format!("{}/{REPOSITORY}:{tag}", registry.address)
    }

    /// Plain HTTP, open to all.
    pub fn open(&self) -> Registry {
        Registry::start(&self.program, json!({}))
    }

    /// TLS and basic authentication.
    pub fn with_passwords(&self) -> Registry {
        let users = Program::new("htpasswd").run(&["-Bbn", USER, PASSWORD]).ok().stdout;
        let auth = json!({"htpasswd": {"realm": "test", "path": "users"}});
        let tls = json!({"certificate": "tls.crt", "key": "tls.key"});
        Registry::start(
            &self.program.file("users", users),
            json!({"auth": auth, "http": {"tls": tls}}),
        )
    }

    /// Token authentication, by a service that knows one user.
    pub fn with_tokens(&self) -> Registry {
        let (certificate, token) = signed_token();
        let service = Mock::start(move |call| match call.authorization == Some(basic()) {
            true => Reply::new(200).body(json!({"token": token})),
            false => Reply::new(401),
        });
        let realm = format!("http://{}/token", service.address);
        let token = json!({"realm": realm, "service": "test", "issuer": "test", "rootcertbundle": "issuer.crt"});
        Registry::start(
            &self.program.file("issuer.crt", certificate),
            json!({"auth": {"token": token}}),
        )
    }
}

/// An issuer's certificate, and a JSON Web Token from it that allows pulls.
fn signed_token() -> (String, String) {
    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
    let issuer = rcgen::CertificateParams::default().self_signed(&key).unwrap();
    let header =
        json!({"typ": "JWT", "alg": "ES256", "x5c": [BASE64_STANDARD.encode(issuer.der())]});
    let access = json!([{"type": "repository", "name": REPOSITORY, "actions": ["pull"]}]);
    let claims =
        json!({"iss": "test", "aud": "test", "sub": USER, "exp": u32::MAX, "access": access});
    let signed =
        [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let key = key.serialize_der();
    let key = EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, &key).unwrap();
    let signature = key.sign(&SystemRandom::new(), signed.as_bytes()).unwrap();
    (issuer.pem(), format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
}
