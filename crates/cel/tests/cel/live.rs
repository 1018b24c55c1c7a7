//! The recorded outcomes are kube-apiserver's. With `RECORD=1`, this test writes them.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use podgate_testbed::{ControlPlane, Https, eventually};
use serde_json::{Value, json};

use crate::recorded;

const API: &str = "admissionregistration.k8s.io/v1";

/// 1.34 runs these in a stored policy, but takes them in a new one only from 1.35.
const STORED_ONLY: [&str; 7] =
    [".sort(", ".sortBy(", ".slice(", ".flatten(", ".reverse(", ".distinct(", "lists.range("];

/// Validation `n` fails for the pod named `case-n`, and for no other.
fn policy<'a>(cases: impl Iterator<Item = (usize, &'a str)>) -> Value {
    let validation = |(n, expression)| json!({"expression": format!("object.metadata.name != 'case-{n}' || {}", recorded::probe(expression))});
    let pods = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]});
    json!({
        "apiVersion": API,
        "kind": "ValidatingAdmissionPolicy",
        "metadata": {"name": "expressions"},
        "spec": {"matchConstraints": {"resourceRules": [pods]}, "validations": cases.map(validation).collect::<Vec<_>>()},
    })
}

/// The first complaint about each expression that does not load, without its position.
fn refusals(cluster: &ControlPlane, cases: &[(usize, &str)]) -> HashMap<usize, String> {
    let reply = cluster.api.dry_run().create(&policy(cases.iter().copied()));
    assert_eq!(reply.code, 422, "{reply}");
    let refusal = |cause: &Value| {
        let index = cause["field"].as_str()?.split(['[', ']']).nth(1)?.parse::<usize>().ok()?;
        let first_line = cause["message"].as_str()?.lines().next()?;
        let complaint = match first_line.split_once("compilation failed: ERROR: <input>:") {
            Some((_, positioned)) => positioned.split_once(": ")?.1,
            None => first_line.split_once("program instantiation failed: ")?.1,
        };
        Some((cases[index].0, format!("refused: {complaint}")))
    };
    let causes = reply.body["details"]["causes"].as_array().cloned().unwrap_or_default();
    causes.iter().map(|cause| refusal(cause).unwrap_or_else(|| panic!("{cause}"))).collect()
}

#[test]
#[ignore = "needs kube-apiserver"]
fn the_api_server_gives_the_recorded_outcomes() {
    let cluster = ControlPlane::start();
    let cases: Vec<_> = recorded::cases().map(|(expression, _)| expression).enumerate().collect();
    let creatable = cases
        .iter()
        .filter(|(_, expression)| !STORED_ONLY.iter().any(|name| expression.contains(name)));
    let mut refused = refusals(&cluster, &creatable.copied().collect::<Vec<_>>());

    let stored = policy(cases.iter().copied().filter(|(n, _)| !refused.contains_key(n)));
    let key = BASE64_STANDARD.encode("/registry/validatingadmissionpolicies/expressions");
    let put = json!({"key": key, "value": BASE64_STANDARD.encode(stored.to_string())});
    Https::new(cluster.etcd_url(), "")
        .send("POST", "/v3/kv/put", &[], put.to_string().as_bytes())
        .ok();
    let binding = json!({
        "apiVersion": API,
        "kind": "ValidatingAdmissionPolicyBinding",
        "metadata": {"name": "expressions"},
        "spec": {"policyName": "expressions", "validationActions": ["Deny"]},
    });
    cluster.api.create(&binding).ok();

    let create = |n: usize| cluster.api.dry_run().create(&recorded::pod(&format!("case-{n}")));
    eventually("the policy is in force", || !create(0).is_ok());
    let outcome = |n| {
        let reply = create(n);
        recorded::outcome(
            reply
                .denial()
                .split_once("' resulted in error: ")
                .unwrap_or_else(|| panic!("{reply}"))
                .1,
        )
    };
    let found: Vec<_> =
        (0..cases.len()).map(|n| refused.remove(&n).unwrap_or_else(|| outcome(n))).collect();

    if std::env::var_os("RECORD").is_none() {
        return recorded::assert_outcomes(&found);
    }
    let mut lines = cases
        .iter()
        .zip(&found)
        .map(|((_, expression), found)| [expression, recorded::ARROW, found].concat());
    let rewrite = |line: &str| if recorded::is_case(line) { lines.next().unwrap() } else { line.to_owned() } + "\n";
    std::fs::write(
        "tests/cel/expressions.txt",
        recorded::FILE.lines().map(rewrite).collect::<String>(),
    )
    .unwrap();
}
