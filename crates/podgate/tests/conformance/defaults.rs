//! Offline defaulting of public manifests, against a real API server.

use std::fs;

use podgate_document::{Arena, Source};
use podgate_kubernetes::api::Schema;
use podgate_testbed::{conformance, files_under};
use serde_json::{Value, json};

use crate::support::defaults::{Oracle, assert_none, set_namespace};
use crate::support::echo::Phase;

#[test]
#[ignore = "needs etcd, kube-apiserver and the conformance data"]
fn public_manifests_are_defaulted_as_the_api_server_does() {
    let oracle = Oracle::start(podgate_testbed::Version::V1_34, true);
    let (mut differences, mut compared) = (Vec::new(), [0; 2]);
    for mut object in manifests().into_iter().chain(kubescape_cases()).flat_map(with_its_pods) {
        let text = |key| object[key].as_str().unwrap_or_default();
        if Schema::of(text("apiVersion"), text("kind")).is_none() {
            continue;
        }
        set_namespace(&mut object);
        for key in ["serviceAccountName", "serviceAccount"] {
            if let Some(account) =
                object["spec"][key].as_str().filter(|name| !name.is_empty() && !name.contains('$'))
            {
                oracle.cluster.api.service_account("default", account);
            }
        }
        for (phase, count) in [Phase::Mutating, Phase::Validating].into_iter().zip(&mut compared) {
            // Their finalizer comes from a mutating plugin, and podgate adds it a phase later.
            if phase == Phase::Mutating && object["kind"].to_string().contains("PersistentVolume") {
                continue;
            }
            match oracle.differences(phase, &object) {
                Ok(found) => {
                    *count += 1;
                    differences.extend(found);
                }
                // Some are of removed versions, hold a template's placeholders or are invalid.
                Err(refusal) => assert!(matches!(refusal.code, 400 | 404 | 422), "{refusal}"),
            }
        }
    }
    println!("objects compared in each phase: {compared:?}");
    assert_none(&differences);
    assert!(compared.iter().all(|&count| count > 1150), "only {compared:?} were compared");
}

fn manifests() -> Vec<Value> {
    let mut objects = Vec::new();
    for file in files_under(&conformance("manifests")) {
        let (arena, source) = (Arena::new(), Source::decode(&fs::read(file).unwrap()));
        objects.extend(source.documents(&arena).unwrap().iter().map(|each| json!(each.value)));
    }
    assert!(objects.len() > 197);
    objects
}

fn kubescape_cases() -> Vec<Value> {
    let cases = fs::read_to_string(conformance("vap/kubescape/cases.jsonl")).unwrap();
    cases
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["object"].take())
        .collect()
}

/// An object, the objects that it lists, and a Pod made of its template, whatever its kind.
fn with_its_pods(object: Value) -> Vec<Value> {
    if let Some(items) = object["items"].as_array().or(object["objects"].as_array()) {
        return items.iter().cloned().flat_map(with_its_pods).collect();
    }
    let templates = ["/spec/template", "/spec/jobTemplate/spec/template"];
    let pod = templates.iter().find_map(|pointer| object.pointer(pointer)).map(|template| {
        let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": template["metadata"], "spec": template["spec"]});
        pod["metadata"]["name"] = json!("from-template");
        pod
    });
    pod.into_iter().chain([object]).collect()
}
