//! `--write-reports`.

use podgate_testbed::{path_of, pod};
use serde_json::{Map, Value, json};

use super::{Cluster, with_host_pid};

/// The flag's value, and its kind's version, name and resource.
const KINDS: [[&str; 4]; 2] = [
    ["openreports", "openreports.io/v1alpha1", "Report", "reports"],
    ["wgpolicy", "wgpolicyk8s.io/v1alpha2", "PolicyReport", "policyreports"],
];

/// The fields that both real kinds have. The API server refuses an apply with any other.
fn schema() -> Value {
    let object = |kind: &str, names: &[&str]| {
        let fields: Map<_, _> =
            names.iter().map(|&name| (name.into(), json!({"type": kind}))).collect();
        json!({"type": "object", "properties": fields})
    };
    let list = |items| json!({"type": "array", "items": items});
    let mut result =
        object("string", &["source", "policy", "rule", "category", "result", "message"]);
    result["required"] = json!(["policy"]);
    let fields = &mut result["properties"];
    fields["result"]["enum"] = json!(["pass", "fail", "warn", "error", "skip"]);
    fields["scored"] = json!({"type": "boolean"});
    fields["timestamp"] = object("integer", &["seconds", "nanos"]);
    fields["resources"] = list(object("string", &["apiVersion", "kind", "namespace", "name"]));
    fields["properties"] = json!({"type": "object", "additionalProperties": {"type": "string"}});
    let summary = object("integer", &["pass", "fail", "warn", "error", "skip"]);
    json!({"type": "object", "properties": {"summary": summary, "results": list(result)}})
}

fn path([_, api_version, _, plural]: [&str; 4], namespace: &str) -> String {
    format!("/apis/{api_version}/namespaces/{namespace}/{plural}/podgate-audit")
}

pub fn are_written_only_when_they_change(cluster: &Cluster) {
    let api = cluster.api;
    api.namespace("reported", &[]);
    for kind @ [flag, api_version, name, plural] in KINDS {
        let args = ["audit", "--level", "baseline", "--exit-zero", "--write-reports", flag];
        let missing = cluster.podgate.run(&args).exits(2);
        assert!(missing.stderr.contains("is its CRD installed?"), "{missing}");
        cluster.define(api_version, name, plural, "Namespaced", schema());
        let write = |more: &[&str]| cluster.podgate.run(&[&args, more].concat()).ok().stderr;
        let stored = || api.get(&path(kind, "reported"));

        let pods = [pod("reported", "good"), with_host_pid(pod("reported", "bad"))];
        pods.iter().for_each(|pod| _ = api.create(pod).ok());
        write(&[]);
        let first = stored().ok();
        assert_eq!(
            first["summary"],
            json!({"pass": 1, "fail": 1, "warn": 0, "error": 0, "skip": 0})
        );
        let result = &first["results"][0];
        assert_eq!([&result["rule"], &result["result"]], ["pod-security/host-namespaces", "fail"]);
        assert_eq!(result["resources"][0]["name"], "bad");

        assert!(write(&[]).contains("note: 0 reports changed"));
        assert_eq!(stored().ok(), first);

        api.patch(&path(kind, "reported"), &json!({"summary": {"fail": 0}})).ok();
        assert!(write(&[]).contains("note: 1 report changed"), "an edit by hand is undone");
        assert_eq!(stored().ok()["summary"], first["summary"]);

        api.delete(&path_of(&pods[1])).ok();
        write(&["-n", "reported"]);
        assert_eq!(stored().ok()["results"], json!([]));

        api.delete(&path_of(&pods[0])).ok();
        write(&["-n", "reported"]);
        assert_eq!(stored().code, 404, "an empty namespace keeps no report");
        api.get(&path(kind, "shop")).ok();
    }
}

pub fn are_capped(cluster: &Cluster) {
    cluster.api.namespace("capped", &[]);
    let mut wide = pod("capped", "wide");
    let container = |index| json!({"name": format!("c{index}"), "image": "nginx"});
    wide["spec"]["containers"] = (0..800).map(container).collect();
    cluster.api.create(&wide).ok();
    cluster.api.create(&with_host_pid(pod("capped", "zealous"))).ok();

    let results = cluster.audit("capped", &["--write-reports", "openreports"], 1);
    let found: usize =
        results.iter().map(|result| result["findings"].as_array().unwrap().len()).sum();
    let report = cluster.api.get(&path(KINDS[0], "capped")).ok();
    let kept = report["results"].as_array().unwrap().len();
    assert!((100..=1000).contains(&kept) && found > 1600, "{kept} of {found}");
    assert!(report.to_string().len() < 1 << 20);
    let omitted = &report["metadata"]["annotations"]["podgate.dev/omitted-results"];
    assert_eq!(*omitted, (found - kept).to_string());
    assert_eq!(report["summary"]["warn"], found - 1, "the summary counts what was cut");
    assert_eq!(report["results"][0]["resources"][0]["name"], "zealous", "denials come first");
}

pub fn cover_cluster_scoped_objects_that_a_policy_matches(cluster: &Cluster) {
    let policy = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy,
      metadata: {name: owned}, spec: {validations: [{expression: 'false'}], matchConstraints: {resourceRules:
        [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [namespaces]}]}}}\n---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding,
      metadata: {name: owned}, spec: {policyName: owned, validationActions: [Deny]}}";
    let podgate = cluster.podgate.file("owned.yaml", policy);
    let audit = |flag| podgate.run(&["audit", flag, "--exit-zero", "--write-reports=openreports"]);
    assert!(audit("-powned.yaml").exits(2).stderr.contains("clusterreports"));
    cluster.define(
        "openreports.io/v1alpha1",
        "ClusterReport",
        "clusterreports",
        "Cluster",
        schema(),
    );
    audit("-powned.yaml").ok();
    let path = "/apis/openreports.io/v1alpha1/clusterreports/podgate-audit";
    assert_eq!(cluster.api.get(path).ok()["results"][0]["resources"][0]["kind"], "Namespace");
    audit("--level=baseline").ok();
    assert_eq!(cluster.api.get(path).code, 404);
}
