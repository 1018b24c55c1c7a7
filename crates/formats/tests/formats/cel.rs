//! CEL admission policies. The binary's `live_cel` test compares many more cases with an API server.

use crate::support::{Policies, create, deployment, pod, update, yaml};
use podgate_engine::{Origin, Phase};
use serde_json::{Value, json};

const WEB: &str = "{containers: [{name: web, image: nginx}]}";

/// A policy named `p` on every resource, and its binding `b`, with these additions to their specs.
fn bound(kind: &str, policy: &str, binding: &str) -> String {
    let rule = json!({"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["*"], "resources": ["*/*"]});
    let object = |suffix, name, mut spec: Value, more| {
        json_patch::merge(&mut spec, &yaml(more));
        let kind = format!("{kind}AdmissionPolicy{suffix}");
        json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})
    };
    let actions = (kind == "Validating").then_some(["Deny"]);
    let mut binds = json!({"policyName": "p"});
    json_patch::merge(&mut binds, &json!({"validationActions": actions}));
    let policy = object("", "p", json!({"matchConstraints": {"resourceRules": [rule]}}), policy);
    format!("---\n{policy}\n---\n{}\n", object("Binding", "b", binds, binding))
}

fn only(resource: &str, policies: &str) -> String {
    policies.replace("*/*", resource)
}

fn requiring(expression: &str) -> String {
    bound(
        "Validating",
        &json!({"validations": [{"expression": expression, "message": "no"}]}).to_string(),
        "{}",
    )
}

fn applying(expression: &str) -> String {
    let mutation = json!({"patchType": "ApplyConfiguration", "applyConfiguration": {"expression": expression}});
    bound("Mutating", &json!({"mutations": [mutation]}).to_string(), "{}")
}

fn patching(expression: &str) -> String {
    let mutation = json!({"patchType": "JSONPatch", "jsonPatch": {"expression": expression}});
    bound("Mutating", &json!({"mutations": [mutation]}).to_string(), "{}")
}

#[test]
fn a_denial_has_the_api_servers_words_and_status() {
    let outcome = Policies::load(&requiring("false")).review(&create(&pod(WEB)));
    assert_eq!(
        outcome.message,
        "ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no"
    );
    assert_eq!(outcome.response["status"]["code"], 422);
}

#[test]
fn a_finding_points_at_the_field_that_decided_it() {
    let pod = pod(
        "{hostPID: true, containers: [{name: a, image: a}, {name: b, image: 'b:1', securityContext: {privileged: true}}]}",
    );
    for (expression, path) in [
        ("object.kind != 'Pod' || !object.spec.hostPID", "spec.hostPID"),
        ("object.spec.containers.size() > 0 && has(object.spec.hostname)", "spec.hostname"),
        ("object.spec.containers.all(c, c.image.contains(':'))", "spec.containers[0].image"),
        (
            "!object.spec.containers.exists(c, c.?securityContext.privileged.orValue(false))",
            "spec.containers[1].securityContext.privileged",
        ),
        ("object.spec.containers.filter(c, c.name == 'b').size() == 0", "spec.containers[1].name"),
        ("object.spec.containers.exists(c, c.name == 'c')", "spec.containers"),
        ("object.kind == 'Service'", ""),
        ("request.operation == 'DELETE'", ""),
    ] {
        let findings = Policies::load(&requiring(expression)).check(&pod).findings;
        assert_eq!(findings, [format!("deny cel/validation {path}")], "{expression}");
    }
}

#[test]
fn only_files_have_their_future_pods_judged() {
    let policies = Policies::load(&only(
        "pods",
        &requiring("object.spec.containers[0].imagePullPolicy != 'Always'"),
    ));
    let findings = policies.check(&deployment(WEB)).findings;
    assert_eq!(findings, ["deny cel/validation spec.template.spec.containers[0].imagePullPolicy"]);
    policies.review(&create(&deployment(WEB))).assert_allowed();
    policies.admit(&create(&deployment(WEB)), Phase::Validate, Origin::Webhook).assert_allowed();
}

#[test]
fn updates_deletions_and_connections_are_judged() {
    let policies = Policies::load(&requiring("oldObject.metadata.name != 'web'"));
    policies.review(&update(&pod(WEB), &pod(WEB), "status")).assert_denied("denied request: no");
    let delete = json!({"operation": "DELETE", "namespace": "team", "oldObject": pod(WEB)});
    policies.review(&delete).assert_denied("denied request: no");

    let options = json!({"apiVersion": "v1", "kind": "PodExecOptions", "command": ["sh"]});
    let exec = json!({"operation": "CONNECT", "namespace": "team", "name": "web", "subResource": "exec", "object": options,
                      "resource": {"group": "", "version": "v1", "resource": "pods"}});
    let no_shell = requiring("!('sh' in object.command)");
    Policies::load(&only("pods/exec", &no_shell)).review(&exec).assert_denied("denied request: no");
    Policies::load(&only("pods", &no_shell)).review(&exec).assert_allowed();
}

#[test]
fn a_policy_cannot_block_changes_to_policies() {
    let policy = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "p"}});
    Policies::load(&requiring("false")).review(&create(&policy)).assert_allowed();
}

