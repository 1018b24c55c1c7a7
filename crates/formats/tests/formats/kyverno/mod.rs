//! Kyverno's policies inside the engine. The conformance tests hold their language against the CLI.

mod cel;
mod limits;
mod look_ups;
mod rules;

const PODS: &str = "match: {any: [{resources: {kinds: [Pod]}}]}";
const WEB: &str = "{containers: [{name: web, image: 'nginx:latest'}]}";
const NO_LATEST: &str =
    "validate: {message: No latest, pattern: {spec: {containers: [{image: '!*:latest'}]}}}";

/// An enforced ClusterPolicy `p` with one rule `r` about pods.
fn policy(rule: &str) -> String {
    policy_with("validationFailureAction: Enforce", &format!("{PODS}, {rule}"))
}

fn policy_with(settings: &str, rule: &str) -> String {
    format!(
        "---\n{{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {{name: p}},
          spec: {{{settings}, rules: [{{name: r, {rule}}}]}}}}\n"
    )
}

/// `policy` as a Policy of the namespace `team`.
fn in_team(policy: &str) -> String {
    policy.replace("kind: ClusterPolicy, metadata: {", "kind: Policy, metadata: {namespace: team, ")
}

/// A `validate` that always denies, with this message.
fn says(message: &str) -> String {
    let condition =
        serde_json::json!({"key": format!("={message}"), "operator": "NotEquals", "value": ""});
    format!(
        "validate: {}",
        serde_json::json!({"message": format!("={message}"), "deny": {"conditions": [condition]}})
    )
}
