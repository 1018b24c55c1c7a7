//! Pinning, against scripted registries: whom podgate asks, what it tells them, what it accepts.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::images::*;
use podgate_testbed::mock::{Mock, Reply};
use podgate_testbed::{Review, json_lines, workload};
use serde_json::json;

pub fn manifest() -> Reply {
    Reply::new(200).header("Docker-Content-Digest", &sha256("image"))
}

fn open_registry() -> Mock {
    Mock::start(|_| manifest())
}

/// A registry that wants the token `ticket`, from `realm`.
fn token_registry(realm: &str) -> Mock {
    let challenge = format!(r#"Bearer realm="http://{realm}/token",service="mock""#);
    Mock::start(move |call| match call.authorization.as_deref() {
        Some("Bearer ticket") => manifest(),
        _ => Reply::new(401).header("WWW-Authenticate", &challenge),
    })
}

fn token_service() -> Mock {
    Mock::start(|call| match call.authorization == Some(basic()) || call.body.contains("=renew&") {
        true => Reply::new(200).body(json!({"access_token": "ticket"})),
        false => Reply::new(401),
    })
}

pub fn app(registry: &Mock) -> String {
    format!("{}/team/app:1", registry.address)
}

#[test]
fn mutate_pins_manifests_and_uses_the_network_only_when_asked() {
    let registry = open_registry();
    let rewrite = json!([{"from": "public.test", "to": registry.address}]);
    let manifests =
        ["Deployment", "CronJob"].map(|kind| workload(kind, &running("public.test/app")));
    let podgate = with_images(json!({"rewrite": rewrite, "pin": true, "requireDigest": true}))
        .file("app.json", json_lines(&manifests));

    for command in ["check", "mutate"] {
        let output = podgate.run(&[command, "-p", "policy.json", "app.json"]).exits(1);
        assert!(output.to_string().contains("--resolve-tags"), "{output}");
    }
    assert!(registry.calls().is_empty());

    let release = podgate.run(&[&["mutate", "-o", "json", "app.json"][..], &PIN].concat()).ok();
    let template = &release.json_lines()[0]["spec"]["template"];
    assert_eq!(image_of(template), format!("{}/app:latest@{}", registry.address, sha256("image")));
    assert_eq!(
        template["metadata"]["annotations"]["original-image.podgate.dev/app"],
        "public.test/app"
    );
    assert_eq!(registry.calls().len(), 1);

    let again =
        podgate.stdin(&release.stdout).run(&["mutate", "-o", "json", "-p", "policy.json", "-"]);
    assert_eq!(again.ok().stdout, release.stdout);
}

#[test]
fn only_registries_that_the_policy_names_are_contacted() {
    let (named, other) = (open_registry(), open_registry());
    let rewriting =
        with_images(json!({"rewrite": [{"from": "a.test", "to": named.address}], "pin": true}));
    assert!(review(&rewriting, &[], &app(&other)).denial().contains("names its registry"));
    assert!(
        review(&pinning(&named.address), &[], &app(&other))
            .denial()
            .contains("not from an allowed")
    );
    assert!(other.calls().is_empty());
}

#[test]
fn an_image_that_is_denied_anyway_is_not_looked_up() {
    let registry = open_registry();
    let team = format!("{}/team", registry.address);
    let podgate = with_images(json!({"allow": [team], "denyTags": ["latest"], "pin": true}));
    assert!(
        review(&podgate, &[], &format!("{team}/app")).denial().ends_with("denied tag \"latest\"")
    );
    assert!(
        review(&podgate, &[], &format!("{team}-b/app:1")).denial().contains("not from an allowed")
    );
    assert!(registry.calls().is_empty());
}

#[test]
fn a_policy_that_warns_reports_only_failed_look_ups() {
    let registry =
        Mock::start(|call| if call.target.ends_with("/1") { manifest() } else { Reply::new(404) });
    let policy = json!({"apiVersion": "podgate.dev/v1", "kind": "PodPolicy", "metadata": {"name": "p"},
        "spec": {"action": "warn", "images": {"allow": [registry.address], "pin": true}}});
    let podgate = pinning(&registry.address).file("policy.json", policy.to_string());
    let found = review(&podgate, &[], &app(&registry));
    assert!(found.allowed && found.patch.is_empty() && found.warnings.is_empty(), "{found:?}");
    let missing = review(&podgate, &[], &(app(&registry) + "0"));
    assert!(missing.allowed && missing.warnings[0].contains("tag not found"), "{missing:?}");
}

#[test]
fn a_token_service_on_another_host_gets_credentials_only_when_named() {
    let service = token_service();
    let registry = token_registry(&service.address.replace("127.0.0.1", "localhost"));
    let podgate =
        pinning(&registry.address).file("config.json", docker_config(&registry.address, PASSWORD));

    assert!(review(&podgate, &[], &app(&registry)).denial().contains("--registry-token-host"));
    assert_eq!(service.calls()[0].authorization, None);

    let trust = format!("--registry-token-host={}=localhost", registry.address);
    review(&podgate, &[&trust], &app(&registry)).admitted();
    assert_eq!(
        service.calls()[1].target,
        "/token?scope=repository%3Ateam%2Fapp%3Apull&service=mock"
    );
    assert!(registry.calls().iter().all(|call| call.authorization != Some(basic())));
}

#[test]
fn each_form_of_login_in_a_docker_config_works() {
    let registry = token_registry(&token_service().address);
    for login in [
        json!({"username": USER, "password": PASSWORD}),
        json!({"auth": "eDo=", "identitytoken": "renew"}),
        json!({"registrytoken": "ticket"}),
    ] {
        let config = json!({"auths": {format!("https://{}/v2/", registry.address): login}, "credsStore": "x"});
        let podgate =
            pinning(&registry.address).file("named.json", format!("\u{feff}{config:#}\r\n"));
        review(&podgate, &["--registry-config", "named.json"], &app(&registry)).admitted();
    }
}

#[test]
fn a_redirect_is_followed_without_the_credentials() {
    let stranger = Mock::start(|call| match call.target.as_str() {
        "/open" => manifest(),
        _ => Reply::new(401).header("WWW-Authenticate", "Basic realm=x"),
    });
    let elsewhere = stranger.address.clone();
    let registry = Mock::start(move |call| {
        let tag = call.target.rsplit('/').next().unwrap();
        match call.authorization == Some(basic()) {
            true => Reply::new(307).header("Location", &format!("http://{elsewhere}/{tag}")),
            false => Reply::new(401).header("WWW-Authenticate", "Basic realm=x"),
        }
    });
    let podgate =
        pinning(&registry.address).file("config.json", docker_config(&registry.address, PASSWORD));
    review(&podgate, &[], &format!("{}/app:open", registry.address)).admitted();
    assert!(review(&podgate, &[], &app(&registry)).denial().contains("401 Unauthorized"));
    let seen: Vec<_> = stranger.calls().into_iter().map(|call| call.authorization).collect();
    assert_eq!(seen, [None, None]);
}

#[test]
fn without_a_digest_header_the_manifest_is_hashed() {
    const MANIFEST: &str = r#"{"schemaVersion": 2, "manifests": []}"#;
    let registry = Mock::start(|_| Reply::new(200).body(MANIFEST));
    let answer = review(&pinning(&registry.address), &[], &app(&registry));
    assert_eq!(image_of(answer.admitted()), format!("{}@{}", app(&registry), sha256(MANIFEST)));
}

#[test]
fn a_misbehaving_registry_denies_with_the_cause() {
    let registry = Mock::start(|call| match call.target.rsplit('/').next().unwrap() {
        "loop" => Reply::new(302).header("Location", "loop"),
        "huge" => Reply::new(200).body(" ".repeat(5 << 20)),
        "page" => Reply::new(200).body("<html>"),
        "odd" => Reply::new(200).header("Docker-Content-Digest", "sha256:1 evil.test/a"),
        "chatty" => Reply::new(401).header("WWW-Authenticate", r#"Bearer realm="/huge""#),
        token if token.starts_with("huge?") => Reply::new(200).body(" ".repeat(1 << 20)),
        _ => Reply::new(501),
    });
    for (tag, cause) in [
        ("loop", "more than 3 redirects"),
        ("huge", "larger than 4096 KiB"),
        ("chatty", "larger than 64 KiB"),
        ("page", "not an image manifest"),
        ("odd", "is not a digest"),
        ("broken", "501 Not Implemented"),
    ] {
        let answer =
            review(&pinning(&registry.address), &[], &format!("{}/app:{tag}", registry.address));
        assert!(answer.denial().ends_with(cause), "{tag}: {}", answer.message);
    }
}

#[test]
fn retry_after_is_honoured_and_other_failures_are_not_kept() {
    let calls = AtomicUsize::new(0);
    let registry = Mock::start(move |call| match call.target.ends_with("/busy") {
        true => Reply::new(429).header("Retry-After", "60"),
        false if calls.fetch_add(1, Ordering::Relaxed) == 0 => Reply::new(501),
        false => manifest(),
    });
    let requests = ["busy", "busy", "1", "1", "1"]
        .map(|tag| Review::create(&running(&format!("{}/app:{tag}", registry.address))));
    let answers = pinning(&registry.address).review(&PIN, &requests);
    assert_eq!(
        answers.iter().map(|a| a.allowed).collect::<Vec<_>>(),
        [false, false, false, true, true]
    );
    assert!(answers[1].denial().contains("429 Too Many Requests"));
    assert_eq!(registry.calls().len(), 3);
}

#[test]
fn a_moved_tag_is_seen_once_its_digest_expires() {
    let calls = AtomicUsize::new(0);
    let registry = Mock::start(move |_| {
        let version = calls.fetch_add(1, Ordering::Relaxed).to_string();
        Reply::new(200).header("Docker-Content-Digest", &sha256(&version))
    });
    let server = pinning(&registry.address).serve(&[&PIN[..], &["--registry-cache", "1"]].concat());
    let pinned = || {
        image_of(server.mutate(&Review::create(&running(&app(&registry)))).admitted()).to_owned()
    };
    assert!(pinned().ends_with(&sha256("0")));
    podgate_testbed::eventually("the new digest is used", || pinned().ends_with(&sha256("1")));
}

#[test]
fn a_silent_registry_is_given_up_on_before_the_api_server_gives_up() {
    let registry = Mock::start(|_| {
        loop {
            std::thread::park();
        }
    });
    let server = pinning(&registry.address).serve(&PIN);
    let answer = server.post("/mutate?timeout=2s", &Review::create(&running(&app(&registry))));
    assert!(answer.denial().ends_with("timed out waiting for the registry"), "{}", answer.message);
}

#[test]
fn one_pod_cannot_cause_look_ups_without_limit() {
    let registry = open_registry();
    let container =
        |index| json!({"name": format!("c{index}"), "image": format!("{}{index}", app(&registry))});
    let mut pod = running("");
    pod["spec"]["containers"] = (0..500).map(container).collect();
    let answer = pinning(&registry.address).review(&PIN, &[Review::create(&pod)]).remove(0);
    assert!(answer.denial().contains("at most 128 different tags"));
    assert_eq!(registry.calls().len(), 128);
}

#[test]
fn a_broken_file_is_named_without_its_secrets() {
    let podgate = pinning("r.test").file("broken", r#"{"auths": {"r.test": "hunter2"}}"#);
    for (flag, cause) in
        [("--registry-config", "not valid at line 1"), ("--registry-ca", "no PEM certificate")]
    {
        let output = podgate.run(&[&["check", "-", flag, "broken"][..], &PIN].concat()).exits(2);
        assert!(output.stderr.contains(cause) && !output.stderr.contains("hunter2"), "{output}");
    }
}
