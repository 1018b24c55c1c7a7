//! A PolicyException waives just what it names, visibly, until it expires.

use crate::support::{Policies, create, deployment, pod, pod_policy};
use serde_json::json;

const TWO_PRIVILEGED: &str = "{hostPID: true, containers: [
    {name: agent, image: a, securityContext: {privileged: true}},
    {name: web, image: a, securityContext: {privileged: true}}]}";
const HOST_PID: &str = "{hostPID: true, containers: [{name: web, image: a}]}";

fn exception(spec: &str) -> String {
    format!(
        "---\n{{apiVersion: podgate.dev/v1, kind: PolicyException, metadata: {{name: e}}, spec: {{{spec}}}}}\n"
    )
}

fn baseline_except(spec: &str) -> Policies {
    Policies::load(
        &(pod_policy("p", "{podSecurity: {level: baseline}}")
            + &exception(&format!("reason: needed, {spec}"))),
    )
}

#[test]
fn a_denial_names_only_what_is_not_waived() {
    let policies = baseline_except("rules: ['pod-security/*'], match: {containers: [agent]}");
    let outcome = policies.review(&create(&pod(TWO_PRIVILEGED)));
    outcome
        .assert_denied(r#"host namespaces (hostPID=true), privileged (container "web" must not"#);
    assert_eq!(
        outcome.findings[2],
        "audit pod-security/privileged spec.containers[0].securityContext.privileged"
    );
    assert_eq!(outcome.response["auditAnnotations"]["exceptions"], "e");
}

#[test]
fn an_exception_is_scoped_by_rule_namespace_and_labels() {
    let request = create(&deployment(HOST_PID));
    let rules = "rules: [pod-security/host-namespaces]";
    let scope = "namespaces: [team], podSelector: {matchLabels: {app: web}},
        namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: team}}";
    baseline_except(&format!("{rules}, match: {{{scope}}}")).review(&request).assert_allowed();
    for elsewhere in [
        "rules: [pod-security/privileged]".into(),
        format!("{rules}, match: {{namespaces: [other]}}"),
        format!("{rules}, match: {{podSelector: {{matchLabels: {{app: db}}}}}}"),
        format!("{rules}, match: {{namespaceSelector: {{matchLabels: {{a: b}}}}}}"),
    ] {
        baseline_except(&elsewhere).review(&request).assert_denied("hostPID=true");
    }
}

#[test]
fn an_exception_warns_near_its_end_and_then_stops() {
    let until = |expires| {
        baseline_except(&format!("rules: ['*'], expires: '{expires}'"))
            .review(&create(&pod(HOST_PID)))
    };
    assert_eq!(until("2030-02-01").assert_allowed().response.get("warnings"), None);
    let warnings =
        &until("2030-01-01T01:00:01+01:00").assert_allowed().response["warnings"].clone();
    assert_eq!(*warnings, json!([r#"PolicyException "e" expires at 2030-01-01T00:00:01Z"#]));
    until("2030-01-01").assert_denied("hostPID=true");
}

#[test]
fn a_waived_field_is_not_filled_in() {
    let policies = pod_policy("p", "{podSecurity: {level: restricted, fix: true}}")
        + &exception("reason: the image runs as root, rules: [pod-security/run-as-non-root]");
    let outcome =
        Policies::load(&policies).review(&create(&pod("{containers: [{name: a, image: a}]}")));
    let security = &outcome.assert_allowed().object["spec"]["containers"][0]["securityContext"];
    assert_eq!(
        (security.get("runAsNonRoot"), &security["allowPrivilegeEscalation"]),
        (None, &json!(false))
    );
}

#[test]
fn nothing_waives_what_the_api_server_enforces() {
    let namespace = "{apiVersion: v1, kind: Namespace,
        metadata: {name: team, labels: {pod-security.kubernetes.io/enforce: baseline}}}\n";
    let policies =
        Policies::load(&(namespace.to_owned() + &exception("reason: everything, rules: ['*']")));
    policies.review(&create(&pod(HOST_PID))).assert_denied("hostPID=true");
    policies.review(&create(&pod("{hostPID: 'true'}"))).assert_denied("spec.hostPID");
}

#[test]
fn a_broken_exception_fails_the_load() {
    for (spec, error) in [
        ("rules: ['*']", "missing field `reason`"),
        ("rules: ['*'], reason: ' '", "spec.reason: an exception needs a reason"),
        ("rules: [], reason: r", "spec.rules: an exception needs at least one rule"),
        (
            "rules: [pod-security/priviledged], reason: r",
            "the nearest is `pod-security/privileged`",
        ),
        ("rules: ['*'], reason: r, expires: 01/02/2030", "spec.expires: expected a date"),
        ("rules: ['*'], reason: r, expires: '2030-01-02T03:00:00'", "with its offset"),
    ] {
        let found = Policies::load_error(&exception(spec));
        assert!(found.contains(error), "{found}");
    }
}

#[test]
fn a_placeholder_is_waived_only_by_name_and_the_rest_is_still_judged() {
    let unfilled = pod("{hostPID: true, priority: <FILL IN>, containers: [{name: web, image: a}]}");
    let findings = baseline_except("rules: [request/malformed]").check(&unfilled).findings;
    assert_eq!(
        findings,
        ["audit request/malformed spec.priority", "deny pod-security/host-namespaces spec.hostPID"]
    );
    baseline_except("rules: ['request/*']").check(&unfilled).assert_denied("spec.priority");
}
