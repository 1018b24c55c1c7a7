//! `images.verify`, against a scripted registry.

use std::thread;

use podgate_testbed::mock::{Mock, Reply};
use podgate_testbed::{Answer, Program, Review, eventually, json_lines, workload};
use serde_json::{Value, json};

use crate::support::images::*;
use crate::support::signatures::*;

/// A registry with the image `app:1`, which the signer has signed, and that image's digest.
pub fn signed() -> (Shelf, Signer, String) {
    let (shelf, signer) = (Shelf::start(), Signer::new());
    let digest = shelf.push("1");
    shelf.attach(&digest, &[signer.sign(&digest)]);
    (shelf, signer, digest)
}

fn entry(shelf: &Shelf, signer: &Signer) -> Value {
    json!({"prefix": format!("{}/team", shelf.mock.address), "keys": [signer.key()]})
}

fn verifying(shelf: &Shelf, signer: &Signer) -> Program {
    with_images(json!({"verify": [entry(shelf, signer)]}))
}

fn review_pod(podgate: &Program, pod: &Value) -> Answer {
    podgate.review(&PIN, &[Review::create(pod)]).remove(0)
}

#[test]
fn a_signed_image_is_pinned_on_pods_only_and_others_are_left_alone() {
    let (shelf, signer, digest) = signed();
    let podgate = verifying(&shelf, &signer);
    let pinned = format!("{}@{digest}", shelf.image(":1"));
    assert_eq!(image_of(review(&podgate, &[], &shelf.image(":1")).admitted()), pinned);
    let deployment = review_pod(&podgate, &workload("Deployment", &running(&shelf.image(":1"))));
    assert!(deployment.allowed && deployment.patch.is_empty(), "{deployment:?}");

    let before = shelf.mock.calls().len();
    let other = review(&podgate, &[], &format!("{}/team-b/app:1", shelf.mock.address));
    assert!(other.allowed && other.patch.is_empty(), "{other:?}");
    let offline = podgate.file("pod.json", running(&pinned).to_string());
    let output = offline.run(&["check", "-p", "policy.json", "pod.json"]).exits(1);
    assert!(output.stdout.contains("without --resolve-tags"), "{output}");
    assert_eq!(shelf.mock.calls().len(), before);
}

#[test]
fn a_denial_says_what_was_wanted_and_what_was_found() {
    let (shelf, signer, signed) = signed();
    let podgate = verifying(&shelf, &signer);
    let denial = |tag: &str, bundles: &dyn Fn(&str) -> Vec<String>| {
        let digest = shelf.push(tag);
        shelf.attach(&digest, &bundles(&digest));
        review(&podgate, &[], &shelf.image(&format!(":{tag}"))).denial().to_owned()
    };
    let unsigned = denial("unsigned", &|_| vec![]);
    assert!(unsigned.contains("no signatures found: wanted a signature by key "), "{unsigned}");
    assert!(unsigned.ends_with(&format!("but {} has none", shelf.image(""))), "{unsigned}");
    assert!(denial("foreign", &|it| vec![Signer::new().sign(it)]).contains("by another key"));
    assert!(denial("copied", &|_| vec![signer.sign(&signed)]).ends_with("of another image"));
    assert!(denial("broken", &|_| vec!["{}".into()]).ends_with("a malformed signature"));
    let attested = denial("attested", &|it| vec![signer.attest(it, PROVENANCE, json!({}))]);
    assert!(attested.contains(&format!("has an attestation of type {PROVENANCE} by key")));

    let bundle = signer.sign(&shelf.push("swapped"));
    shelf.attach(&shelf.push("swapped"), &["{}".into()]);
    shelf.put(&format!("blobs/{}", sha256("{}")), bundle);
    assert!(review(&podgate, &[], &shelf.image(":swapped")).denial().ends_with("has been altered"));
}

#[test]
fn every_covering_entry_and_every_attestation_is_needed() {
    let (shelf, builder, digest) = signed();
    let (reviewer, image) = (Signer::new(), shelf.image(":1"));
    let mut built = entry(&shelf, &builder);
    built["keys"] = json!([Signer::new().key(), builder.key()]);
    built["attestations"] = json!([PROVENANCE]);
    let podgate = with_images(json!({"verify": [built, entry(&shelf, &reviewer)]}));
    let mut bundles = vec![builder.sign(&digest), reviewer.attest(&digest, PROVENANCE, json!({}))];
    shelf.attach(&digest, &bundles);
    let denial = review(&podgate, &[], &image).denial().to_owned();
    assert!(
        denial.contains("no matching attestations") && denial.contains("no matching signatures")
    );

    // Large enough to be read only because it is wanted.
    let predicate = json!({"padding": "x".repeat(1 << 20)});
    bundles.extend([builder.attest(&digest, PROVENANCE, predicate), reviewer.sign(&digest)]);
    shelf.attach(&digest, &bundles);
    review(&podgate, &[], &image).admitted();
}

