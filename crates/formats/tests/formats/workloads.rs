//! Each kind's pod template is found, wherever the object stands.

use crate::support::{Policies, pod_policy};
use podgate_document::{Arena, Draft, Node, Source};
use podgate_engine::Manifest;
use podgate_kubernetes::{ContainerKind, Workloads};
use serde_json::json;

#[test]
fn every_kind_is_judged_at_its_own_path() {
    let spec = "{podSecurity: {level: baseline}, workloads: [{group: example.com, kind: Task, template: spec.worker}]}";
    let policies = Policies::load(&pod_policy("p", spec));
    for (api_version, kinds, template) in [
        ("v1", "Pod", ""),
        ("v1", "PodTemplate", "template."),
        ("v1", "ReplicationController DeploymentConfig PodSecurityPolicyReview", "spec.template."),
        ("apps/v1", "ReplicaSet Deployment DaemonSet StatefulSet", "spec.template."),
        ("apps/v1beta2", "ReplicaSet Deployment DaemonSet StatefulSet", "spec.template."),
        ("extensions/v1beta1", "ReplicaSet Deployment DaemonSet Job", "spec.template."),
        ("batch/v1", "Job", "spec.template."),
        ("batch/v1", "CronJob", "spec.jobTemplate.spec.template."),
        ("batch/v2alpha1", "CronJob ScheduledJob", "spec.jobTemplate.spec.template."),
        ("batch/v2alpha1", "JobTemplate", "template.spec.template."),
        ("apps.openshift.io/v1", "DeploymentConfig", "spec.template."),
        (
            "security.openshift.io/v1",
            "PodSecurityPolicySubjectReview PodSecurityPolicySelfSubjectReview",
            "spec.template.",
        ),
        ("argoproj.io/v1alpha1", "Rollout", "spec.template."),
        ("serving.knative.dev/v1", "Service", "spec.template."),
        ("example.com/v1", "Task", "spec.worker."),
    ] {
        for kind in kinds.split(' ') {
            let path = format!("{template}spec.hostIPC");
            let mut object = path.rsplit('.').fold(json!(true), |inner, key| json!({key: inner}));
            (object["apiVersion"], object["kind"]) = (json!(api_version), json!(kind));
            let mut findings = policies.check(&object).findings;
            let is_removed = api_version.contains("beta")
                || api_version.ends_with("v2alpha1") && kind != "JobTemplate";
            if is_removed {
                assert_eq!(findings.remove(0), "deny request/api-version apiVersion", "{kind}");
            }
            assert_eq!(findings, [format!("deny pod-security/host-namespaces {path}")], "{kind}");
        }
    }
}

/// Each object of a document, after its path.
fn manifests(text: &str) -> Result<Vec<String>, String> {
    let (arena, source) = (Arena::new(), Source::new(text));
    let found = Manifest::all_in(Node::root(&arena, source.documents(&arena).unwrap()[0].value));
    found
        .map(|all| all.iter().map(|m| format!("{} {}", m.path, m.object)).collect())
        .map_err(|e| e.to_string())
}

#[test]
fn lists_are_opened_and_lend_their_kind() {
    let found = manifests(
        "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: PodList, items: [{spec: {}}]}]}",
    );
    assert_eq!(found.unwrap(), [r#"items[0].items[0] {"apiVersion":"v1","kind":"Pod","spec":{}}"#]);
    let unknown = manifests("{apiVersion: v1, kind: List, items: [{spec: {}}]}");
    assert_eq!(unknown.unwrap_err(), "items[0]: not a Kubernetes object: `kind` is not set");
}

#[test]
fn a_templates_parameters_take_their_values() {
    let found = manifests(
        "{apiVersion: template.openshift.io/v1, kind: Template,
          parameters: [{name: APP, value: db}, {name: HOST, value: 'true'}, {name: OPEN}],
          objects: [{apiVersion: v1, kind: Pod, name: '${APP}-${OPEN}', hostPID: '${{HOST}}'}]}",
    );
    assert_eq!(
        found.unwrap(),
        [r#"objects[0] {"apiVersion":"v1","kind":"Pod","name":"db-${OPEN}","hostPID":true}"#]
    );
}

#[test]
fn a_container_is_fetched_by_name_or_index_and_given_an_image() {
    let (arena, workloads) = (Arena::new(), Workloads::default());
    let source = Source::new(
        "{apiVersion: batch/v1, kind: Job, spec: {template: {spec: {
            containers: [{name: a, image: one}, {name: b, image: two}], initContainers: [{name: b, image: three}]}}}}",
    );
    let job = source.documents(&arena).unwrap()[0].value;
    let pod = workloads.pods(Node::root(&arena, job)).next().unwrap();
    assert_eq!(pod.container("b").unwrap().image().text(), "three");
    assert!(pod.container_at(ContainerKind::Init, 1).is_none());

    let mut draft = Draft::new(job);
    pod.container_at(ContainerKind::Regular, 1).unwrap().set_image(&mut draft, "new");
    assert_eq!(
        json!(draft.finish(&arena))["spec"]["template"]["spec"]["containers"][1]["image"],
        "new"
    );
}
