//! One release decides the schema, feature gates, Pod Security's `latest` and CEL's libraries.

use podgate_engine::LoadOptions;
use podgate_kubernetes::Release;

use crate::support::{Policies, create, deployment, pod, pod_policy, with, yaml};

const APP: &str = "{containers: [{name: app, image: app}]}";

fn load(minor: u16, text: &str) -> Result<Policies, String> {
    let release = Release::v1(minor);
    Policies::try_load(
        text,
        &LoadOptions { release, default_policy: false, ..LoadOptions::default() },
    )
}

fn level(minor: u16, settings: &str) -> Policies {
    load(minor, &pod_policy("p", &format!("{{podSecurity: {settings}}}"))).unwrap()
}

#[test]
fn latest_is_the_release_and_a_named_version_stays() {
    let tuned = with(
        &pod(APP),
        "{spec: {securityContext: {sysctls: [{name: net.ipv4.tcp_rmem, value: '1'}]}}}",
    );
    level(31, "{level: baseline}")
        .check(&tuned)
        .assert_denied(r#"violates PodSecurity "baseline:latest": forbidden sysctls"#);
    level(32, "{level: baseline}").check(&tuned).assert_allowed();
    level(31, "{level: baseline, version: v1.32}").check(&tuned).assert_allowed();

    // An API server has no checks that are later than itself.
    let labels = "{pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/enforce-version: v1.32}";
    let namespace = format!(
        "{{apiVersion: v1, kind: Namespace, metadata: {{name: default, labels: {labels}}}}}"
    );
    load(31, &namespace)
        .unwrap()
        .check(&tuned)
        .assert_denied(r#""baseline:v1.32": forbidden sysctls"#);
}

#[test]
fn a_field_whose_gate_is_off_is_dropped_unless_a_cluster_has_stored_it() {
    let unmasked = pod(
        "{hostUsers: false, containers: [{name: app, image: app, securityContext: {procMount: Unmasked}}]}",
    );
    level(32, "{level: baseline}").check(&unmasked).assert_allowed();
    level(33, "{level: baseline}").check(&unmasked).assert_denied("procMount");
    let stored = with(&unmasked, "{metadata: {resourceVersion: '7'}}");
    level(32, "{level: baseline}").check(&stored).assert_denied("procMount");
}

#[test]
fn an_unknown_field_is_denied_on_files_with_what_was_meant() {
    for (minor, spec, advice) in [
        (
            37,
            "{containers: [{name: a, image: a, imagePullpolicy: Always}]}",
            "did you mean `imagePullPolicy`?",
        ),
        (
            37,
            "{containers: [{name: a, image: a, privileged: true}]}",
            "it may belong in `securityContext`",
        ),
        (
            37,
            "{containers: [{name: a, image: a, nodeSelector: {}}]}",
            "it belongs in the pod's `spec`",
        ),
        (
            37,
            "{securityContext: {capabilities: {}}}",
            "it belongs in a container's `securityContext`",
        ),
        (
            29,
            "{securityContext: {appArmorProfile: {type: RuntimeDefault}}}",
            "it needs Kubernetes 1.30, not 1.29",
        ),
        (36, "{workloadRef: {name: a}}", "Kubernetes 1.35 was the last to have it"),
    ] {
        let policies = load(minor, "").unwrap();
        for object in [pod(spec), deployment(spec)] {
            policies.check(&object).assert_denied("unknown field \"spec.").assert_denied(advice);
            policies.review(&create(&object)).assert_allowed();
        }
    }
}

#[test]
fn a_later_release_may_have_any_field() {
    let policies = level(99, "{level: baseline}");
    assert_eq!(
        policies.0.notes(),
        ["podgate knows Kubernetes 1.29 to 1.37, so 1.99 is judged as 1.37"]
    );
    let newer = pod(
        "{containers: [{name: a, image: a, securityContext: {capabilities: {ambient: [CHOWN]}}}]}",
    );
    let path = "spec.containers[0].securityContext.capabilities.ambient";
    let warning = format!("warn pod-security/unknown-field {path}");
    assert_eq!(
        policies.check(&newer).findings,
        [format!("warn request/unknown-field {path}"), warning.clone()]
    );
    assert_eq!(policies.review(&create(&newer)).findings, [warning]);
}

#[test]
fn an_api_version_that_is_not_served_is_denied_with_its_replacement() {
    for (minor, api_version, kind, why) in [
        (29, "batch/v1beta1", "CronJob", Some("was removed in Kubernetes 1.25; use batch/v1")),
        (24, "batch/v1beta1", "CronJob", None),
        (
            29,
            "extensions/v1beta1",
            "Ingress",
            Some("was removed in Kubernetes 1.22; use networking.k8s.io/v1"),
        ),
        (31, "flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema", None),
        (
            32,
            "flowcontrol.apiserver.k8s.io/v1beta3",
            "FlowSchema",
            Some("1.32; use flowcontrol.apiserver.k8s.io/v1"),
        ),
        (
            33,
            "resource.k8s.io/v1",
            "DeviceClass",
            Some("needs Kubernetes 1.34, not 1.33; use resource.k8s.io/v1beta2"),
        ),
        (37, "apps/v2", "Deployment", Some("is not in Kubernetes 1.37; use apps/v1")),
        (37, "example.com/v1", "Deployment", None),
        (37, "v1", "Route", None),
        // podgate runs these itself.
        (37, "policy/v1beta1", "PodSecurityPolicy", None),
    ] {
        let object =
            yaml(&format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: a}}}}"));
        let outcome = load(minor, "").unwrap().check(&object);
        match why {
            Some(why) => assert_eq!(
                outcome.assert_denied(why).findings,
                ["deny request/api-version apiVersion"]
            ),
            None => _ = outcome.assert_allowed(),
        }
    }
}

