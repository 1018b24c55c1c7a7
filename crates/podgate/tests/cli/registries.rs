//! Registries as they really are: failing, slow, self-signed, and with many kinds of login.

use std::fs::{Permissions, set_permissions};
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, RwLock};
use std::thread;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use podgate_testbed::mock::{Mock, Reply};
use podgate_testbed::{Identity, Review, eventually, json_lines};
use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair};
use serde_json::{Value, json};

use crate::images::{app, manifest};
use crate::support::images::*;
use crate::support::signatures::{Shelf, pod_policy};

fn private_registry() -> Mock {
    Mock::start(|call| match call.authorization == Some(basic()) {
        true => manifest(),
        false => Reply::new(401).header("WWW-Authenticate", "Basic realm=x"),
    })
}

fn in_namespace(namespace: &str, image: &str) -> Value {
    let mut pod = running(image);
    pod["metadata"]["namespace"] = json!(namespace);
    pod
}

#[test]
fn a_passing_failure_is_retried() {
    let calls = AtomicUsize::new(0);
    let registry = Mock::start(move |_| match calls.fetch_add(1, Ordering::Relaxed) {
        0 => Reply::new(503),
        1 => Reply::new(429).header("Retry-After", "0"),
        _ => manifest(),
    });
    let answer = review(&pinning(&registry.address), &[], &app(&registry));
    assert!(answer.allowed && answer.warnings.is_empty(), "{answer:?}");
    assert_eq!(registry.calls().len(), 3);
}

#[test]
fn an_outage_is_bridged_for_known_tags_and_counts_as_an_error_for_others() {
    let shelf = Shelf::start();
    let digest = shelf.push("1");
    let flags = ["-p", "policy.json", "--registry-cache", "0", "--registry-timeout", "1"];
    let podgate = pinning(&shelf.mock.address);
    let server = podgate.serve(&flags);
    let strict = podgate.serve(&[&flags[..], &["--registry-grace", "0"]].concat());
    let request = |tag| Review::create(&running(&shelf.image(tag)));
    eventually("both know the tag", || {
        [&server, &strict].iter().all(|it| it.mutate(&request(":1")).allowed)
    });

    shelf.set_outage(Some(503));
    for _ in 0..2 {
        let stale = server.mutate(&request(":1"));
        assert!(image_of(stale.admitted()).ends_with(&digest));
        assert!(stale.warnings[0].contains("is used up to 3600s"), "{stale:?}");
    }
    eventually("it is logged", || server.process.log().contains("images/stale"));
    assert!(!strict.mutate(&request(":1")).allowed);
    let unknown = server.mutate(&request(":2"));
    assert!(unknown.response["status"]["message"].to_string().contains("request/look-up-failed"));

    for loss in [404, 401] {
        shelf.set_outage(None);
        eventually("the answer is fresh", || {
            let answer = server.mutate(&request(":1"));
            answer.allowed && answer.warnings.is_empty()
        });
        shelf.set_outage(Some(loss));
        eventually("the loss is seen", || !server.mutate(&request(":1")).allowed);
        shelf.set_outage(Some(503));
        assert!(!server.mutate(&request(":1")).allowed, "after {loss}");
    }
}

#[test]
fn a_stuck_repository_does_not_starve_another_namespace() {
    let gate = Arc::new(RwLock::new(()));
    let (closed, waited_at) = (gate.write().unwrap(), Arc::clone(&gate));
    let registry = Mock::start(move |call| {
        drop(call.target.contains("/slow/").then(|| waited_at.read()));
        manifest()
    });
    let server = pinning(&registry.address).serve(&PIN);
    let mut busy = in_namespace("busy", "");
    let container =
        |n| json!({"name": format!("c{n}"), "image": format!("{}/slow:{n}", registry.address)});
    busy["spec"]["containers"] = (0..100).map(container).collect();
    thread::scope(|scope| {
        let stuck = scope.spawn(|| server.post("/mutate?timeout=30s", &Review::create(&busy)));
        eventually("its look-ups are under way", || registry.calls().len() >= 32);
        let other = server.mutate(&Review::create(&in_namespace("other", &app(&registry))));
        drop(closed);
        other.admitted();
        stuck.join().unwrap().admitted();
    });
}

#[test]
fn waiting_for_a_slot_does_not_use_up_a_look_ups_time() {
    let registry = Mock::start(|_| {
        thread::sleep(Duration::from_millis(300));
        manifest()
    });
    let server =
        pinning(&registry.address).serve(&["-p", "policy.json", "--registry-timeout", "3"]);
    thread::scope(|scope| {
        for first in [0, 100, 200, 300] {
            let container =
                |n| json!({"name": format!("c{n}"), "image": format!("{}{n}", app(&registry))});
            let (server, mut pod) = (&server, running(""));
            pod["spec"]["containers"] = (first..first + 100).map(container).collect();
            scope.spawn(move || {
                drop(server.post("/mutate?timeout=30s", &Review::create(&pod)).admitted().clone())
            });
        }
    });
    assert_eq!(registry.calls().len(), 400);
}

