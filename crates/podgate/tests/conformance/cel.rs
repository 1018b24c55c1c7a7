//! Kubescape's public policies: on their own test cases, and beside kube-apiserver on generated objects.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use podgate_document::{Arena, Source};
use podgate_testbed::{
    ControlPlane, Pods, conformance, eventually, files_under, json_lines, podgate, workload,
};
use serde_json::{Value, json};

const DEFINITION: &str = "configuration/policy-configuration-definition.yaml";

fn read(path: &str) -> Value {
    let source =
        Source::new(fs::read_to_string(conformance(&format!("vap/kubescape/{path}"))).unwrap());
    json!(source.documents(&Arena::new()).unwrap()[0].value)
}

fn cases() -> Vec<Value> {
    let lines = fs::read_to_string(conformance("vap/kubescape/cases.jsonl")).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The files of a case's parameters, policy and binding.
fn files(case: &Value) -> Vec<String> {
    let names = [case["params"].as_str(), Some("policy.yaml"), case["binding"].as_str()];
    names
        .into_iter()
        .flatten()
        .map(|name| format!("controls/{}/{name}", case["control"].as_str().unwrap()))
        .collect()
}

fn check(policies: &[Value], objects: &[Value]) -> Vec<Value> {
    let podgate = podgate!()
        .file("policies.json", json_lines(policies))
        .file("objects.json", json_lines(objects));
    let output = podgate.run(&["check", "-p", "policies.json", "-o", "json", "objects.json"]);
    let results = output.json()["results"].as_array().unwrap().clone();
    assert_eq!(results.len(), objects.len(), "{output}");
    results
}

#[test]
#[ignore = "needs the conformance data"]
fn every_case_gets_its_verdict() {
    let cases = cases();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    cases.iter().for_each(|case| groups.entry(files(case)).or_default().push(case));
    let mut wrong = Vec::new();
    for (files, cases) in groups {
        let policies: Vec<_> = files.iter().map(|file| read(file)).collect();
        let objects: Vec<_> = cases.iter().map(|case| case["object"].clone()).collect();
        for (case, result) in cases.iter().zip(check(&policies, &objects)) {
            let findings = result["findings"].as_array().unwrap();
            let is_denied = findings
                .iter()
                .any(|finding| finding["policy"] == case["policy"] && finding["action"] == "deny");
            if is_denied != (case["expected"] == "fail") || result["allowed"] == is_denied {
                wrong.push(format!("{} {}: {result}", case["control"], case["name"]));
            }
        }
    }
    assert!(wrong.is_empty(), "{} are wrong:\n{}", wrong.len(), wrong.join("\n"));
    assert_eq!(cases.len(), 445);
}

#[test]
#[ignore = "needs the conformance data"]
fn the_other_public_policies_load_unless_they_are_broken() {
    let broken = [
        (
            "validating-admission-policy-match-conditions.yaml",
            "undeclared reference to 'startWith'",
        ),
        ("validating-admission-policy-audit-annotation.yaml", "unknown field `key`"),
    ];
    let folders = ["vap/kubernetes-website", "vap/kubescape/runtime-policies"];
    for path in folders.iter().flat_map(|folder| files_under(&conformance(folder))) {
        let output = podgate!().stdin("").arg(&path).run(&["review", "-p"]);
        match broken.iter().find(|(name, _)| path.ends_with(name)) {
            Some((_, why)) => assert!(output.code == 2 && output.stderr.contains(why), "{output}"),
            None => assert_eq!(output.code, 0, "{output}"),
        }
    }
}

/// Every control at once, each only warning, so that one answer shows all that they say.
fn all_controls() -> Vec<Vec<Value>> {
    let by_control: BTreeMap<_, _> =
        cases().iter().rev().map(|case| (case["control"].to_string(), files(case))).collect();
    let control = |files: Vec<String>| {
        let mut objects: Vec<_> = files.iter().map(|file| read(file)).collect();
        let binding = objects.last_mut().unwrap();
        binding["spec"]["validationActions"] = json!(["Warn"]);
        objects
    };
    by_control.into_values().map(control).collect()
}

#[test]
#[ignore = "needs the conformance data and kube-apiserver"]
fn the_api_server_says_the_same_of_generated_pods_and_workloads() {
    // The API server cuts a response's warnings at 4,096 characters, so a request meets a few controls.
    const CONTROLS_AT_ONCE: usize = 4;
    const KINDS: [&str; 9] = [
        "Pod",
        "Pod",
        "Pod",
        "Deployment",
        "ReplicaSet",
        "StatefulSet",
        "DaemonSet",
        "Job",
        "CronJob",
    ];
    let controls = all_controls();
    let mut policies = vec![read(DEFINITION)];
    for (n, mut control) in controls.iter().cloned().enumerate() {
        let selector = json!({"matchLabels": {"controls": (n / CONTROLS_AT_ONCE).to_string()}});
        control.last_mut().unwrap()["spec"]["matchResources"]["objectSelector"] = selector;
        policies.extend(control);
    }
    let (groups, mut pods) = (controls.len().div_ceil(CONTROLS_AT_ONCE), Pods::new(6));
    let generate = |n: usize| {
        let (pod, kind) = (pods.pod(), KINDS[n % KINDS.len()]);
        let mut object = if kind == "Pod" { pod } else { workload(kind, &pod) };
        object["metadata"]["labels"]["controls"] = json!((n % groups).to_string());
        object
    };
    let objects: Vec<_> = (0..900).map(generate).collect();
    let results = check(&policies, &objects);

    let cluster = ControlPlane::start();
    for object in &policies {
        let path = "/apis/kubescape.io/v1/controlconfigurations";
        let create = || {
            if object["kind"] == "ControlConfiguration" {
                cluster.api.post(path, object)
            } else {
                cluster.api.create(object)
            }
        };
        eventually("the object's kind is served", || create().is_ok());
    }
    let difference = |(object, result): (&Value, &Value)| {
        let reply = cluster.api.dry_run().create(object);
        let theirs: BTreeSet<_> = (reply.warnings.iter())
            .filter_map(|warning| {
                warning.strip_prefix("Validation failed for ValidatingAdmissionPolicy '")
            })
            .map(|rest| (rest.split('\'').next().unwrap(), rest.split_once("': ").unwrap().1))
            .collect();
        let findings = result["findings"].as_array().unwrap().iter();
        // The API server drops a warning with a line break, as an error that quotes its expression has.
        let ours: BTreeSet<_> = (findings.map(|finding| {
            (finding["policy"].as_str().unwrap(), finding["message"].as_str().unwrap())
        }))
        .filter(|(_, message)| !message.contains('\n'))
        .collect();
        (!reply.is_ok() || ours != theirs)
            .then(|| format!("{object}\n  podgate {ours:?}\n  server  {} {theirs:?}", reply.code))
    };
    let compare =
        |count| objects.iter().zip(&results).take(count).filter_map(difference).collect::<Vec<_>>();
    eventually("the policies and their parameters are loaded", || compare(2 * groups).is_empty());
    let differences = compare(objects.len());
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
    let findings = results.iter().flat_map(|result| result["findings"].as_array().unwrap());
    let failing: BTreeSet<_> = findings.map(|finding| finding["policy"].as_str()).collect();
    assert!(failing.len() >= 20, "only {} policies had anything to say", failing.len());
}
