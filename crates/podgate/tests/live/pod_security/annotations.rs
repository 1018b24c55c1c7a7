//! The mirror pod, AppArmor and seccomp annotations, beside the API server's validation.

use std::collections::BTreeSet;

use fastrand::Rng;
use podgate_testbed::{Answer, Program, Reply, Review, path_of, pod, podgate, seed, workload};
use serde_json::{Value, json};

use super::oracle::{Tally, api, assert_mixed, check, messages};

const MIRROR: &str = "kubernetes.io/config.mirror";
const KEYS: &[&str] = &[
    MIRROR,
    "container.apparmor.security.beta.kubernetes.io/app",
    "container.apparmor.security.beta.kubernetes.io/app",
    "container.apparmor.security.beta.kubernetes.io/setup",
    "container.apparmor.security.beta.kubernetes.io/absent",
    "seccomp.security.alpha.kubernetes.io/pod",
    "container.seccomp.security.alpha.kubernetes.io/app",
    "container.seccomp.security.alpha.kubernetes.io/absent",
    "example.com/note",
];
const USUAL_VALUES: &[&str] = &["runtime/default", "unconfined", "localhost/web", "localhost/db"];
const ODD_VALUES: &[&str] = &[
    "",
    "docker/default",
    "Unconfined",
    "runtime/default ",
    "localhost",
    "localhost/",
    "localhost/ web",
    "localhost//etc/web",
    "localhost/../web",
    "localhost//a/../b",
    "localhost/a..b",
    "pr\u{f6}fil \"x\"\n\u{7}",
    "no\u{a0}break\u{200b}\u{feff}",
];

fn annotate(object: &mut Value, rng: &mut Rng) {
    let values = if rng.u8(..3) == 0 { ODD_VALUES } else { USUAL_VALUES };
    object["metadata"]["annotations"][*rng.choice(KEYS).unwrap()] = json!(rng.choice(values));
}

fn random_pod(rng: &mut Rng, namespace: &str, index: usize) -> Value {
    let mut pod = pod(namespace, &format!("pod-{index}"));
    pod["spec"]["initContainers"] = json!([{"name": "setup", "image": "busybox"}]);
    for _ in 0..rng.u8(..4) {
        annotate(&mut pod, rng);
    }
    if rng.u8(..3) > 0 {
        pod["spec"]["nodeName"] = json!("node-a");
    }
    if rng.u8(..10) == 0 {
        pod["spec"]["os"] = json!({"name": "windows"});
        return pod;
    }
    for holder in ["/spec", "/spec/containers/0", "/spec/initContainers/0"] {
        for field in ["appArmorProfile", "seccompProfile"] {
            let profile = match rng.u8(..12) {
                0 => json!({"type": "RuntimeDefault"}),
                1 => json!({"type": "Unconfined"}),
                2 | 3 => json!({"type": "Localhost", "localhostProfile": "web"}),
                _ => continue,
            };
            pod.pointer_mut(holder).unwrap()["securityContext"][field] = profile;
        }
    }
    pod
}

/// With an empty policy in place of the default one, podgate has just the rules that are always on.
fn podgate(namespace: &str) -> Program {
    const EMPTY: &str =
        "{apiVersion: podgate.dev/v1, kind: PodPolicy, metadata: {name: empty}, spec: {}}";
    api().namespace(namespace, &[]);
    podgate!()
        .file("empty.yaml", EMPTY)
        .arg("-p")
        .arg("empty.yaml")
        .arg("--kubernetes-version=1.34")
}

/// The server reports some errors in map order, so only the set of them is comparable.
fn errors(reply: &Reply) -> BTreeSet<String> {
    assert!(reply.is_ok() || reply.code == 422, "{reply}");
    let causes = reply.body["details"]["causes"].as_array().into_iter().flatten();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    causes.map(|cause| format!("{}: {}", text(&cause["field"]), text(&cause["message"]))).collect()
}