#[test]
fn a_pods_pull_secrets_serve_only_its_own_namespace() {
    let registry = private_registry();
    let secret = |name: &str, password| {
        let config = docker_config(&registry.address.replace("127.0.0.1", "*.0.0.1"), password);
        json!({"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/dockerconfigjson",
               "metadata": {"name": name, "namespace": "team"},
               "data": {".dockerconfigjson": BASE64_STANDARD.encode(config)}})
    };
    let account = json!({"apiVersion": "v1", "kind": "ServiceAccount", "imagePullSecrets": [{"name": "good"}],
                         "metadata": {"name": "puller", "namespace": "team"}});
    let policy = pod_policy(json!({"allow": [registry.address], "pin": true}));
    let documents = [policy, secret("old", "expired"), secret("good", PASSWORD), account];
    let request = |namespace, field: &str, value: Value| {
        let mut pod = in_namespace(namespace, &app(&registry));
        pod["spec"][field] = value;
        Review::create(&pod)
    };
    let secrets = json!([{"name": "absent"}, {"name": "old"}, {"name": "good"}]);
    let requests = [
        request("team", "imagePullSecrets", secrets.clone()),
        request("team", "serviceAccountName", json!("puller")),
        request("other", "imagePullSecrets", secrets),
        request("other", "serviceAccountName", json!("puller")),
        request("team", "serviceAccountName", json!("default")),
    ];
    let podgate = pinning(&registry.address).file("policy.json", json_lines(&documents));
    let answers = podgate.review(&PIN, &requests);
    assert_eq!(
        answers.iter().map(|it| it.allowed).collect::<Vec<_>>(),
        [true, true, false, false, false]
    );
    assert!(answers[2].denial().contains("pull secret \"good\" was not used"), "{:?}", answers[2]);
}

#[test]
fn commands_run_credential_helpers_and_the_webhook_does_not() {
    let registry = private_registry();
    let script = format!(
        "#!/bin/sh\nread -r server\necho \"$1 $server\" >>runs\n\
         echo '{{\"Username\": \"{USER}\", \"Secret\": \"{PASSWORD}\"}}'\n"
    );
    let podgate = pinning(&registry.address).file("bin/docker-credential-cloud", script);
    set_permissions(podgate.path("bin/docker-credential-cloud"), Permissions::from_mode(0o755))
        .unwrap();
    let podgate = podgate.env("PATH", podgate.path("bin"));
    let requests = ["a", "b"].map(|tag| Review::create(&running(&(app(&registry) + tag))));
    for config in [
        json!({"credHelpers": {&registry.address: "cloud"}, "credsStore": "absent", "auths": null}),
        json!({"credsStore": "cloud", "auths": {&registry.address: {"auth": null}}}),
    ] {
        let podgate = podgate.file("config.json", config.to_string()).file("runs", "");
        assert!(podgate.review(&PIN, &requests).iter().all(|answer| answer.allowed));
        let served = podgate.serve(&PIN).mutate(&requests[0]);
        assert!(served.denial().ends_with("does not run credential helpers"), "{served:?}");
        assert_eq!(podgate.read("runs"), format!("get {}\n", registry.address));
    }
    let podgate = podgate.file("config.json", r#"{"credsStore": "absent"}"#);
    assert!(
        review(&podgate, &[], &app(&registry))
            .denial()
            .contains("cannot run docker-credential-absent")
    );
}

#[test]
fn a_self_signed_certificate_is_trusted_if_given_and_otherwise_valid() {
    let self_signed = |host: &str, last_year| {
        let (mut params, key) =
            (CertificateParams::new([host.into()]).unwrap(), KeyPair::generate().unwrap());
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.not_after = rcgen::date_time_ymd(last_year, 1, 1);
        let pem = params.self_signed(&key).unwrap().pem();
        Identity { ca: pem.clone(), certificate: pem, key: key.serialize_pem() }
    };
    let pin = |served: &Identity, given: &Identity| {
        let registry = Mock::start_tls(served, |_| manifest());
        let podgate = pinning(&registry.address).file("ca.crt", &given.ca);
        review(&podgate, &["--registry-ca", "ca.crt"], &app(&registry))
    };
    let [good, twin, expired, misnamed] =
        [("127.0.0.1", 3000), ("127.0.0.1", 3000), ("127.0.0.1", 2020), ("r.test", 3000)]
            .map(|(host, last_year)| self_signed(host, last_year));
    pin(&good, &good).admitted();
    assert!(pin(&twin, &good).denial().contains("UnknownIssuer"));
    assert!(pin(&expired, &expired).denial().contains("expired"));
    assert!(pin(&misnamed, &misnamed).denial().contains("not valid for name"));
}
