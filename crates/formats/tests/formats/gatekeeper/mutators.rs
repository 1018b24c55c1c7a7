//! Assign, AssignImage, AssignMetadata and ModifySet.

use serde_json::{Value as Json, json};

use super::{CONTAINERS, document};
use crate::support::{Policies, create, deployment, pod, with, yaml};

fn mutator(kind: &str, name: &str, location: &str, parameters: &str) -> String {
    let mut spec = json!({"location": location, "parameters": yaml(parameters)});
    if kind != "AssignMetadata" {
        spec["applyTo"] = json!([{"groups": [""], "versions": ["v1"], "kinds": ["Pod"]}]);
    }
    document("mutations", kind, name, spec)
}

fn assign(name: &str, location: &str, value: &str) -> String {
    mutator("Assign", name, location, &format!("{{assign: {{value: {value}}}}}"))
}

/// The pod after the mutators, which must then leave it alone.
#[track_caller]
fn mutated(mutators: &str, pod: &Json) -> Json {
    let policies = Policies::load(mutators);
    let object = policies.review(&create(pod)).assert_allowed().object.clone();
    policies.review(&create(&object)).assert_unpatched();
    object
}

#[test]
fn a_location_makes_what_is_missing_except_under_a_glob() {
    let start =
        "{containers: [{name: a, image: i, ports: [{containerPort: 80}]}, {name: b, image: i}]}";
    let cases = [
        ("spec.containers[name:*].tty", "true", "/containers/1/tty", "true"),
        ("spec.securityContext.runAsUser", "1", "/securityContext", "{runAsUser: 1}"),
        ("spec.initContainers[name: *].tty", "true", "/initContainers", "null"),
        ("spec.containers[name: c].image", "j", "/containers/2", "{name: c, image: j}"),
        ("spec.containers[name: a]", "{name: a, image: j}", "/containers/0", "{name: a, image: j}"),
        (
            "spec.containers[name: *].ports[containerPort: 80].name",
            "web",
            "/containers/1/ports",
            "[{containerPort: 80, name: web}]",
        ),
        (r#"spec.nodeSelector."a.example/b""#, "c", "/nodeSelector", "{a.example/b: c}"),
    ];
    for (location, value, pointer, expected) in cases {
        let object = mutated(&assign("m", location, value), &pod(start));
        assert_eq!(
            json!([object["spec"].pointer(pointer)]),
            yaml(&format!("[{expected}]")),
            "{location}"
        );
    }
}

#[test]
fn path_tests_prevent_making_and_overwriting() {
    let start = pod(
        "{containers: [{name: a, image: i, securityContext: {runAsUser: 5}}, {name: b, image: i}]}",
    );
    let users = |sub_path, condition| {
        let tests =
            format!("[{{subPath: 'spec.containers[name:*].{sub_path}', condition: {condition}}}]");
        let parameters = format!("{{assign: {{value: 1}}, pathTests: {tests}}}");
        let object = mutated(
            &mutator(
                "Assign",
                "m",
                "spec.containers[name:*].securityContext.runAsUser",
                &parameters,
            ),
            &start,
        );
        json!(
            [0, 1]
                .map(|index| &object["spec"]["containers"][index]["securityContext"]["runAsUser"])
        )
    };
    assert_eq!(users("securityContext.runAsUser", "MustNotExist"), json!([5, 1]));
    assert_eq!(users("securityContext", "MustExist"), json!([1, null]));
}

#[test]
fn metadata_is_added_and_sets_are_merged_and_pruned() {
    let start = with(
        &pod("{containers: [{name: a, image: i, args: [x, z]}]}"),
        "{metadata: {labels: {own: mine}}}",
    );
    let args = "spec.containers[name: a].args";
    let mutators = [
        mutator("AssignMetadata", "a", "metadata.labels.own", "{assign: {value: other}}"),
        mutator(
            "AssignMetadata",
            "b",
            "metadata.annotations.home",
            "{assign: {fromMetadata: {field: namespace}}}",
        ),
        mutator("ModifySet", "c", args, "{values: {fromList: [z, w]}}"),
        mutator("ModifySet", "d", args, "{operation: prune, values: {fromList: [x]}}"),
    ];
    let object = mutated(&mutators.concat(), &start);
    assert_eq!(
        object["metadata"],
        yaml("{name: web, labels: {own: mine}, annotations: {home: team}}")
    );
    assert_eq!(object["spec"]["containers"][0]["args"], json!(["z", "w"]));
}

#[test]
fn an_image_is_changed_part_by_part() {
    let pinned = format!("localhost:5000/a:1@sha256:{}", "0".repeat(64));
    let cases = [
        ("nginx", "{assignDomain: r.example}", "r.example/nginx"),
        ("team/app:1", "{assignDomain: r.example, assignPath: b/c}", "r.example/b/c:1"),
        (&pinned, "{assignTag: ':2'}", "localhost:5000/a:2"),
    ];
    for (image, parameters, expected) in cases {
        let start = pod(&format!("{{containers: [{{name: a, image: '{image}'}}]}}"));
        let object = mutated(
            &mutator("AssignImage", "m", "spec.containers[name:*].image", parameters),
            &start,
        );
        assert_eq!(object["spec"]["containers"][0]["image"], expected);
    }
}

#[test]
fn passes_repeat_and_match_afresh() {
    let selective = assign("a", "spec.hostname", "seen").replace(
        r#""location""#,
        r#""match":{"labelSelector":{"matchLabels":{"l":"v"}}},"location""#,
    );
    let label = mutator("AssignMetadata", "b", "metadata.labels.l", "{assign: {value: v}}");
    assert_eq!(mutated(&(selective + &label), &pod(CONTAINERS))["spec"]["hostname"], "seen");
    let rivals = assign("z", "spec.hostname", "last") + &assign("a", "spec.hostname", "first");
    assert_eq!(mutated(&rivals, &pod(CONTAINERS))["spec"]["hostname"], "last");
    Policies::load(&rivals).review(&create(&deployment(CONTAINERS))).assert_unpatched();
    let misfit = Policies::load(&assign("m", "spec.containers.tty", "true"));
    misfit
        .review(&create(&pod(CONTAINERS)))
        .assert_denied("mutator `m` failed: its location needs a map");
}

#[test]
fn a_mutator_that_cannot_work_is_refused() {
    let tested = |tests| {
        mutator("Assign", "m", "spec.a.b", &format!("{{assign: {{value: 1}}, pathTests: {tests}}}"))
    };
    let cases = [
        (assign("m", "spec.containers[name].tty", "true"), "cannot be read from `].tty` on"),
        (assign("m", "spec.", "true"), "ends too soon"),
        (assign("m", "metadata.labels.a", "b"), "only AssignMetadata can change metadata"),
        (assign("m", "spec.containers[name: *].name", "b"), "changing the item key"),
        (assign("m", "spec.containers[name: *]", "{name: a}"), "the key that `location` selects"),
        (assign("m", "spec.a", "1").replace(r#"["v1"]"#, r#"["*"]"#), "applyTo has no wildcards"),
        (
            assign("a", "spec.c[name: *].x", "1") + &assign("b", "spec.c.x", "1"),
            "`b` and `a` disagree",
        ),
        (tested("[{subPath: spec.b, condition: MustExist}]"), "must be a prefix"),
        (
            tested(
                "[{subPath: spec.a, condition: MustNotExist}, {subPath: spec.a.b, condition: MustExist}]",
            ),
            "contradict",
        ),
        (
            mutator("Assign", "m", "spec.a", "{assign: {externalData: {provider: p}}}"),
            "external data is not supported",
        ),
        (
            mutator("AssignMetadata", "m", "metadata.labels.a.example", "{assign: {value: b}}"),
            "quote a key",
        ),
        (
            mutator("AssignImage", "m", "spec.image", "{assignTag: latest}"),
            "starts with `:` or `@`",
        ),
    ];
    for (documents, cause) in cases {
        let error = Policies::load_error(&documents);
        assert!(error.contains(cause), "{error}");
    }
}