#[test]
fn audit_annotations_reach_the_response() {
    let policy = "{validations: [{expression: 'false', message: 'no'}], auditAnnotations: [{key: who, valueExpression: request.userInfo.username}]}";
    let outcome = Policies::load(&bound("Validating", policy, "validationActions: [Audit]"))
        .review(&create(&pod(WEB)));
    let annotations = &outcome.assert_allowed().response["auditAnnotations"];
    assert_eq!(annotations["p.who"], "alice");
    let failure = json!([{"message": "no", "policy": "p", "binding": "b", "expressionIndex": 0, "validationActions": ["Audit"]}]);
    assert_eq!(annotations["validation_failure"], failure.to_string());
}

#[test]
fn a_custom_parameter_is_found_without_its_definition() {
    let policy = "{paramKind: {apiVersion: example.com/v1, kind: Limit}, validations: [{expression: 'false', messageExpression: 'string(params.most)'}]}";
    let policies = bound("Validating", policy, "paramRef: {name: l}");
    let limit = |metadata, most| {
        format!(
            "---\n{{apiVersion: example.com/v1, kind: Limit, metadata: {metadata}, most: {most}}}\n"
        )
    };
    let review =
        |given: &str| Policies::load(&(policies.clone() + given)).review(&create(&pod(WEB)));
    review(&limit("{name: l}", 1)).assert_denied("denied request: 1");
    review(&limit("{name: l, namespace: team}", 2)).assert_denied("denied request: 2");
    review(&limit("{name: l, namespace: other}", 3)).assert_denied("no params found");
}

#[test]
fn the_authorizer_asks_the_given_roles() {
    let roles = "---
        {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r}, rules: [{apiGroups: [''], resources: [pods], verbs: [approve]}]}\n---
        {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: r},
         roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: r}, subjects: [{kind: Group, name: dev}]}\n";
    let policy = requiring("authorizer.requestResource.check('approve').allowed()");
    Policies::load(&policy).review(&create(&pod(WEB))).assert_denied("denied request: no");
    Policies::load(&(policy + roles)).review(&create(&pod(WEB))).assert_allowed();
}

