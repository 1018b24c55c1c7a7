//! What holds for every rule: scope, actions, workloads, updates and doubt.

use crate::support::{Policies, create, deployment, pod, pod_policy, update};
use podgate_engine::{Action, LoadOptions, Origin, Phase};
use serde_json::json;

const BARE: &str = "{containers: [{name: web, image: nginx}]}";
const HOST_PID: &str = "{hostPID: true, containers: [{name: web, image: nginx}]}";
const HOST_NAMESPACES: &str = "host namespaces (hostPID=true)";

fn baseline(rest: &str) -> Policies {
    Policies::load(&pod_policy("p", &format!("{{podSecurity: {{level: baseline}}, {rest}}}")))
}

#[test]
fn a_policy_covers_only_what_it_matches() {
    let request = create(&pod(HOST_PID));
    for covering in [
        "match: {namespaces: [other, 'te*']}",
        "match: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: team}}}",
        "match: {podSelector: {matchExpressions: [{key: app, operator: DoesNotExist}]}}",
        "exempt: {users: [bob], groups: [ops], runtimeClasses: [kata]}",
    ] {
        baseline(covering).review(&request).assert_denied(HOST_NAMESPACES);
    }
    for sparing in [
        "match: {namespaces: [other]}",
        "match: {namespaces: ['*'], excludeNamespaces: [team]}",
        "match: {namespaceSelector: {matchLabels: {tier: a}}}",
        "match: {podSelector: {matchLabels: {app: web}}}",
        "exempt: {users: [alice]}",
        "exempt: {groups: [dev]}",
    ] {
        baseline(sparing).review(&request).assert_allowed();
    }
    let mut sandboxed = pod(HOST_PID);
    sandboxed["spec"]["runtimeClassName"] = json!("kata");
    baseline("exempt: {runtimeClasses: [kata]}").review(&create(&sandboxed)).assert_allowed();
}

#[test]
fn warn_and_audit_report_and_change_nothing() {
    let policy = |action| {
        pod_policy(
            "p",
            &format!("{{action: {action}, podSecurity: {{level: restricted, fix: true}}}}"),
        )
    };
    let warned = Policies::load(&policy("warn")).review(&create(&pod(BARE)));
    let warning =
        warned.assert_allowed().assert_unpatched().response["warnings"][0].as_str().unwrap();
    assert!(
        warning.starts_with(
            r#"would violate PodSecurity "restricted:latest": allowPrivilegeEscalation"#
        )
    );

    let audited = Policies::load(&policy("audit")).review(&create(&pod(BARE)));
    assert_eq!(
        audited.assert_allowed().assert_unpatched().response["auditAnnotations"]["audit-violations"],
        warning
    );
    assert_eq!(audited.response.get("warnings"), None);
}

#[test]
fn a_rollout_reports_just_what_would_be_denied() {
    let policy = pod_policy("p", "{podSecurity: {level: restricted, fix: true}}");
    let policies =
        Policies::try_load(&policy, &LoadOptions { action: Action::Warn, ..Default::default() })
            .unwrap();
    let with_user =
        |pod| crate::support::with(&pod, "{spec: {securityContext: {runAsUser: 1000}}}");
    for phase in [Phase::Mutate, Phase::Validate] {
        let outcome = policies.admit(&create(&with_user(pod(BARE))), phase, Origin::Webhook);
        assert!(outcome.assert_allowed().assert_unpatched().findings.is_empty());
    }
    let outcome =
        policies.admit(&create(&with_user(pod(HOST_PID))), Phase::Validate, Origin::Webhook);
    assert_eq!(
        outcome.assert_allowed().findings,
        ["warn pod-security/host-namespaces spec.hostPID"]
    );
}

#[test]
fn a_workload_is_judged_by_its_future_pod_and_left_unchanged() {
    let policies =
        Policies::load(&pod_policy("p", "{podSecurity: {level: restricted, fix: true}}"));
    policies.review(&create(&deployment(BARE))).assert_allowed().assert_unpatched();
    let denied = policies.review(&create(&deployment(HOST_PID)));
    assert_eq!(
        denied.findings[1..],
        ["deny pod-security/host-namespaces spec.template.spec.hostPID"]
    );

    // Only a pod is given host ports for its host network.
    let networked = deployment(
        "{hostNetwork: true, containers: [{name: a, image: a, ports: [{containerPort: 80}]}]}",
    );
    baseline("").check(&networked).assert_denied(r#"hostPort (container "a" uses hostPort 80)"#);
}

#[test]
fn an_edited_manifest_has_podgates_changes_and_no_defaults() {
    let policies =
        Policies::load(&pod_policy("p", "{podSecurity: {level: restricted, fix: true}}"));
    let fixed = "{containers: [{name: web, image: nginx, securityContext: {allowPrivilegeEscalation: false,
        capabilities: {drop: [ALL]}, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}}]}";
    assert_eq!(policies.check(&deployment(BARE)).object, deployment(fixed));
    assert_eq!(policies.check(&pod(BARE)).object, pod(fixed));
}