#[test]
fn a_policy_loads_only_where_its_release_can_run_it() {
    let compares =
        pod_policy("p", "{defaults: {tolerations: [{key: sla, operator: Gt, value: '900'}]}}");
    assert!(
        load(34, &compares)
            .err()
            .unwrap()
            .ends_with("this operator needs Kubernetes 1.35, not 1.34")
    );
    let tolerated = load(35, &compares).unwrap().check(&pod(APP));
    assert_eq!(tolerated.assert_allowed().object["spec"]["tolerations"][0]["operator"], "Gt");

    let includes = crate::prediction::validating("pods", "['web'].includes(object.metadata.name)");
    assert!(load(36, &includes).err().unwrap().contains("this needs Kubernetes 1.37, not 1.36"));
    load(37, &includes).unwrap().check(&pod(APP)).assert_allowed();

    let grouping = crate::prediction::mutating(
        "[JSONPatch{op: 'add', path: '/spec/schedulingGroup', value: {'podGroupName': 'g'}}]",
    );
    load(35, &grouping)
        .unwrap()
        .check(&pod(APP))
        .assert_denied(r#"unknown field "spec.schedulingGroup""#);
    let grouped = load(36, &grouping).unwrap().check(&pod(APP));
    assert_eq!(grouped.assert_allowed().object["spec"]["schedulingGroup"]["podGroupName"], "g");
}

#[test]
fn before_its_field_an_app_armor_profile_is_an_annotation() {
    let policies = load(29, &pod_policy("p", "{appArmor: {profile: runtime/default}}")).unwrap();
    let wanted = with(
        &pod(APP),
        "{metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/app: runtime/default}}}",
    );
    assert_eq!(policies.review(&create(&pod(APP))).assert_allowed().object, wanted);
    assert_eq!(policies.check(&pod(APP)).assert_allowed().object, wanted);
}

#[test]
fn an_scc_can_allow_the_token_volume_alone() {
    let scc = "{apiVersion: security.openshift.io/v1, kind: SecurityContextConstraints, metadata: {name: a},
        runAsUser: {type: RunAsAny}, seLinuxContext: {type: RunAsAny}, volumes: [serviceAccountToken],
        groups: [system:authenticated]}";
    let policies = Policies::load(scc);
    policies.check(&pod(APP)).assert_allowed();
    let other = with(
        &pod(APP),
        "{spec: {volumes: [{name: a, projected: {sources: [{secret: {name: a}}]}}]}}",
    );
    policies.check(&other).assert_denied("projected volumes are not allowed");
}