#[test]
fn the_referrers_are_followed_to_their_last_page() {
    let (shelf, signer, digest) = signed();
    let behind = shelf.mock.address.clone();
    let paging = Mock::start(move |call| match call.target.split_once("?page=2") {
        None if call.target.contains("/referrers/") => Reply::new(200)
            .header("Link", &format!("<{}?page=2>; rel=\"next\"", call.target))
            .body(json!({"manifests": []})),
        page => {
            let path = page.map_or(&*call.target, |page| page.0);
            Reply::new(307).header("Location", &format!("http://{behind}{path}"))
        }
    });
    let podgate =
        with_images(json!({"verify": [{"prefix": paging.address, "keys": [signer.key()]}]}));
    review(&podgate, &[], &format!("{}/app@{digest}", paging.address)).admitted();
}

#[test]
fn a_mirror_is_verified_whichever_name_the_pod_uses() {
    let (shelf, signer, _) = signed();
    shelf.push("unsigned");
    let rewrite = json!([{"from": "old.test", "to": "public.test"},
                         {"from": "public.test", "to": shelf.mock.address}]);
    for prefix in ["public.test/team", "old.test/team", "public.test"] {
        let verify = json!([{"prefix": prefix, "keys": [signer.key()]}]);
        let podgate = with_images(json!({"rewrite": rewrite, "verify": verify}));
        assert!(image_of(review(&podgate, &[], "public.test/team/app:1").admitted()).contains('@'));
        for image in ["old.test/team/app:unsigned", &shelf.image(":unsigned")] {
            let answer = review(&podgate, &[], image);
            assert!(
                answer.denial().ends_with(&format!("{} has none", shelf.image(""))),
                "{answer:?}"
            );
        }
    }
}

#[test]
fn nothing_that_a_pod_says_waives_verification() {
    let (shelf, signer, digest) = signed();
    let podgate = verifying(&shelf, &signer);
    let mut local = running(&shelf.image(":1"));
    local["spec"]["containers"][0]["imagePullPolicy"] = json!("Never");
    assert!(review_pod(&podgate, &local).denial().contains("is never pulled"));
    local["spec"]["containers"][0]["image"] = json!(shelf.image(&format!("@{digest}")));
    review_pod(&podgate, &local).admitted();

    let server = podgate.serve(&PIN);
    let unmutated = server.validate(&Review::create(&running(&shelf.image(":1"))));
    assert!(unmutated.denial().contains("not pinned to a digest"));
    let forged = shelf.image(&format!(":1@{}", shelf.push("other")));
    assert!(server.validate(&Review::create(&running(&forged))).denial().contains("no signatures"));

    // Without --resolve-tags, what is covered is denied and nobody is asked.
    let verify =
        ["docker.io", "r.test/team"].map(|it| json!({"prefix": it, "keys": [signer.key()]}));
    let aliases = ["auto", "registry-1.docker.io/a/b:1", "R.test/team/a:1", "r.test:443/team/a:1"];
    let requests = aliases.map(|image| Review::create(&running(image)));
    for answer in with_images(json!({"verify": verify})).review(&["-p", "policy.json"], &requests) {
        assert!(answer.denial().contains("cannot be verified"), "{answer:?}");
    }
}

#[test]
fn a_policy_that_warns_changes_nothing_and_an_exception_asks_nobody() {
    let (shelf, signer, _) = signed();
    shelf.push("unsigned");
    let mut policy = pod_policy(json!({"verify": [entry(&shelf, &signer)]}));
    let exception = json!({"apiVersion": "podgate.dev/v1", "kind": "PolicyException", "metadata": {"name": "e"},
        "spec": {"match": {"namespaces": ["team"]}, "rules": ["images/verify"], "reason": "an emergency"}});
    let waived = verifying(&shelf, &signer).file("policy.json", json_lines([&policy, &exception]));
    review(&waived, &[], &shelf.image(":unsigned")).admitted();
    assert!(shelf.mock.calls().is_empty());

    policy["spec"]["action"] = json!("warn");
    let podgate = waived.file("policy.json", policy.to_string());
    let good = review(&podgate, &[], &shelf.image(":1"));
    assert!(good.allowed && good.patch.is_empty() && good.warnings.is_empty(), "{good:?}");
    let bad = review(&podgate, &[], &shelf.image(":unsigned"));
    assert!(bad.allowed && bad.warnings[0].contains("no signatures found"), "{bad:?}");
}