#[test]
fn an_old_offender_can_be_relabelled_and_scaled_but_not_given_a_new_image() {
    let policies = baseline("");
    for (old, spec) in [(pod(HOST_PID), "/spec"), (deployment(HOST_PID), "/spec/template/spec")] {
        let mut new = old.clone();
        new["metadata"]["labels"] = json!({"a": "b"});
        if new["kind"] == "Deployment" {
            new["spec"]["replicas"] = json!(0);
        }
        policies.review(&update(&old, &new, "")).assert_allowed();
        new.pointer_mut(spec).unwrap()["containers"][0]["image"] = json!("other");
        policies.review(&update(&old, &new, "")).assert_denied(HOST_NAMESPACES);
    }
}

#[test]
fn a_mirror_pod_is_judged_but_never_patched() {
    let policies =
        Policies::load(&pod_policy("p", "{podSecurity: {level: restricted, fix: true}}"));
    let mut mirror = pod("{nodeName: a, containers: [{name: web, image: nginx}]}");
    mirror["metadata"]["annotations"] = json!({"kubernetes.io/config.mirror": "x"});
    policies.admit(&create(&mirror), Phase::Mutate, Origin::Webhook).assert_unpatched();
    policies.review(&create(&mirror)).assert_denied("runAsNonRoot != true");
}

#[test]
fn a_wrongly_typed_field_is_denied_rather_than_read_as_unset() {
    let quoted = "{containers: [{name: web, image: nginx, securityContext: {privileged: 'true'}}]}";
    let outcome = baseline("").review(&create(&pod(quoted)));
    assert_eq!(
        outcome.findings,
        ["deny request/malformed spec.containers[0].securityContext.privileged"]
    );
    let mut broken = deployment(BARE);
    broken["spec"] = json!([broken["spec"]]);
    assert_eq!(baseline("").check(&broken).findings, ["deny request/malformed spec"]);
}

#[test]
fn a_huge_pod_gets_a_small_answer() {
    let mut huge = pod(BARE);
    huge["spec"]["containers"] =
        (0..3000).map(|n| json!({"name": format!("c{n}"), "image": "a"})).collect();
    let restricted = |name, action| {
        pod_policy(name, &format!("{{action: {action}, podSecurity: {{level: restricted}}}}"))
    };
    let outcome = Policies::load(&(restricted("a", "deny") + &restricted("b", "warn")))
        .review(&create(&huge));
    outcome.assert_denied(r#""c63" and 2936 more must set"#);
    assert!(outcome.response.to_string().len() < 8000);
}

#[test]
fn a_broken_policy_fails_at_its_line() {
    let header = "apiVersion: podgate.dev/v1\nkind: PodPolicy\nmetadata: {name: p}\n";
    for (rest, error) in [
        (
            "spec:\n  podSecurty: {}",
            "5: spec.podSecurty: unknown field `podSecurty`; the nearest known field is `podSecurity`",
        ),
        (
            "spec:\n  podSecurity:\n    level: strict",
            "6: spec.podSecurity.level: unknown variant `strict`",
        ),
        (
            "spec:\n  podSecurity: {version: '1.30'}",
            r#"5: spec.podSecurity.version: must be "latest" or "v1.x""#,
        ),
        ("podSecurity: {}", "4: podSecurity: unknown field"),
        (
            "spec: {match: {podSelector: {matchExpressions: [{key: a, operator: In}]}}}",
            "need values",
        ),
    ] {
        let found = Policies::load_error(&format!("{header}{rest}"));
        assert!(found.contains(error), "{found}");
    }
    let twins = pod_policy("p", "{}") + &pod_policy("p", "{action: warn}");
    assert_eq!(Policies::load_error(&twins), "4: metadata.name: another PodPolicy is named `p`");
    assert!(
        Policies::load_error(&header.replace("PodPolicy", "PodPolicies"))
            .contains("the nearest is `PodPolicy`")
    );
}
