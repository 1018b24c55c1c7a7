//! An update that changes which policies hold for a template.

use crate::support::{Policies, deployment, pod_policy, update};
use serde_json::json;

const RULES: &str = "podSecurity: {level: baseline}, images: {allow: [quay.io]}";
const DENIED: [&str; 2] = [
    "deny images/allow spec.template.spec.containers[0].image",
    "deny pod-security/host-namespaces spec.template.spec.hostPID",
];

/// The findings when an offender's `tier` label changes.
fn relabel(policies: &str, from: &str, to: &str) -> Vec<String> {
    let [old, new] = [from, to].map(|tier| {
        let mut offender = deployment("{hostPID: true, containers: [{name: a, image: nginx}]}");
        offender["spec"]["template"]["metadata"]["labels"]["tier"] = json!(tier);
        offender
    });
    let mut findings = Policies::load(policies).review(&update(&old, &new, "")).findings;
    findings.sort();
    findings
}

fn selecting(name: &str, action: &str) -> String {
    let selector = "{matchExpressions: [{key: tier, operator: In, values: [web, api]}]}";
    pod_policy(name, &format!("{{action: {action}, match: {{podSelector: {selector}}}, {RULES}}}"))
}

#[test]
fn a_template_that_comes_under_a_policy_is_judged() {
    let policies = selecting("p", "deny");
    assert_eq!(relabel(&policies, "db", "web"), DENIED);
    assert_eq!(relabel(&policies, "api", "web"), [""; 0]);
    assert_eq!(relabel(&policies, "web", "db"), [""; 0]);
}

#[test]
fn coming_under_a_warning_strands_no_old_offender() {
    let policies = selecting("p", "warn") + &pod_policy("all", &format!("{{{RULES}}}"));
    assert_eq!(relabel(&policies, "db", "web"), DENIED.map(|f| f.replacen("deny", "warn", 1)));
}

#[test]
fn a_template_that_leaves_an_exception_is_judged() {
    let policies = pod_policy("p", &format!("{{{RULES}}}"))
        + "---\n{apiVersion: podgate.dev/v1, kind: PolicyException, metadata: {name: e},
            spec: {rules: ['*'], reason: r, match: {podSelector: {matchLabels: {tier: db}}}}}";
    assert_eq!(relabel(&policies, "db", "web"), DENIED);
    assert_eq!(relabel(&policies, "api", "web"), [""; 0]);
}