#[test]
fn a_broken_policy_does_not_load() {
    let validating = |policy, binding| bound("Validating", policy, binding);
    let sound = "validations: [{expression: 'true'}]";
    for (policies, error) in [
        (
            requiring("true &&\n  object.metadata.name.startWith('a')"),
            "spec.validations[0].expression: undeclared reference to 'startWith' (in container ''), at 2:33 of the expression, in `.metadata.name.startWith('a')`",
        ),
        (requiring("params.a == 1"), "undeclared reference to 'params'"),
        (requiring("object.spec.hostPID"), "must evaluate to bool but got dyn"),
        (requiring("1 +"), "Syntax error"),
        (
            validating("variables: [{name: a, expression: variables.a}]", "{}"),
            "spec.variables[0].expression",
        ),
        (
            validating(
                "validations: [{expression: 'true', messageExpression: 'authorizer.path(\"/\").check(\"get\").reason()'}]",
                "{}",
            ),
            "undeclared reference to 'authorizer'",
        ),
        (
            validating("validation: []", "{}"),
            "unknown field `validation`; the nearest is `validations`",
        ),
        (validating("{}", "{}"), "must contain at least one item"),
        (validating(sound, "validationActions: [Deny, Warn]"), "must not contain both"),
        (validating(sound, "validationActions: []"), "at least one validation action"),
        (validating(sound, "paramRef: {}"), "exactly one of `name` and `selector`"),
        (applying("[1]"), "must evaluate to Object but got list(int)"),
        (patching("[JSONPatch{op: 1}]"), "expected type of field 'op' is 'string'"),
    ] {
        let found = Policies::load_error(&policies);
        assert!(found.contains(error), "{found}");
    }
}

#[test]
fn a_policy_without_a_binding_is_noted() {
    let policies = Policies::load(&bound(
        "Validating",
        "validations: [{expression: 'false'}]",
        "policyName: q",
    ));
    policies.review(&create(&pod(WEB))).assert_allowed();
    assert!(
        matches!(policies.0.notes(), [binding, policy] if binding.contains("is named `q`") && policy.contains("`p` has no effect"))
    );
}

#[test]
fn a_patch_has_no_defaults_but_validation_sees_them() {
    let sidecar = applying(
        "Object{spec: Object.spec{containers: [Object.spec.containers{name: 'side', image: 'envoy'}]}}",
    );
    let pulls = requiring("object.spec.containers[1].imagePullPolicy == 'Always'");
    let policies = Policies::load(&only("pods", &(pulls + &sidecar)));
    let expected = yaml("[{name: web, image: nginx}, {name: side, image: envoy}]");
    let reviewed = policies.review(&create(&pod(WEB)));
    assert_eq!(reviewed.assert_allowed().object["spec"]["containers"], expected);
    Policies::load(&sidecar).review(&create(&reviewed.object)).assert_allowed().assert_unpatched();
    assert_eq!(
        policies.check(&deployment(WEB)).assert_allowed().object["spec"]["template"]["spec"]["containers"],
        expected
    );
    policies.review(&create(&deployment(WEB))).assert_allowed().assert_unpatched();
}

