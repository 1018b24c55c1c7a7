//! Kyverno's `verifyImages`, against a scripted registry.

use podgate_testbed::{Answer, Program, Review, json_lines, workload};
use serde_json::{Value, json};

use crate::signatures::signed;
use crate::support::images::*;
use crate::support::signatures::*;

fn key(pem: &str) -> Value {
    json!({"keys": {"publicKeys": pem, "rekor": {"ignoreTlog": true}}})
}

/// A policy for `app:*` that asks for this one attestor, with `more` merged into its entry.
fn by(shelf: &Shelf, attestor: Value, more: Value) -> Value {
    let mut entry =
        json!({"imageReferences": [shelf.image(":*")], "attestors": [{"entries": [attestor]}]});
    json_patch::merge(&mut entry, &more);
    kyverno_policy(entry)
}

fn loading(documents: &[Value]) -> Program {
    pinning("r.test").file("policy.json", json_lines(documents))
}

fn judge(policy: Value, request: Review) -> Answer {
    loading(&[policy]).review(&PIN, &[request]).remove(0)
}

fn create(image: &str) -> Review {
    Review::create(&running(image))
}

#[test]
fn pods_are_pinned_and_workloads_only_verified() {
    let (shelf, signer, digest) = signed();
    let unsigned = shelf.push("2");
    let policy = || by(&shelf, key(&signer.key()), json!({}));
    let (good, bad) = (running(&shelf.image(":1")), running(&shelf.image(":2")));
    let mut relabelled = bad.clone();
    relabelled["metadata"]["labels"] = json!({"a": "b"});
    let requests = [
        Review::create(&good),
        Review::create(&workload("Deployment", &good)),
        Review::update(&bad, &relabelled),
        Review::create(&bad),
        Review::create(&workload("CronJob", &bad)),
        create(&shelf.image(&format!("@{unsigned}"))),
        Review::update(&running(&shelf.image(":0")), &bad),
    ];
    let answers = loading(&[policy()]).review(&PIN, &requests);
    assert_eq!(image_of(answers[0].admitted()), shelf.image(&format!(":1@{digest}")));
    assert!(answers[1..3].iter().all(|it| it.allowed && it.patch.is_empty()), "{answers:?}");
    for answer in &answers[3..] {
        let denial = answer.denial();
        assert!(
            denial.contains("was blocked due to") && denial.contains("failed to verify image"),
            "{denial}"
        );
        assert!(denial.contains(".attestors[0].entries[0].keys: no signatures found"), "{denial}");
    }
    let unmutated = loading(&[policy()]).serve(&PIN).validate(&requests[0]);
    assert!(unmutated.denial().contains("missing digest for"), "{unmutated:?}");
}

#[test]
fn an_entrys_switches_work_as_in_kyverno() {
    let (shelf, signer, _) = signed();
    shelf.push("2");
    let with =
        |more, tag: &str| judge(by(&shelf, key(&signer.key()), more), create(&shelf.image(tag)));
    let is_untouched = |answer: Answer| answer.allowed && answer.patch.is_empty();
    assert!(with(json!({"mutateDigest": false}), ":1").denial().contains("missing digest"));
    assert!(is_untouched(with(json!({"mutateDigest": false, "verifyDigest": false}), ":1")));
    assert!(is_untouched(with(json!({"skipImageReferences": ["*:2"]}), ":2")));
    assert!(
        !with(json!({"skipImageReferences": ["*:2"]}), &format!(":2@{}", sha256("other"))).allowed
    );
    assert!(
        with(json!({"annotations": {"stage": "live"}}), ":1")
            .denial()
            .contains("without the annotation stage")
    );
    assert!(image_of(with(json!({"attestors": null}), ":2").admitted()).contains('@'));
    assert!(with(json!({"attestors": null}), ":3").denial().contains("failed to update digest"));

    let audited = with(json!({"failureAction": "Audit"}), ":2");
    assert!(audited.response["auditAnnotations"].to_string().contains("no signatures found"));
    assert!(is_untouched(audited));

    let logged = by(&shelf, json!({"keys": {"publicKeys": signer.key()}}), json!({}));
    assert!(
        judge(logged, create(&shelf.image(":1"))).denial().contains("no transparency log entry")
    );

    let mut lenient = by(&shelf, key(&signer.key()), json!({}));
    lenient["spec"]["failurePolicy"] = json!("Ignore");
    shelf.set_outage(Some(403));
    let failed = judge(lenient, create(&shelf.image(":1")));
    assert!(failed.response["status"].to_string().contains("request/look-up-failed"), "{failed:?}");
}

