//! Sigstore's ClusterImagePolicy, against a scripted registry.

use base64::prelude::{BASE64_STANDARD, Engine};
use podgate_testbed::{Program, Review, json_lines, workload};
use serde_json::{Value, json};

use crate::signatures::signed;
use crate::support::images::*;
use crate::support::signatures::*;

fn loading(documents: &[Value]) -> Program {
    pinning("r.test").file("policy.json", json_lines(documents.iter().chain([&opted_in()])))
}

fn by(shelf: &Shelf, authorities: Value) -> Value {
    let glob = format!("{}/team/**", shelf.mock.address);
    cluster_image_policy("signed", json!({"images": [{"glob": glob}], "authorities": authorities}))
}

fn key(signer: &Signer) -> Value {
    json!({"key": {"data": signer.key()}})
}

fn fixed(name: &str, glob: &str, action: &str) -> Value {
    let authority = json!({"static": {"action": action, "message": "not here"}});
    cluster_image_policy(name, json!({"images": [{"glob": glob}], "authorities": [authority]}))
}

fn no_match(setting: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {"no-match-policy": setting},
           "metadata": {"name": "config-policy-controller", "namespace": "cosign-system"}})
}

#[test]
fn one_authority_suffices_and_every_matching_policy_must_pass() {
    let (shelf, signer, digest) = signed();
    let (image, either) =
        (shelf.image(":1"), by(&shelf, json!([key(&Signer::new()), key(&signer)])));
    let answer = review(&loading(std::slice::from_ref(&either)), &[], &image);
    assert_eq!(image_of(answer.admitted()), format!("{image}@{digest}"));

    let mut other = by(&shelf, json!([key(&Signer::new())]));
    other["metadata"]["name"] = json!("second");
    let denial =
        review(&loading(&[either.clone(), other.clone()]), &[], &image).denial().to_owned();
    assert!(
        denial.starts_with("validation failed: failed policy: second: spec.containers[0].image")
    );
    assert!(denial.contains("signature key validation failed for authority authority-0 for"));

    other["spec"]["mode"] = json!("warn");
    let warned = review(&loading(&[either, other]), &[], &image);
    assert!(warned.allowed && warned.warnings[0].contains("no matching signatures"), "{warned:?}");
}

#[test]
fn attestations_are_checked_in_place_of_a_signature_and_a_log_only_if_asked() {
    let (shelf, signer, digest) = signed();
    let denial = |authority: Value| {
        review(&loading(&[by(&shelf, json!([authority]))]), &[], &shelf.image(":1"))
    };
    let mut logged = key(&signer);
    logged["ctlog"] = json!({"url": "https://rekor.test"});
    assert!(denial(logged).denial().contains("it has no transparency log entry"));

    let mut attested = key(&signer);
    attested["attestations"] = json!([{"name": "scan", "predicateType": "vuln"}]);
    assert!(denial(attested.clone()).denial().contains("no matching attestations"));
    let scan = "https://cosign.sigstore.dev/attestation/vuln/v1";
    shelf.attach(&digest, &[signer.attest(&digest, scan, json!({}))]);
    denial(attested).admitted();
    assert!(denial(key(&signer)).denial().contains("no matching signatures"));
}

#[test]
fn a_key_may_be_in_a_secret_and_signatures_in_another_repository() {
    let (shelf, signer, _) = signed();
    let source = json!([{"oci": format!("{}/signatures", shelf.mock.address)}]);
    let policy = by(&shelf, json!([{"key": {"secretRef": {"name": "key"}}, "source": source}]));
    let missing = review(&loading(std::slice::from_ref(&policy)), &[], &shelf.image(":1"));
    assert!(missing.denial().ends_with("Secret cosign-system/key: not found"), "{missing:?}");
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key", "namespace": "cosign-system"},
                        "data": {"cosign.pub": BASE64_STANDARD.encode(signer.key())}});
    review(&loading(&[policy, secret]), &[], &shelf.image(":1")).admitted();
    assert_eq!(shelf.asked_for("/v2/signatures/blobs/"), 1);
}

