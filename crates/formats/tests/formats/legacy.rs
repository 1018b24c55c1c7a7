//! Legacy annotations: warnings, and their conversion into fields.

use crate::support::{Policies, create, deployment, pod, pod_policy, update, yaml};
use serde_json::{Value as Json, json};

const BETA: &str = "pod.beta.kubernetes.io/init-containers";
const ALPHA: &str = "pod.alpha.kubernetes.io/init-containers";
const STATUSES: &str = "pod.alpha.kubernetes.io/init-container-statuses";
const TOLERATIONS: &str = "scheduler.alpha.kubernetes.io/tolerations";
const AFFINITY: &str = "scheduler.alpha.kubernetes.io/affinity";
const X: &str = r#"[{"name": "x", "image": "x"}]"#;
const WITH_Z: &str = "{initContainers: [{name: z, image: z}], containers: [{name: a, image: a}]}";

fn converting() -> Policies {
    Policies::load(&pod_policy("p", "{legacyAnnotations: convert, podSecurity: {level: baseline}}"))
}

fn annotated(spec: &str, annotations: Json) -> Json {
    let mut pod = pod(spec);
    pod["metadata"]["annotations"] = annotations;
    pod
}

#[test]
fn check_warns_by_default_and_changes_nothing() {
    let written = annotated(WITH_Z, json!({BETA: X, ALPHA: "{", TOLERATIONS: "[]"}));
    let outcome = Policies::load(&pod_policy("p", "{}")).check(&written);
    assert_eq!(outcome.assert_allowed().object, written);
    assert_eq!(
        outcome.findings,
        [
            format!("warn legacy/init-containers metadata.annotations[{BETA}]"),
            format!("warn legacy/init-containers metadata.annotations[{ALPHA}]"),
            format!("warn legacy/ignored metadata.annotations[{TOLERATIONS}]"),
        ]
    );
}

#[test]
fn beta_wins_and_replaces_the_field() {
    let written = annotated(WITH_Z, json!({BETA: X, ALPHA: "{", "other": "kept"}));
    let pod = converting().check(&written).assert_allowed().object.clone();
    assert_eq!(pod["spec"]["initContainers"], yaml(X));
    assert_eq!(pod["metadata"]["annotations"], json!({"other": "kept"}));
    assert_eq!(converting().check(&pod).findings, [""; 0]);
}

#[test]
fn an_empty_list_clears_the_field_and_statuses_move_too() {
    for nothing in ["[]", "null"] {
        let written = annotated(WITH_Z, json!({ALPHA: nothing, STATUSES: r#"[{"name": "x"}]"#}));
        let mut expected = pod("{containers: [{name: a, image: a}]}");
        expected["status"] = json!({"initContainerStatuses": [{"name": "x"}]});
        assert_eq!(converting().check(&written).assert_allowed().object, expected);
    }
}

#[test]
fn converted_containers_are_judged() {
    let privileged = r#"[{"name": "x", "image": "x", "securityContext": {"privileged": true}}]"#;
    let mut workload = deployment(WITH_Z);
    workload["spec"]["template"]["metadata"]["annotations"] = json!({BETA: privileged});
    let outcome = converting().check(&workload);
    outcome.assert_denied(r#"container "x" must not set securityContext.privileged=true"#);
    assert_eq!(outcome.object["spec"]["template"]["spec"]["initContainers"], yaml(privileged));
}

#[test]
fn displaced_containers_are_judged_too_since_the_api_server_keeps_them() {
    let spec = WITH_Z.replace("image: z", "image: z, securityContext: {privileged: true}");
    for annotation in ["[]", X] {
        let mut workload = deployment(&spec);
        workload["spec"]["template"]["metadata"]["annotations"] = json!({BETA: annotation});
        for written in [annotated(&spec, json!({BETA: annotation})), workload] {
            converting()
                .check(&written)
                .assert_denied(r#"container "z" must not set securityContext.privileged=true"#);
        }
    }
}

#[test]
fn bad_json_is_an_error_that_names_the_key() {
    for (key, value, why) in [
        (BETA, "", "invalid JSON"),
        (ALPHA, "[{", "invalid JSON"),
        (BETA, r#"{"name": "x"}"#, "expected a list"),
        (BETA, r#"[{"securityContext": {"privileged": "true"}}]"#, "expected a boolean"),
        (STATUSES, "[1]", "expected a list of container statuses"),
        (TOLERATIONS, r#"[{"operator": "Maybe"}]"#, "`operator` must be"),
        (AFFINITY, "[]", "expected a map"),
    ] {
        let written = annotated(WITH_Z, json!({key: value}));
        let outcome = converting().check(&written);
        outcome.assert_denied(&format!("annotation {key} cannot be converted")).assert_denied(why);
        assert_eq!(outcome.object, written);
    }
}

#[test]
fn affinity_is_taken_kind_by_kind_and_tolerations_are_added() {
    let nodes = |key| {
        let terms = json!([{"matchExpressions": [{"key": key, "operator": "Exists"}]}]);
        json!({"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}})
    };
    let pods = json!({"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "zone"}]});
    let affinity = json!({"nodeAffinity": nodes("n2"), "podAffinity": pods}).to_string();
    let tolerations = r#"[{"key": "a", "operator": "Equal"}, {"key": "b"}]"#;
    let mut written = annotated(WITH_Z, json!({AFFINITY: affinity, TOLERATIONS: tolerations}));
    written["spec"]["affinity"] = json!({"nodeAffinity": nodes("n1")});
    written["spec"]["tolerations"] = json!([{"key": "a"}]);

    for outcome in [converting().check(&written), converting().review(&create(&written))] {
        assert_eq!(outcome.findings, [""; 0]);
        let Json::Object(spec) = &outcome.object["spec"] else { panic!("{outcome:?}") };
        assert_eq!(spec["affinity"], json!({"nodeAffinity": nodes("n1"), "podAffinity": pods}));
        assert_eq!(spec["tolerations"], json!([{"key": "a"}, {"key": "b"}]));
        assert_eq!(outcome.object["metadata"], json!({"name": "web"}));
    }
    converting().review(&update(&written, &written, "")).assert_allowed().assert_unpatched();
}

#[test]
fn a_policy_that_warns_converts_nothing() {
    let policies = Policies::load(&pod_policy("p", "{action: warn, legacyAnnotations: convert}"));
    let written = annotated(WITH_Z, json!({BETA: X}));
    assert_eq!(policies.check(&written).assert_allowed().object, written);
}

#[test]
fn a_pod_that_another_policy_labels_into_scope_is_converted() {
    let policies = pod_policy("a", "{defaults: {labels: {old: 'true'}}}")
        + &pod_policy(
            "b",
            "{legacyAnnotations: convert, match: {podSelector: {matchLabels: {old: 'true'}}}}",
        );
    let (policies, written) =
        (Policies::load(&policies), annotated(WITH_Z, json!({TOLERATIONS: r#"[{"key": "a"}]"#})));
    for outcome in [policies.check(&written), policies.review(&create(&written))] {
        assert_eq!(outcome.object["spec"]["tolerations"], json!([{"key": "a"}]));
        assert_eq!(outcome.object["metadata"].get("annotations"), None);
    }
}
