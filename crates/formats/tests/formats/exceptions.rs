//! A PolicyException waives just what it names, visibly, until it expires.

use crate::support::{Policies, create, deployment, pod, pod_policy};
use serde_json::json;

const TWO_PRIVILEGED: &str = "{hostPID: true, containers: [
    {name: agent, image: a, securityContext: {privileged: true}},
    {name: web, image: a, securityContext: {privileged: true}}]}";
const HOST_PID: &str = "{hostPID: true, containers: [{name: web, image: a}]}";
const EVERYWHERE: &str = "match: {namespaces: ['*']}";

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
        baseline_except(&format!("rules: ['*'], {EVERYWHERE}, expires: '{expires}'"))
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
        + &exception(&format!("reason: root, rules: [pod-security/run-as-non-root], {EVERYWHERE}"));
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
    let policies = Policies::load(
        &(namespace.to_owned() + &exception(&format!("reason: all, rules: ['*'], {EVERYWHERE}"))),
    );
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
    let findings = baseline_except(&format!("rules: [request/malformed], {EVERYWHERE}"))
        .check(&unfilled)
        .findings;
    assert_eq!(
        findings,
        ["audit request/malformed spec.priority", "deny pod-security/host-namespaces spec.hostPID"]
    );
    baseline_except(&format!("rules: ['request/*'], {EVERYWHERE}"))
        .check(&unfilled)
        .assert_denied("spec.priority");
}

#[test]
fn an_exception_that_names_no_pods_waives_nothing_and_says_so() {
    for (scope, why) in [
        ("", "it has no `match`"),
        ("match: {}", "it has no `match`"),
        ("match: {podSelector: {}, containers: []}", "it has no `match`"),
        ("match: {namespaces: []}", "`spec.match.namespaces` is empty"),
        ("match: {namespaces: null, containers: [web]}", "`spec.match.namespaces` is empty"),
        ("match: {namespaces: [team], images: []}", "`spec.match.images` is empty"),
        ("match: {namespaces: [team]}, policies: []", "`spec.policies` is empty"),
    ] {
        let policies = baseline_except(&format!("rules: ['*'], {scope}"));
        policies.review(&create(&pod(HOST_PID))).assert_denied("hostPID=true");
        assert!(policies.0.notes()[0].contains(&format!("`e` waives nothing: {why}")), "{scope}");
    }
}

#[test]
fn an_exception_can_name_one_policy_of_several() {
    let policies =
        ["a", "b"].map(|name| pod_policy(name, "{podSecurity: {level: baseline}}")).concat();
    let except = |spec| {
        Policies::load(&format!(
            "{policies}{}",
            exception(&format!("reason: r, {EVERYWHERE}, {spec}"))
        ))
    };
    let request = create(&pod(HOST_PID));
    except("policies: [a]")
        .review(&request)
        .assert_denied("[policy b, rule pod-security/host-namespaces]");
    except("policies: ['*']").review(&request).assert_allowed();
    except("policies: [a, b], rules: [pod-security/privileged]")
        .review(&request)
        .assert_denied("hostPID");
    assert!(
        except("policies: [c]").0.notes()[0].contains("names `c`, but no such policy is loaded")
    );
}

#[test]
fn an_exception_allows_only_the_values_that_it_lists() {
    let policies = baseline_except(&format!(
        "rules: ['pod-security/*'], {EVERYWHERE}, allow: {{capabilities: [NET_RAW], hostPaths: ['/var/log/*'], hostPorts: [9100]}}"
    ));
    let review = |add: &str, path: &str, port: u16| {
        policies.review(&create(&pod(&format!(
            "{{volumes: [{{name: v, hostPath: {{path: '{path}'}}}}], containers: [{{name: a, image: a,
              ports: [{{hostPort: {port}}}], securityContext: {{capabilities: {{add: [{add}]}}}}}}]}}"
        ))))
    };
    review("NET_RAW, CHOWN", "/var/log/pods", 9100).assert_allowed();
    review("NET_RAW, SYS_ADMIN", "/var/log/pods", 9100)
        .assert_denied(r#"must not include "SYS_ADMIN" in"#);
    review("NET_RAW", "/etc", 9100).assert_denied("hostPath volumes");
    review("NET_RAW", "/var/log/../../etc", 9100).assert_denied("hostPath volumes");
    review("NET_RAW", "/var/log/pods", 22).assert_denied("hostPort 22");
}

#[test]
fn an_exception_can_be_limited_to_images() {
    let policies = baseline_except("rules: ['*'], match: {images: [agent, 'quay.io/team/*']}");
    let review = |host_pid: bool, first: &str, second: &str| {
        policies.review(&create(&pod(&format!(
            "{{hostPID: {host_pid}, containers: [{{name: b, image: '{second}'}},
              {{name: a, image: '{first}', securityContext: {{privileged: true}}}}]}}"
        ))))
    };
    review(true, "docker.io/library/agent:2", "quay.io/team/x:1").assert_allowed();
    review(false, "agent", "other").assert_allowed();
    review(true, "agent", "other").assert_denied("hostPID=true");
    review(false, "agent-x", "agent").assert_denied("privileged");
}