#[test]
fn globs_match_as_in_policy_controller() {
    let exact = format!("r.test/app@{}", sha256("a"));
    for (glob, image, matches) in [
        ("*", "nginx", true),
        ("*", "me/app", false),
        ("*/*", "me/app:1", true),
        ("**", "r.test/a/b", true),
        ("docker.io/**", "nginx", false),
        ("index.docker.io/library/nginx*", "registry-1.docker.io/library/nginx", true),
        ("r.test/*", "r.test/a/b", false),
        ("r.test/app", "r.test/app", false),
        ("r.test/app@sha256:*", "r.test/app:1", true),
        (&exact, &exact.replace('@', ":1@"), true),
        (&exact, &format!("r.test/app@{}", sha256("b")), false),
    ] {
        let request = Review::create(&running(image));
        let answers =
            loading(&[fixed("p", glob, "fail")]).review(&["-p", "policy.json"], &[request]);
        let words =
            if matches { "disallowed by static policy: not here" } else { "no matching policies" };
        assert!(answers[0].denial().contains(words), "{glob} and {image}: {answers:?}");
    }
}

#[test]
fn namespaces_opt_in_and_the_config_map_says_what_becomes_of_other_images() {
    let judge = |documents: &[Value], namespace| {
        let mut pod = running("other.test/app:1");
        pod["metadata"]["namespace"] = json!(namespace);
        loading(documents).review(&["-p", "policy.json"], &[Review::create(&pod)]).remove(0)
    };
    let policy = || fixed("p", "r.test/**", "pass");
    assert!(
        judge(&[policy()], "team")
            .denial()
            .contains("no matching policies: spec.containers[0].image")
    );
    judge(&[policy()], "elsewhere").admitted();
    assert_eq!(judge(&[policy(), no_match("warn")], "team").warnings.len(), 1);
    let allowed = judge(&[policy(), no_match("allow")], "team");
    assert!(allowed.allowed && allowed.warnings.is_empty());
    judge(&[fixed("p", "other.test/**", "pass")], "team").admitted();
}

#[test]
fn a_policy_for_deployments_covers_their_pods_too() {
    let mut policy = fixed("p", "**", "fail");
    policy["spec"]["match"] =
        json!([{"group": "apps", "version": "v1", "resource": "deployments"}]);
    let (bare, mut owned) = (running("r.test/app:1"), running("r.test/app:1"));
    owned["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": "1"}]);
    let requests = [&workload("Deployment", &bare), &owned, &workload("Job", &bare), &bare]
        .map(Review::create);
    let answers = loading(&[policy, no_match("allow")]).review(&["-p", "policy.json"], &requests);
    assert_eq!(answers.iter().map(|it| it.allowed).collect::<Vec<_>>(), [false, false, true, true]);
    assert!(answers[1].denial().contains("disallowed by static policy"));
}

#[test]
fn check_names_the_rules() {
    let files = json_lines(&[running("r.test/app:1"), workload("Job", &running("s.test/app:1"))]);
    let podgate = loading(&[fixed("p", "r.test/**", "fail")]);
    let output =
        podgate.file("app.json", files).run(&["check", "-p", "policy.json", "app.json"]).exits(1);
    assert!(
        ["sigstore/policy", "sigstore/no-match"].iter().all(|id| output.stdout.contains(id)),
        "{output}"
    );
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    let data = json!({"data": Signer::new().key()});
    let identities = json!([{"issuer": "https://i.test", "subject": "a"}]);
    let attestation = |kind| json!([{"name": "a", "predicateType": "custom", "policy": {"type": kind, "data": "x"}}]);
    for (authority, cause) in [
        (json!({"key": {"kms": "gcpkms://a"}}), "KMS"),
        (json!({"key": data, "attestations": attestation("cue")}), "a CUE policy"),
        (json!({"key": data, "attestations": attestation("rego")}), "a Rego policy"),
        (json!({"key": data, "attestation": []}), "did you mean `attestations`"),
        (json!({"keyless": {"identities": identities, "trustRootRef": "own"}}), "a TrustRoot"),
        (json!({"keyless": {"identities": identities, "ca-cert": data}}), "`ca-cert`"),
        (json!({"keyless": {"identities": [{"issuer": "https://i.test"}]}}), "`subjectRegExp`"),
        (json!({"keyless": {}}), "at least one identity"),
        (json!({}), "exactly one of `key`"),
    ] {
        let policy = cluster_image_policy(
            "p",
            json!({"images": [{"glob": "**"}], "authorities": [authority]}),
        );
        let output = loading(&[policy]).run(&["check", "-p", "policy.json", "-"]);
        assert!(output.code == 2 && output.stderr.contains(cause), "{cause}: {output}");
    }
}
