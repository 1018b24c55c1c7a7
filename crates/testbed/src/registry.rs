//! The distribution project's registry, as Debian's `docker-registry`, and real cosign.

use std::net::TcpStream;

use aws_lc_rs::digest::{SHA256, digest};
use serde_json::{Value, json};

use crate::installed::cached_tool;
use crate::{Https, Process, Program, free_port};

const OCI_MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

/// A registry on loopback. Those started from one [`Program`] serve the same images.
pub struct Registry {
    /// The host and port.
    pub address: String,
    pub process: Process,
    program: Program,
}

/// The digest of `text`.
pub fn sha256(text: &str) -> String {
    let hash = digest(&SHA256, text.as_bytes());
    hash.as_ref().iter().fold("sha256:".into(), |text, byte| format!("{text}{byte:02x}"))
}

impl Registry {
    /// Plain HTTP, open to all.
    pub fn open() -> Self {
        Self::start(&Program::new("docker-registry"), json!({}))
    }

    /// `config` holds settings beside the address and the storage, such as `auth`.
    pub fn start(program: &Program, mut config: Value) -> Self {
        let address = format!("127.0.0.1:{}", free_port());
        config["version"] = json!(0.1);
        config["http"]["addr"] = json!(address);
        config["storage"] = json!({"filesystem": {"rootdirectory": program.path("store")}});
        let mut process =
            program.file("registry.yaml", config.to_string()).spawn(&["serve", "registry.yaml"]);
        process.wait_until(|| TcpStream::connect(&address).is_ok());
        Self { address, process, program: program.clone() }
    }

    /// Pushes an image with no layers, which `config` sets apart. Returns its descriptor.
    pub fn push_image(&self, repository: &str, tag: &str, config: &Value) -> Value {
        let mut config = self.put_blob(repository, &config.to_string());
        config["mediaType"] = json!("application/vnd.oci.image.config.v1+json");
        let manifest =
            json!({"schemaVersion": 2, "mediaType": OCI_MANIFEST, "config": config, "layers": []});
        self.put_manifest(repository, tag, &manifest)
    }

    /// Returns the manifest's descriptor.
    pub fn put_manifest(&self, repository: &str, tag: &str, manifest: &Value) -> Value {
        let (text, kind) = (manifest.to_string(), manifest["mediaType"].as_str().expect("a type"));
        let path = format!("/v2/{repository}/manifests/{tag}");
        self.client().send("PUT", &path, &[("Content-Type", kind)], text.as_bytes()).ok();
        json!({"mediaType": kind, "digest": sha256(&text), "size": text.len()})
    }

    /// Writes a blob straight into the registry's folder. Returns its digest and size.
    pub fn put_blob(&self, repository: &str, content: &str) -> Value {
        let digest = sha256(content);
        let (root, hash) = ("store/docker/registry/v2", &digest["sha256:".len()..]);
        self.program.file(&format!("{root}/blobs/sha256/{}/{hash}/data", &hash[..2]), content);
        let link = format!("{root}/repositories/{repository}/_layers/sha256/{hash}/link");
        self.program.file(&link, &digest);
        json!({"digest": digest, "size": content.len()})
    }

    /// The text at `path`, such as `manifests/latest`.
    pub fn get(&self, repository: &str, path: &str) -> String {
        let accepted = format!("{OCI_MANIFEST}, application/vnd.oci.image.index.v1+json");
        let path = format!("/v2/{repository}/{path}");
        let reply = self.client().send("GET", &path, &[("Accept", &accepted)], &[]);
        assert!(reply.is_ok(), "{path}: {}", reply.text);
        reply.text
    }

    /// How many requests with `text` in their path its access log shows it has answered with 200.
    pub fn served(&self, text: &str) -> usize {
        let is_served = |line: &&str| line.contains(text) && line.contains("HTTP/1.1\" 200");
        self.process.log().lines().filter(is_served).count()
    }

    fn client(&self) -> Https {
        Https::new(&format!("http://{}", self.address), "")
    }
}

/// One release of cosign with a fresh key. It is given only commands that reach no public service.
pub struct Cosign {
    /// Runs in the folder that holds `cosign.pub`.
    pub program: Program,
    /// The public key, as PEM.
    pub key: String,
    flags: Vec<&'static str>,
}

impl Cosign {
    /// Verifies with the key alone. Without a trusted root, cosign would fetch the public one.
    pub const VERIFY: [&str; 6] =
        ["verify", "--key", "cosign.pub", "--insecure-ignore-tlog", "--trusted-root", "root.json"];

    /// cosign 2 or 3, storing either bundles or its older `.sig` and `.att` tags.
    pub fn new(major: u8, makes_bundles: bool) -> Self {
        let program = Program::new(cached_tool(&format!("cosign-{major}"), "cosign"));
        let root =
            json!({"mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1"});
        let program = (program.env("COSIGN_PASSWORD", "").env("HOME", program.path("")))
            .env("DOCKER_CONFIG", program.path(""))
            .file("root.json", root.to_string());
        program.run(&["generate-key-pair"]).ok();
        let mut flags = vec!["--key", "cosign.key", "--tlog-upload=false"];
        flags.extend((major == 3).then_some("--use-signing-config=false"));
        flags.extend(match (major, makes_bundles) {
            (2, true) => Some("--new-bundle-format"),
            (3, false) => Some("--new-bundle-format=false"),
            _ => None,
        });
        Self { key: program.read("cosign.pub"), program, flags }
    }

    /// `more` is further flags, then images on loopback, each by its digest.
    pub fn sign(&self, more: &[&str]) {
        self.program.run(&[&["sign"], &self.flags[..], more].concat()).ok();
    }

    pub fn attest(&self, image: &str, predicate_type: &str, predicate: &Value) {
        let program = self.program.file("predicate.json", predicate.to_string());
        let more = ["--predicate", "predicate.json", "--type", predicate_type, image];
        program.run(&[&["attest"], &self.flags[..], &more].concat()).ok();
    }
}
