//! Other projects' real manifests: each is read, and its workloads are found.

use std::collections::BTreeSet;
use std::fs;

use podgate_testbed::{conformance, podgate};
use serde_json::Value;

/// A file, and the `apiVersion/kind` of a workload in it.
type Found = BTreeSet<(String, String)>;

fn text(value: &Value) -> &str {
    value.as_str().expect("a string")
}

/// Not a workload, but reported for an API version that Kubernetes has removed.
fn is_outdated_budget(result: &Value) -> bool {
    result["kind"] == "PodDisruptionBudget"
        && result["findings"][0]["rule"] == "request/api-version"
}

#[test]
#[ignore = "needs the conformance data: run scripts/test-conformance"]
fn every_manifest_is_read_with_its_workloads() {
    let index = fs::read_to_string(conformance("index.jsonl")).unwrap();
    let mut listed = Found::new();
    for entry in index.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let file = text(&entry["file"]);
        if file.starts_with("manifests/") {
            let kinds = entry["kinds"].as_array().unwrap();
            listed.extend(kinds.iter().map(|kind| (file.into(), text(kind).into())));
        }
    }
    let files: BTreeSet<&str> = listed.iter().map(|(file, _)| file.as_str()).collect();
    assert_eq!(files.len(), 197);

    let podgate = podgate!().current_dir(conformance(""));
    for paths in [vec!["manifests"], files.into_iter().collect()] {
        let output = podgate.run(&[&["check", "-o", "json"], &paths[..]].concat());
        assert_eq!(output.code, 1, "some are denied, and none is unreadable:\n{}", output.stderr);
        let found: Found = (output.json()["results"].as_array().unwrap().iter())
            .filter(|result| !is_outdated_budget(result))
            .map(|result| {
                let kind = format!("{}/{}", text(&result["apiVersion"]), text(&result["kind"]));
                (text(&result["file"]).into(), kind)
            })
            .collect();
        let (missed, extra) = (&listed - &found, &found - &listed);
        assert!(missed.is_empty() && extra.is_empty(), "missed {missed:#?}\nextra {extra:#?}");
    }
}