#[test]
fn attestors_are_counted_and_keys_may_come_from_variables_and_secrets() {
    let (shelf, first, digest) = signed();
    let (second, third) = (Signer::new(), Signer::new());
    let secret = json!({"keys": {"secret": {"namespace": "keys", "name": "third"}, "rekor": {"ignoreTlog": true}}});
    let entries =
        json!([key("{{ keys.data.{{request.namespace}} }}"), {"attestor": {"entries": [secret]}}]);
    let mut policy =
        by(&shelf, json!({}), json!({"attestors": [{"count": 2, "entries": entries}]}));
    policy["spec"]["rules"][0]["context"] =
        json!([{"name": "keys", "configMap": {"name": "all", "namespace": "keys"}}]);
    let podgate = loading(&[
        policy,
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "all", "namespace": "keys"},
               "data": {"team": first.key() + &second.key()}}),
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "third", "namespace": "keys"},
               "stringData": {"cosign.pub": third.key()}}),
    ]);
    let answer = review(&podgate, &[], &shelf.image(":1"));
    assert!(answer.denial().contains(".entries[2].attestor.entries[0].keys"), "{answer:?}");
    for other in [second, third] {
        shelf.attach(&digest, &[first.sign(&digest), other.sign(&digest)]);
        review(&podgate, &[], &shelf.image(":1")).admitted();
    }
}

#[test]
fn every_attestation_of_a_type_must_meet_the_conditions() {
    let (shelf, signer, digest) = signed();
    let conditions = json!([{"all": [{"key": "{{ builder.id }}", "operator": "Equals", "value": "ci/{{ image.name }}"}]}]);
    let attestors = json!([{"entries": [key(&signer.key())]}]);
    let attestations =
        json!([{"type": PROVENANCE, "attestors": attestors, "conditions": conditions}]);
    let judged = |builders: &[(&Signer, Value)]| {
        let attest = |(signer, id): &(&Signer, Value)| {
            signer.attest(&digest, PROVENANCE, json!({"builder": id}))
        };
        shelf.attach(&digest, &builders.iter().map(attest).collect::<Vec<_>>());
        let policy =
            by(&shelf, json!({}), json!({"attestors": null, "attestations": attestations}));
        judge(policy, create(&shelf.image(":1")))
    };
    let (good, bad, stranger) = (json!({"id": "ci/app"}), json!({"id": "laptop"}), Signer::new());
    judged(&[(&signer, good.clone()), (&stranger, bad.clone())]).admitted();
    assert!(judged(&[(&stranger, good.clone())]).denial().contains("no matching attestations"));
    for other in [bad, json!({})] {
        assert!(
            judged(&[(&signer, good.clone()), (&signer, other)])
                .denial()
                .contains("attestation checks failed")
        );
    }
}

#[test]
fn image_extractors_find_images_in_other_kinds() {
    let (shelf, signer, digest) = signed();
    let mut policy = by(&shelf, key(&signer.key()), json!({}));
    let rule = &mut policy["spec"]["rules"][0];
    rule["match"] = json!({"resources": {"kinds": ["Task"]}});
    rule["imageExtractors"] = json!({"Task": [{"path": "/spec/steps/*", "value": "image"}]});
    let task = |image| {
        Review::create(&json!({"apiVersion": "tekton.dev/v1", "kind": "Task",
            "metadata": {"name": "t", "namespace": "team"}, "spec": {"steps": [{"image": image}]}}))
    };
    let pinned = judge(policy.clone(), task(shelf.image(":1")));
    assert_eq!(
        pinned.admitted()["spec"]["steps"][0]["image"],
        shelf.image(&format!(":1@{digest}"))
    );
    shelf.push("2");
    assert!(judge(policy, task(shelf.image(":2"))).denial().contains("no signatures found"));
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    let (shelf, good) = (Shelf::start(), key(&Signer::new().key()));
    for (attestor, more, cause) in [
        (good.clone(), json!({"type": "Notary"}), "Notation"),
        (good.clone(), json!({"attestor": []}), "the nearest known field is `attestors`"),
        (good, json!({"imageReferences": []}), "list the images"),
        (json!({"keys": {"kms": "awskms:///a"}}), json!({}), "KMS"),
        (key("gcpkms://a"), json!({}), "KMS"),
        (json!({"certificates": {"cert": "x"}}), json!({}), "`certificates`"),
        (json!({"keyless": {"subject": "a", "roots": "x"}}), json!({}), "--trusted-root"),
        (json!({}), json!({}), "exactly one of `keys`"),
    ] {
        let output =
            loading(&[by(&shelf, attestor, more)]).run(&["check", "-p", "policy.json", "-"]);
        assert!(output.code == 2 && output.stderr.contains(cause), "{cause}: {output}");
    }
}