#[test]
fn many_pods_cause_one_verification_and_a_late_signature_is_seen() {
    let (shelf, signer, _) = signed();
    let server =
        verifying(&shelf, &signer).serve(&[&PIN[..], &["--registry-cache", "600"]].concat());
    let admit = |tag| {
        let mutated = server.mutate(&Review::create(&running(&shelf.image(tag))));
        server.validate(&Review::create(mutated.admitted()))
    };
    thread::scope(|scope| {
        for _ in 0..20 {
            scope.spawn(|| (0..50).for_each(|_| assert!(admit(":1").allowed)));
        }
    });
    assert_eq!(shelf.asked_for("/blobs/"), 1);

    let late = shelf.push("late");
    assert!(admit(":late").denial().contains("no signatures found"));
    shelf.attach(&late, &[signer.sign(&late)]);
    eventually("the signature is seen", || admit(":late").allowed);
}

#[test]
fn a_verified_image_outlasts_an_outage_but_not_the_loss_of_its_signature() {
    let (shelf, signer, digest) = signed();
    let flags = ["-p", "policy.json", "--registry-cache", "0", "--registry-timeout", "1"];
    let server = verifying(&shelf, &signer).serve(&flags);
    let validate = |digest: &str| {
        server.validate(&Review::create(&running(&shelf.image(&format!("@{digest}")))))
    };
    eventually("it is verified in time", || validate(&digest).allowed);

    shelf.set_outage(Some(503));
    let stale = validate(&digest);
    assert!(stale.allowed && stale.warnings[0].contains("its last good answer"), "{stale:?}");
    assert!(!validate(&sha256("new")).allowed);

    shelf.set_outage(None);
    shelf.remove(&format!("referrers/{digest}"));
    eventually("it is denied", || validate(&digest).message.contains("no signatures found"));
    shelf.set_outage(Some(503));
    assert!(!validate(&digest).allowed);
}

#[test]
fn slips_in_an_entry_are_refused_when_it_is_loaded() {
    let key = Signer::new().key();
    let identity = |fields: Value| json!({"identities": [fields]});
    for (mut entry, cause) in [
        (json!({}), "name who may sign"),
        (json!({"keys": ["cosign.pub"]}), "expected the PEM text"),
        (json!({"keys": ["awskms:///alias/a"]}), "KMS"),
        (json!({"keys": [key.replace("PUBLIC", "ENCRYPTED SIGSTORE PRIVATE")]}), "a private key"),
        (json!({"keys": [key.replace("-\nM", "-\nA")]}), "not a valid public key"),
        (json!({"keys": [key], "attestations": ["provenance"]}), "not a predicate type"),
        (identity(json!({"issuer": "https://i.test"})), "either `subject` or `subjectRegex`"),
        (identity(json!({"issuer": "https://i.test", "subject": "a/*"})), "use `subjectRegex`"),
        (
            identity(json!({"issuer": "https://i.test", "subjectRegex": "a)|(b"})),
            "regular expression",
        ),
        (identity(json!({"issuer": "", "subject": "a"})), "cannot be empty"),
    ] {
        entry["prefix"] = json!("r.test");
        let output =
            with_images(json!({"verify": [entry]})).run(&["check", "-p", "policy.json", "-"]);
        assert!(output.code == 2 && output.stderr.contains(cause), "{cause}: {output}");
    }
    let folded = json!({"verify": [{"prefix": "r.test", "keys": [key.replace('\n', " \r\n  ")]}]});
    let podgate = with_images(folded).file("root.json", r#"{"mediaType": "other"}"#);
    review(&podgate, &[], "other.test/app").admitted();
    let output = podgate.run(&["check", "-", "--trusted-root", "root.json"]).exits(2);
    assert!(output.stderr.contains("--trusted-root root.json: its `mediaType`"), "{output}");
}
