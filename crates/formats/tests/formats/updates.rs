//! What an update may and may not do to an old offender.

use podgate_engine::{Origin, Phase};
use serde_json::json;

use crate::support::{Policies, create, deployment, pod, pod_policy, update, with, yaml};

const RULES: &str = "podSecurity: {level: baseline}, images: {allow: [quay.io]}";
const OFFENDER: &str = "{hostPID: true, containers: [{name: a, image: nginx}]}";

#[test]
fn a_restart_is_denied_but_scaling_and_the_workloads_own_metadata_are_not() {
    let (policies, old) =
        (Policies::load(&pod_policy("p", &format!("{{{RULES}}}"))), deployment(OFFENDER));
    let review = |patch| policies.review(&update(&old, &with(&old, patch), ""));
    review(
        "{spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: now}}}}}",
    )
    .assert_denied("hostPID=true")
    .assert_denied("not from an allowed registry");
    review("{spec: {replicas: 9}, metadata: {finalizers: [], labels: {a: b}}}").assert_allowed();
}

#[test]
fn a_running_pod_cannot_be_relabelled_into_a_policy_that_it_breaks() {
    let selector = "{matchExpressions: [{key: tier, operator: In, values: [web, api]}]}";
    let policies = Policies::load(&pod_policy(
        "p",
        &format!("{{match: {{podSelector: {selector}}}, {RULES}}}"),
    ));
    for subresource in ["", "status"] {
        let relabel = |from, to| {
            let [old, new] = [from, to].map(|tier| {
                with(&pod(OFFENDER), &format!("{{metadata: {{labels: {{tier: {tier}}}}}}}"))
            });
            policies.review(&update(&old, &new, subresource))
        };
        relabel("db", "web")
            .assert_denied("hostPID=true")
            .assert_denied("not from an allowed registry");
        relabel("api", "web").assert_allowed();
        relabel("web", "db").assert_allowed();
    }
}

#[test]
fn an_update_cannot_add_a_toleration_that_an_override_forbids() {
    let policies =
        Policies::load(&pod_policy("p", "{overrides: {tolerations: [{key: gpu, value: small}]}}"));
    let tolerating = |more: &str| {
        pod(&format!(
            "{{containers: [{{name: a, image: a}}], tolerations: [{{key: gpu, value: small}}, {more}]}}"
        ))
    };
    let add = |more| {
        policies.admit(
            &update(&tolerating(""), &tolerating(more), ""),
            Phase::Validate,
            Origin::Webhook,
        )
    };
    add("{key: gpu, operator: Exists}").assert_denied("spec.tolerations[1] may not be added");
    add("{key: spot, operator: Exists}").assert_allowed();
}

#[test]
fn a_changed_bare_pod_can_be_applied_again() {
    let policies = Policies::load(&pod_policy(
        "p",
        "{defaults: {tolerations: [{key: spot, operator: Exists}]}, podSecurity: {level: restricted, fix: true},
          overrides: {nodeSelector: {pool: tenants}, imagePullPolicy: Always}}",
    ));
    let written = pod("{tolerations: [{key: gpu, operator: Exists}], nodeSelector: {pool: own}, containers:
        [{name: a, image: a, imagePullPolicy: Never, securityContext: {capabilities: {drop: [NET_RAW]}}}]}");
    let stored = policies.review(&create(&written)).object;
    assert_ne!(stored["spec"], written["spec"]);
    let again = policies.review(&update(&stored, &written, ""));
    assert_eq!(again.assert_allowed().object["spec"], stored["spec"]);

    // What the author really changes is left for the API server to judge.
    let mut changed = written.clone();
    changed["spec"]["containers"][0]["image"] = json!("b");
    let spec = &policies.review(&update(&stored, &changed, "")).object["spec"];
    assert_eq!(
        (&spec["containers"][0]["image"], &spec["nodeSelector"]),
        (&json!("b"), &yaml("{pool: tenants}"))
    );
}

#[test]
fn lifting_a_gate_and_narrowing_a_gated_pod_need_no_grant() {
    let policies = Policies::load(
        "{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {name: open}, spec: {volumes: ['*'],
          runAsUser: {rule: RunAsAny}, seLinux: {rule: RunAsAny}, fsGroup: {rule: RunAsAny}, supplementalGroups: {rule: RunAsAny}}}",
    );
    let gated = pod("{schedulingGates: [{name: queue}], containers: [{name: a, image: a}]}");
    let review = |patch| policies.review(&update(&gated, &with(&gated, patch), ""));
    review("{spec: {schedulingGates: null, nodeSelector: {pool: a}}}").assert_allowed();
    review("{spec: {schedulingGates: null, containers: [{name: a, image: b}]}}")
        .assert_denied("has a grant");
}
