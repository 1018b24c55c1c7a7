//! The Pod Security Standards, through namespace labels.

use podgate_testbed::{Answer, Pods, Reply, Review, json_lines, path_of, podgate, seed, workload};
use serde_json::{Value, json};

use super::namespaces::Namespaces;
use super::oracle::{
    Tally, api, assert_mixed, audit_annotations, check, denial, messages, refusal,
};

const KINDS: [&str; 8] = [
    "CronJob",
    "DaemonSet",
    "Deployment",
    "Job",
    "PodTemplate",
    "ReplicaSet",
    "ReplicationController",
    "StatefulSet",
];

fn pods(namespaces: &mut Namespaces, seed: u64, count: usize) -> Vec<Value> {
    let place = |(index, mut pod): (usize, Value)| {
        // A default server has no image volumes yet, so the generator makes none.
        if index % 20 == 0 && pod["spec"]["volumes"].is_null() {
            pod["spec"]["volumes"] = json!([{"name": "model", "image": {"reference": "model:1"}}]);
        }
        namespaces.place(&mut pod);
        pod
    };
    Pods::new(seed).take(count).enumerate().map(place).collect()
}

/// The server's own warnings, of deprecated fields and the like, are not podgate's to predict.
fn warnings(reply: &Reply) -> Vec<&String> {
    reply.warnings.iter().filter(|warning| warning.contains("PodSecurity")).collect()
}

fn compare(tally: &mut Tally, reply: &Reply, answer: &Answer, input: &Value) {
    let ours = (denial(answer), answer.warnings.iter().collect());
    tally.compare((refusal(reply), warnings(reply)), ours, input);
}

/// `check` has a finding for each field, so it must say the same once those are joined.
fn compare_checked(tally: &mut Tally, reply: &Reply, result: &Value, input: &Value) {
    let details = |sentence: Option<&str>| {
        sentence.map_or("", |sentence| sentence.split_once("\": ").unwrap().1).to_owned()
    };
    let warning = warnings(reply).first().map(|warning| warning.as_str());
    let joined = |action| messages(result, action).join(", ");
    tally.compare(
        (reply.is_ok(), details(refusal(reply)), details(warning)),
        (result["allowed"] == true, joined("deny"), joined("warn")),
        input,
    );
}

#[test]
#[ignore = "needs a control plane: run scripts/test-live"]
fn new_pods_get_the_servers_verdicts_messages_warnings_and_audit_notes() {
    let (mut namespaces, server) = (Namespaces::create("pods"), api().dry_run());
    let pods = pods(&mut namespaces, seed(), 2_500);
    let defaulted: Vec<_> = pods.iter().map(|pod| server.create(pod).ok()).collect();
    // Renamed, so that the audit log tells the two attempts apart.
    let rename = |mut pod: Value| {
        pod["metadata"]["name"] =
            json!(format!("{}-again", pod["metadata"]["name"].as_str().unwrap()));
        pod
    };
    let pods: Vec<_> = pods.into_iter().map(rename).collect();

    let podgate = namespaces.enforce();
    let replies: Vec<_> = pods.iter().map(|pod| server.create(pod)).collect();
    assert_mixed("admitted", replies.iter().map(Reply::is_ok));
    assert_mixed("warned of", replies.iter().map(|reply| !warnings(reply).is_empty()));
    let audited = audit_annotations(&pods);

    let answers = podgate.review(&[], &defaulted.iter().map(Review::create).collect::<Vec<_>>());
    let results = check(&podgate, &[], &pods);
    let templates: Vec<_> = pods.iter().map(|pod| workload("Deployment", pod)).collect();
    let template_results = check(&podgate, &[], &templates);

    let mut tally = Tally::default();
    for (index, (pod, reply)) in pods.iter().zip(&replies).enumerate() {
        compare(&mut tally, reply, &answers[index], pod);
        tally.compare(
            &audited[index]["pod-security.kubernetes.io/audit-violations"],
            &answers[index].response["auditAnnotations"]["audit-violations"],
            pod,
        );
        compare_checked(&mut tally, reply, &results[index], pod);
        compare_checked(&mut tally, reply, &template_results[index], &templates[index]);
    }
    tally.assert_agreement();
}

