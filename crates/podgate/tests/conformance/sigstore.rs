//! sigstore-conformance's valid bundles, attached to an image whose digest is that of their artifact.

use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use podgate_testbed::{Answer, Program, conformance, json_lines};
use serde_json::{Value, json};

use crate::support::images::*;
use crate::support::signatures::*;

const ISSUER: &str = "https://token.actions.githubusercontent.com";
const SUBJECT: &str = "https://github.com/sigstore-conformance/extremely-dangerous-public-oidc-beacon\
    /.github/workflows/extremely-dangerous-oidc-beacon.yml@refs/heads/main";

struct Case {
    folder: PathBuf,
    bundle: Value,
    digest: String,
    /// A ClusterImagePolicy's authority, since that can ask for an attestation alone.
    authority: Value,
}

fn unpacked() -> Program {
    let tar = Program::new("tar");
    tar.arg(conformance("sigstore.tar.gz")).run(&["-xzf"]).ok();
    tar
}

fn decoded(base64: &Value) -> Value {
    serde_json::from_slice(&BASE64_STANDARD.decode(base64.as_str().unwrap()).unwrap()).unwrap()
}

impl Case {
    fn read(folder: &Path) -> Self {
        let read = |name: &str| fs::read_to_string(folder.join(name)).ok();
        let bundle: Value = serde_json::from_str(&read("bundle.sigstore.json").unwrap()).unwrap();
        let mut authority = match read("key.pub") {
            Some(key) => json!({"key": {"data": key}, "ctlog": {}}),
            None => json!({"keyless": {"identities": [{"issuer": ISSUER, "subject": SUBJECT}]}}),
        };
        if let Some(envelope) = bundle.get("dsseEnvelope") {
            let predicate_type = &decoded(&envelope["payload"])["predicateType"];
            authority["attestations"] = json!([{"name": "a", "predicateType": predicate_type}]);
        }
        let digest = sha256(&read("artifact").or_else(|| read("../a.txt")).unwrap());
        Self { folder: folder.into(), bundle, digest, authority }
    }

    fn judge(&self, shelf: &Shelf, digest: &str, authority: &Value) -> Answer {
        let spec = json!({"images": [{"glob": "**"}], "authorities": [authority]});
        let documents = [cluster_image_policy("p", spec), opted_in()];
        let podgate = pinning("r.test").file("policy.json", json_lines(&documents));
        let root = self.folder.join("trusted_root.json");
        let flag = root.exists().then(|| format!("--trusted-root={}", root.display()));
        review(&podgate, flag.as_deref().as_slice(), &shelf.image(&format!("@{digest}")))
    }
}

#[test]
#[ignore = "needs the conformance data: run scripts/test-conformance"]
fn each_bundle_verifies_and_fails_for_another_digest_or_signer() {
    let data = unpacked();
    let folders = data.path("sigstore").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> =
        folders.filter(|path| path.is_dir()).map(|path| Case::read(&path)).collect();
    assert_eq!(cases.len(), 21);
    for case in cases {
        let (shelf, name, other) = (Shelf::start(), case.folder.display(), sha256("other"));
        for digest in [&case.digest, &other] {
            shelf.attach(digest, &[case.bundle.to_string()]);
        }
        let good = case.judge(&shelf, &case.digest, &case.authority);
        assert!(good.allowed, "{name}: {}", good.message);
        let moved = case.judge(&shelf, &other, &case.authority);
        assert!(moved.denial().ends_with("of another image"), "{name}: {}", moved.message);

        let changes = match case.authority.get("key") {
            Some(_) => vec![("/key/data", Signer::new().key(), "by another key")],
            None => ["/keyless/identities/0/subject", "/keyless/identities/0/issuer"]
                .map(|field| {
                    (
                        field,
                        "https://other.test".into(),
                        "by subject \"https://github.com/sigstore-conformance/",
                    )
                })
                .into(),
        };
        for (field, value, found) in changes {
            let mut stranger = case.authority.clone();
            *stranger.pointer_mut(field).unwrap() = json!(value);
            let foreign = case.judge(&shelf, &case.digest, &stranger);
            let has = foreign.denial().split_once(" has ").unwrap().1;
            assert!(has.contains(found), "{name}: {}", foreign.message);
        }
    }
}

#[test]
#[ignore = "needs the conformance data: run scripts/test-conformance"]
fn a_pod_policy_checks_identities_against_the_trusted_root() {
    let data = unpacked();
    let (case, shelf) = (Case::read(&data.path("sigstore/happy-path-v0.3")), Shelf::start());
    shelf.attach(&case.digest, &[case.bundle.to_string()]);
    let judge = |field: &str, subject: &str, flags: &[&str]| {
        let identities = json!([{"issuer": ISSUER, field: subject}]);
        let podgate = with_images(
            json!({"verify": [{"prefix": shelf.mock.address, "identities": identities}]}),
        );
        review(&podgate, flags, &shelf.image(&format!("@{}", case.digest)))
    };
    judge("subject", SUBJECT, &[]).admitted();
    judge("subjectRegex", r"https://github\.com/sigstore-conformance/.*", &[]).admitted();
    judge("subjectRegex", r"^https://github\.com/sigstore-conformance/", &[]).admitted();
    assert!(judge("subjectRegex", "sigstore-conformance", &[]).denial().contains(SUBJECT));
    let root = data.path("sigstore/intoto-with-custom-trust-root/trusted_root.json");
    let distrusted = judge("subject", SUBJECT, &["--trusted-root", root.to_str().unwrap()]);
    assert!(distrusted.denial().contains("does not verify"), "{}", distrusted.message);
}

/// No real keyless signature under a tag can be made offline, so this takes a bundle apart.
#[test]
#[ignore = "needs the conformance data: run scripts/test-conformance"]
fn a_keyless_attestation_is_read_from_cosign_2s_annotations() {
    let data = unpacked();
    let (case, shelf) =
        (Case::read(&data.path("sigstore/happy-path-intoto-in-dsse-v3")), Shelf::start());
    let material = &case.bundle["verificationMaterial"];
    let entry = &material["tlogEntries"][0];
    let number = |field: &str| entry[field].as_str().unwrap().parse::<u64>().unwrap();
    let log = BASE64_STANDARD.decode(entry["logId"]["keyId"].as_str().unwrap()).unwrap();
    let log: String = log.iter().map(|byte| format!("{byte:02x}")).collect();
    let lines = material["certificate"]["rawBytes"].as_str().unwrap().as_bytes().chunks(64);
    let lines: Vec<_> = lines.map(String::from_utf8_lossy).collect();
    let certificate =
        format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", lines.join("\n"));
    let judge = |time: u64| {
        let promise = json!({
            "SignedEntryTimestamp": entry["inclusionPromise"]["signedEntryTimestamp"],
            "Payload": {"body": entry["canonicalizedBody"], "integratedTime": time,
                        "logIndex": number("logIndex"), "logID": log},
        });
        let annotations = json!({"dev.cosignproject.cosign/signature": "",
            "dev.sigstore.cosign/certificate": certificate, "dev.sigstore.cosign/bundle": promise.to_string()});
        let envelope = case.bundle["dsseEnvelope"].to_string();
        let manifest =
            shelf.holding("application/vnd.dsse.envelope.v1+json", &envelope, annotations);
        shelf.put(&format!("manifests/{}.att", case.digest.replace(':', "-")), manifest);
        case.judge(&shelf, &case.digest, &case.authority)
    };
    judge(number("integratedTime")).admitted();
    assert!(judge(number("integratedTime") + 1).denial().contains("does not verify"));
}