fn our_errors(answer: &Answer) -> BTreeSet<String> {
    assert!(answer.allowed || answer.response["status"]["code"] == 422, "{}", answer.response);
    answer.message.split_terminator("; ").map(String::from).collect()
}

fn compare_reviews(podgate: &Program, cases: &[(Reply, Review)], tally: &mut Tally) {
    assert_mixed("admitted", cases.iter().map(|(reply, _)| reply.is_ok()));
    let reviews: Vec<_> = cases.iter().map(|(_, review)| review.clone()).collect();
    for ((reply, review), answer) in cases.iter().zip(podgate.review(&[], &reviews)) {
        tally.compare(errors(reply), our_errors(&answer), &review.request);
    }
}

#[test]
#[ignore = "needs a control plane: run scripts/test-live"]
fn new_pods_and_templates_get_the_servers_errors() {
    let (podgate, mut rng) = (podgate("annotated"), Rng::with_seed(seed()));
    let generate = |index| {
        let pod = random_pod(&mut rng, "annotated", index);
        match index % 8 {
            0 => workload("Deployment", &pod),
            1 => workload("CronJob", &pod),
            _ => pod,
        }
    };
    let objects: Vec<_> = (0..1_500).map(generate).collect();
    let create = |object| (api().dry_run().create(object), Review::create(object));
    let cases: Vec<_> = objects.iter().map(create).collect();

    let mut tally = Tally::default();
    compare_reviews(&podgate, &cases, &mut tally);
    for (((reply, _), object), result) in
        cases.iter().zip(&objects).zip(check(&podgate, &[], &objects))
    {
        let ours = messages(&result, "deny").into_iter().map(String::from).collect();
        tally.compare(errors(reply), ours, object);
    }
    tally.assert_agreement();
}

#[test]
#[ignore = "needs a control plane: run scripts/test-live"]
fn updates_and_status_updates_get_the_servers_errors() {
    let (podgate, mut rng) = (podgate("reannotated"), Rng::with_seed(seed()));
    let mut cases = Vec::new();
    for index in 0..400 {
        let created = api().create(&random_pod(&mut rng, "reannotated", index));
        let old = if created.is_ok() { created.body } else { continue };
        let mut subresources = vec!["", "", "status", "status"];
        if old["metadata"]["annotations"][MIRROR].is_null() {
            subresources.push("ephemeralcontainers");
        }
        for subresource in subresources {
            let mut new = old.clone();
            for _ in 0..rng.u8(..3) {
                annotate(&mut new, &mut rng);
            }
            if let Some(annotations) = new["metadata"]["annotations"].as_object_mut() {
                annotations.retain(|_, _| rng.u8(..5) > 0);
            }
            let path = format!("{}/{subresource}", path_of(&old));
            let reply = api().dry_run().put(path.trim_end_matches('/'), &new);
            cases.push((reply, Review::update(&old, &new).subresource(subresource)));
        }
    }
    let mut tally = Tally::default();
    compare_reviews(&podgate, &cases, &mut tally);
    tally.assert_agreement();
}

/// The server drops such a change in silence, where podgate gives its validator's error.
#[test]
#[ignore = "needs a control plane: run scripts/test-live"]
fn a_status_update_cannot_move_a_pod() {
    let podgate = podgate("moved");
    let mut bound = pod("moved", "web");
    bound["spec"]["nodeName"] = json!("node-a");
    let old = api().create(&bound).ok();
    let mut new = old.clone();
    new["spec"]["nodeName"] = json!("node-b");

    let stored = api().put(&format!("{}/status", path_of(&old)), &new).ok();
    assert_eq!(stored["spec"]["nodeName"], "node-a");
    let answers = podgate.review(&[], &[Review::update(&old, &new).subresource("status")]);
    assert_eq!(answers[0].denial(), "status.nodeName: Forbidden: may not be changed directly");
}
