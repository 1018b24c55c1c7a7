//! A scripted registry that holds signatures, and policies that ask for them in each format.
#![allow(dead_code, reason = "each suite uses a part")]

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use podgate_testbed::mock::{Mock, Reply};
use podgate_testbed::sha256;
use rcgen::{KeyPair, PublicKeyData, SigningKey};
use serde_json::{Value, json};

pub const BUNDLE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";
pub const SIGNATURE: &str = "https://sigstore.dev/cosign/sign/v1";
pub const PROVENANCE: &str = "https://slsa.dev/provenance/v1";
pub const OPT_IN: (&str, &str) = ("policy.sigstore.dev/include", "true");

/// Serves the same content in every repository, and has the referrers API.
pub struct Shelf {
    pub mock: Mock,
    content: Arc<Mutex<Content>>,
}

#[derive(Default)]
struct Content {
    /// By the last two segments of a path, such as `manifests/latest`.
    files: HashMap<String, String>,
    /// The status that every request gets, if the registry is out of order.
    outage: Option<u16>,
}

impl Shelf {
    pub fn start() -> Self {
        let content = Arc::new(Mutex::new(Content::default()));
        let served = Arc::clone(&content);
        let mock = Mock::start(move |call| {
            let content = served.lock().unwrap();
            let start = call.target.rmatch_indices('/').nth(1).unwrap().0 + 1;
            match (content.outage, content.files.get(&call.target[start..])) {
                (Some(status), _) => Reply::new(status),
                (None, Some(file)) => Reply::new(200).body(file),
                (None, None) => Reply::new(404),
            }
        });
        Self { mock, content }
    }

    pub fn put(&self, path: &str, text: impl ToString) {
        self.content.lock().unwrap().files.insert(path.into(), text.to_string());
    }

    pub fn remove(&self, path: &str) {
        self.content.lock().unwrap().files.remove(path).unwrap();
    }

    pub fn set_outage(&self, status: Option<u16>) {
        self.content.lock().unwrap().outage = status;
    }

    /// Pushes an image, and returns its digest.
    pub fn push(&self, tag: &str) -> String {
        let manifest = json!({"schemaVersion": 2, "annotations": {"tag": tag}}).to_string();
        self.put(&format!("manifests/{tag}"), &manifest);
        sha256(&manifest)
    }

    pub fn image(&self, version: &str) -> String {
        format!("{}/team/app{version}", self.mock.address)
    }

    /// Stores a blob, and returns a manifest with it as the one layer.
    pub fn holding(&self, media_type: &str, blob: &str, annotations: Value) -> String {
        self.put(&format!("blobs/{}", sha256(blob)), blob);
        let layer = json!({"mediaType": media_type, "digest": sha256(blob), "size": blob.len(),
                           "annotations": annotations});
        json!({"schemaVersion": 2, "layers": [layer]}).to_string()
    }

    /// Makes these bundles the referrers of an image.
    pub fn attach(&self, digest: &str, bundles: &[String]) {
        let entries = bundles.iter().map(|bundle| {
            let manifest = self.holding(BUNDLE, bundle, json!(null));
            self.put(&format!("manifests/{}", sha256(&manifest)), &manifest);
            json!({"digest": sha256(&manifest), "artifactType": BUNDLE})
        });
        let index = json!({"schemaVersion": 2, "manifests": entries.collect::<Value>()});
        self.put(&format!("referrers/{digest}"), index);
    }

    /// How many requests had `text` in their path.
    pub fn asked_for(&self, text: &str) -> usize {
        self.mock.calls().iter().filter(|call| call.target.contains(text)).count()
    }
}

/// Signs as cosign 3 does with a key. The live tests compare with cosign itself.
pub struct Signer(KeyPair);

impl Signer {
    pub fn new() -> Self {
        Self(KeyPair::generate().unwrap())
    }

    pub fn key(&self) -> String {
        let der = BASE64_STANDARD.encode(self.0.subject_public_key_info());
        format!("-----BEGIN PUBLIC KEY-----\n{der}\n-----END PUBLIC KEY-----\n")
    }

    pub fn sign(&self, digest: &str) -> String {
        self.attest(digest, SIGNATURE, json!({}))
    }

    pub fn attest(&self, digest: &str, predicate_type: &str, predicate: Value) -> String {
        const TYPE: &str = "application/vnd.in-toto+json";
        let subject = [json!({"digest": {"sha256": &digest["sha256:".len()..]}})];
        let statement = json!({"_type": "https://in-toto.io/Statement/v1", "subject": subject,
                               "predicateType": predicate_type, "predicate": predicate})
        .to_string();
        let signed = format!("DSSEv1 {} {TYPE} {} {statement}", TYPE.len(), statement.len());
        let signature = BASE64_STANDARD.encode(self.0.sign(signed.as_bytes()).unwrap());
        let envelope = json!({"payloadType": TYPE, "payload": BASE64_STANDARD.encode(statement),
                              "signatures": [{"sig": signature}]});
        json!({"mediaType": BUNDLE, "verificationMaterial": {"publicKey": {}}, "dsseEnvelope": envelope})
            .to_string()
    }
}

pub fn pod_policy(images: Value) -> Value {
    json!({"apiVersion": "podgate.dev/v1", "kind": "PodPolicy", "metadata": {"name": "signed"},
           "spec": {"images": images}})
}

pub fn cluster_image_policy(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "policy.sigstore.dev/v1beta1", "kind": "ClusterImagePolicy",
           "metadata": {"name": name}, "spec": spec})
}

/// A Kyverno policy with one `verifyImages` entry, for pods.
pub fn kyverno_policy(verify: Value) -> Value {
    let rule = json!({"name": "check", "match": {"any": [{"resources": {"kinds": ["Pod"]}}]},
                      "verifyImages": [verify]});
    json!({"apiVersion": "kyverno.io/v1", "kind": "ClusterPolicy", "metadata": {"name": "signed"},
           "spec": {"validationFailureAction": "Enforce", "rules": [rule]}})
}

/// The namespace `team`, which has opted in to ClusterImagePolicies.
pub fn opted_in() -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace",
           "metadata": {"name": "team", "labels": {OPT_IN.0: OPT_IN.1}}})
}