#[test]
fn a_policy_that_asks_runs_again_after_a_later_one() {
    let labels = "Object{metadata: Object.metadata{labels: {'containers': string(object.spec.containers.size())}}}";
    let sidecar = patching(
        "[JSONPatch{op: 'add', path: '/spec/containers/-', value: {'name': 'side', 'image': 'envoy'}}]",
    );
    let later = sidecar.replace("\"p\"", "\"q\"").replace("\"b\"", "\"c\"");
    for (reinvocation, containers) in [("Never", "1"), ("IfNeeded", "2")] {
        let first = applying(labels).replace(
            "\"mutations\"",
            &format!("\"reinvocationPolicy\":\"{reinvocation}\",\"mutations\""),
        );
        let object = Policies::load(&(first + &later)).review(&create(&pod(WEB))).object;
        assert_eq!(object["metadata"]["labels"]["containers"], containers);
        assert_eq!(object["spec"]["containers"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn a_second_call_of_the_webhook_repeats_nothing() {
    let mutate = |policies: &Policies, pod: &Value| {
        policies.admit(&create(pod), Phase::Mutate, Origin::Webhook)
    };
    let appends = Policies::load(&patching(
        "[JSONPatch{op: 'add', path: '/spec/containers/-', value: {'name': 'a', 'image': 'a'}}]",
    ));
    let first = mutate(&appends, &pod(WEB)).object;
    assert_eq!(first["spec"]["containers"][1]["name"], "a");
    mutate(&appends, &first).assert_allowed().assert_unpatched();

    let sets = Policies::load(&applying("Object{spec: Object.spec{hostname: 'h'}}"));
    assert_eq!(
        mutate(&sets, &pod(WEB)).object["metadata"],
        pod(WEB)["metadata"],
        "it needs no mark"
    );
}

#[test]
fn a_custom_resource_merges_by_its_definition() {
    let definition = "---
        {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: routes.example.com},
         spec: {group: example.com, scope: Namespaced, names: {kind: Route, plural: routes}, versions: [{name: v1, schema: {openAPIV3Schema:
           {type: object, properties: {hops: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [id],
             items: {type: object, properties: {id: {type: integer}, via: {type: string}}}}}}}}]}}\n";
    let route = yaml(
        "{apiVersion: example.com/v1, kind: Route, metadata: {name: r}, hops: [{id: 1}, {id: 2}]}",
    );
    let hop = |fields| applying(&format!("Object{{hops: [Object.hops{{{fields}}}]}}"));
    let review = |policies: String| Policies::load(&policies).review(&create(&route));
    assert_eq!(
        review(hop("id: 2, via: 'x'") + definition).object["hops"],
        yaml("[{id: 1}, {id: 2, via: x}]")
    );
    review(hop("id: 2, by: 'x'") + definition)
        .assert_denied(".hops[id=2].by: field not declared in schema");
    review(hop("id: 'x'") + definition).assert_denied("expected integer, found a string");
    review(hop("id: 2")).assert_denied("may not mutate atomic arrays, maps or structs: .hops");
}

#[test]
fn a_patch_cannot_grow_without_bound() {
    let doubling = patching(
        "lists.range(60).map(n, JSONPatch{op: 'copy', from: '/spec', path: '/spec/' + string(n)})",
    );
    Policies::load(&doubling).review(&create(&pod(WEB))).assert_denied("too large or too deep");
    let shared = patching(&format!(
        "[JSONPatch{{op: 'add', path: '/a', value: [1]{}}}]",
        ".map(x, [x, x])".repeat(60)
    ));
    Policies::load(&shared).review(&create(&pod(WEB))).assert_denied("memory limit exceeded");
}

#[test]
fn keys_count_towards_what_a_patch_copies() {
    let mut pod = pod(WEB);
    pod["spec"]["nodeSelector"] = json!({"k".repeat(100_000): ""});
    let doubling = patching(
        "lists.range(8).map(n, JSONPatch{op: 'copy', from: '/spec', path: '/spec/' + string(n)})",
    );
    Policies::load(&doubling).review(&create(&pod)).assert_denied("too large or too deep");
}

#[test]
fn a_pod_with_twenty_thousand_containers_is_mutated_and_judged() {
    let mut pod = pod(WEB);
    pod["spec"]["containers"] =
        (0..20_000).map(|n| json!({"name": format!("c{n}"), "image": "a"})).collect();
    let each = patching(
        "object.spec.containers.transformList(i, c, JSONPatch{op: 'add', path: '/spec/containers/%d/tty'.format([i]), value: true})",
    );
    let outcome = Policies::load(&each).review(&create(&pod));
    outcome.assert_denied("actual cost limit exceeded");
    let last = applying(
        "Object{spec: Object.spec{containers: [Object.spec.containers{name: 'c19999', tty: true}]}}",
    );
    let policies =
        Policies::load(&(last + &requiring("object.spec.containers.exists_one(c, has(c.tty))")));
    assert_eq!(
        policies.review(&create(&pod)).assert_allowed().object["spec"]["containers"][19_999]["tty"],
        true
    );
}
