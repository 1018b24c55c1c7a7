//! The distribution project's registry, as Debian's `docker-registry`.

use std::net::TcpStream;

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use podgate_testbed::mock::{Mock, Reply};
use podgate_testbed::{Https, Identity, Process, Program, free_port};
use serde_json::{Value, json};

use super::images::{PASSWORD, USER, basic, sha256};

const REPOSITORY: &str = "team/app";

/// One image store, and the registries that serve it.
pub struct Store {
    program: Program,
    /// The CA of the registries that have TLS.
    pub ca: String,
    /// What the tags `multi` (an OCI index), `list` (Docker's) and `single` stand for.
    pub digests: [(&'static str, String); 3],
}

pub struct Registry {
    pub address: String,
    pub process: Process,
}

impl Store {
    pub fn new() -> Self {
        let identity = Identity::generate();
        let program = Program::new("docker-registry")
            .file("tls.crt", &identity.certificate)
            .file("tls.key", &identity.key);
        let open = start(&program, json!({}));
        let client = Https::new(&format!("http://{}", open.address), "");
        let push = |tag: &str, manifest: Value| {
            let (text, kind) = (manifest.to_string(), manifest["mediaType"].as_str().unwrap());
            let path = format!("/v2/{REPOSITORY}/manifests/{tag}");
            client.send("PUT", &path, &[("Content-Type", kind)], text.as_bytes()).ok();
            json!({"mediaType": kind, "digest": sha256(&text), "size": text.len()})
        };
        let platforms = ["amd64", "arm64"].map(|architecture| {
            let platform = json!({"os": "linux", "architecture": architecture});
            let mut entry = push(architecture, image_manifest(&program, &platform.to_string()));
            entry["platform"] = platform;
            entry
        });
        let index = |kind| json!({"schemaVersion": 2, "mediaType": kind, "manifests": platforms});
        let digests = [
            ("multi", index("application/vnd.oci.image.index.v1+json")),
            ("list", index("application/vnd.docker.distribution.manifest.list.v2+json")),
            ("single", image_manifest(&program, "{}")),
        ]
        .map(|(tag, manifest)| (tag, push(tag, manifest)["digest"].as_str().unwrap().to_owned()));
        Self { program, ca: identity.ca, digests }
    }

    /// Plain HTTP, open to all.
    pub fn open(&self) -> Registry {
        start(&self.program, json!({}))
    }

    /// TLS and basic authentication.
    pub fn with_passwords(&self) -> Registry {
        let users = Program::new("htpasswd").run(&["-Bbn", USER, PASSWORD]).ok().stdout;
        let auth = json!({"htpasswd": {"realm": "test", "path": "users"}});
        let tls = json!({"certificate": "tls.crt", "key": "tls.key"});
        start(&self.program.file("users", users), json!({"auth": auth, "http": {"tls": tls}}))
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
        start(&self.program.file("issuer.crt", certificate), json!({"auth": {"token": token}}))
    }
}

impl Registry {
    pub fn image(&self, tag: &str) -> String {
        format!("{}/{REPOSITORY}:{tag}", self.address)
    }

    /// The requests for manifests that its access log shows it has answered with one.
    pub fn look_ups(&self) -> usize {
        let is_look_up =
            |line: &&str| line.contains("/manifests/") && line.contains("HTTP/1.1\" 200");
        self.process.log().lines().filter(is_look_up).count()
    }
}

fn start(program: &Program, mut config: Value) -> Registry {
    let address = format!("127.0.0.1:{}", free_port());
    config["version"] = json!(0.1);
    config["http"]["addr"] = json!(address);
    config["storage"] = json!({"filesystem": {"rootdirectory": program.path("store")}});
    let mut process =
        program.file("registry.yaml", config.to_string()).spawn(&["serve", "registry.yaml"]);
    process.wait_until(|| TcpStream::connect(&address).is_ok());
    Registry { address, process }
}

/// An image with no layers. Its one blob goes straight into the store's folder.
fn image_manifest(program: &Program, config: &str) -> Value {
    let digest = sha256(config);
    let (root, hash) = ("store/docker/registry/v2", &digest["sha256:".len()..]);
    program.file(&format!("{root}/blobs/sha256/{}/{hash}/data", &hash[..2]), config);
    program.file(&format!("{root}/repositories/{REPOSITORY}/_layers/sha256/{hash}/link"), &digest);
    json!({
        "schemaVersion": 2,
        "mediaType": "application/vnd.oci.image.manifest.v1+json",
        "config": {"mediaType": "application/vnd.oci.image.config.v1+json", "digest": digest, "size": config.len()},
        "layers": [],
    })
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