#[test]
#[ignore = "needs a control plane: run scripts/test-live"]
fn updates_and_subresources_are_judged_when_the_server_judges_them() {
    let mut namespaces = Namespaces::create("updates");
    let mut generator = Pods::new(seed());
    let stored: Vec<_> =
        pods(&mut namespaces, seed() + 1, 200).iter().map(|pod| api().create(pod).ok()).collect();

    let mut updates = Vec::new();
    for old in &stored {
        let debugger = generator.ephemeral_container(old, "debug");
        let changes = [
            ("", "/metadata", "labels", json!({"tier": "web"})),
            ("", "/metadata", "finalizers", json!(["example.com/cleanup"])),
            ("", "/spec", "activeDeadlineSeconds", json!(60)),
            ("", "/spec/containers/0", "image", json!("registry.example/next:2")),
            ("", "/spec/initContainers/0", "image", json!("registry.example/next:2")),
            ("status", "/status", "phase", json!("Running")),
            ("resize", "/spec/containers/0/resources/limits", "memory", json!("128Mi")),
            ("ephemeralcontainers", "/spec", "ephemeralContainers", json!([debugger])),
            ("ephemeralcontainers", "/spec", "ephemeralContainers", json!([])),
        ];
        for (subresource, parent, key, value) in changes {
            let mut new = old.clone();
            let Some(parent) = new.pointer_mut(parent) else { continue };
            parent[key] = value;
            let path = format!("{}/{subresource}", path_of(old)).trim_end_matches('/').to_owned();
            // With no labels yet, this shows the update as admission sees it, if it is valid.
            let unlabelled = api().dry_run().put(&path, &new);
            if unlabelled.is_ok() {
                updates.push((
                    path,
                    new,
                    Review::update(old, &unlabelled.body).subresource(subresource),
                ));
            }
        }
    }
    assert!(updates.len() > 1_300, "only {} updates are valid", updates.len());

    let podgate = namespaces.enforce();
    let reviews: Vec<_> = updates.iter().map(|(.., review)| review.clone()).collect();
    let answers = podgate.review(&[], &reviews);
    assert_mixed("admitted", answers.iter().map(|answer| answer.allowed));
    let mut tally = Tally::default();
    for ((path, new, review), answer) in updates.iter().zip(&answers) {
        compare(&mut tally, &api().dry_run().put(path, new), answer, &review.request);
    }
    tally.assert_agreement();
}

#[test]
#[ignore = "needs a control plane: run scripts/test-live"]
fn workloads_get_the_servers_warnings() {
    let mut namespaces = Namespaces::create("workloads");
    let pods = pods(&mut namespaces, seed() + 2, 400);
    let podgate = namespaces.enforce();

    let (mut replies, mut reviews) = (Vec::new(), Vec::new());
    let mut record = |reply: Reply, review: &dyn Fn(&Value) -> Review| {
        let object = reply.clone().ok();
        reviews.push(review(&object));
        replies.push(reply);
        object
    };
    for (pod, kind) in pods.iter().zip(KINDS.iter().cycle()) {
        let old = record(api().create(&workload(kind, pod)), &Review::create);
        let (server, path) = (api().dry_run(), path_of(&old));
        let relabel = json!({"metadata": {"labels": {"tier": "web"}}});
        record(server.patch(&path, &relabel), &|new| Review::update(&old, new));
        if *kind != "PodTemplate" {
            let status = server.put(&format!("{path}/status"), &old);
            record(status, &|new| Review::update(&old, new).subresource("status"));
        }
    }
    assert_mixed("warned of", replies.iter().map(|reply| !warnings(reply).is_empty()));

    let mut tally = Tally::default();
    for ((reply, review), answer) in replies.iter().zip(&reviews).zip(podgate.review(&[], &reviews))
    {
        compare(&mut tally, reply, &answer, &review.request);
    }
    tally.assert_agreement();
}

#[test]
#[ignore = "needs a control plane: run scripts/test-live"]
fn fixed_pods_stay_valid_and_get_the_servers_verdict() {
    const POLICY: &str = "\
apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: fix}
spec: {podSecurity: {level: restricted, version: v1.34, fix: true}}
";
    let labels = [
        ("pod-security.kubernetes.io/enforce", "restricted"),
        ("pod-security.kubernetes.io/enforce-version", "v1.34"),
    ];
    api().namespace("fixed", &labels);
    let mut pods: Vec<_> = Pods::new(seed() + 3).take(600).collect();
    pods.iter_mut().for_each(|pod| pod["metadata"]["namespace"] = json!("fixed"));
    let podgate = podgate!()
        .file("fix.yaml", POLICY)
        .arg("-p")
        .arg("fix.yaml")
        .arg("--kubernetes-version=1.34");
    let fixed = podgate.stdin(json_lines(&pods)).run(&["mutate", "-o", "json", "-"]).json_lines();
    assert_eq!(fixed.len(), pods.len());

    let replies: Vec<_> = fixed.iter().map(|pod| api().dry_run().create(pod)).collect();
    assert_mixed("admitted", replies.iter().map(Reply::is_ok));
    let mut tally = Tally::default();
    for ((pod, reply), mut result) in pods.iter().zip(&replies).zip(check(&podgate, &[], &pods)) {
        assert_ne!(reply.code, 422, "{reply}\nafter fixing {pod}");
        // This warning is about the fix itself, which the server never sees being made.
        result["findings"]
            .as_array_mut()
            .unwrap()
            .retain(|it| it["rule"] != "pod-security/root-image");
        compare_checked(&mut tally, reply, &result, pod);
    }
    tally.assert_agreement();
}
