//! What a Binding gets, and what it may not carry onto its pod.

use crate::support::{Policies, create, pod_policy, yaml};
use podgate_engine::{Origin, Phase};
use serde_json::{Value as Json, json};

const WEB_PROFILE: &str = "container.apparmor.security.beta.kubernetes.io/web";
const CLUSTER: &str = "---
{apiVersion: v1, kind: Node, metadata: {name: n1, labels: {zone: a, rack: '7'}}}
---
apiVersion: v1
kind: Pod
metadata:
  {name: web, namespace: team, uid: u-1, labels: {tier: front},
   annotations: {container.apparmor.security.beta.kubernetes.io/web: runtime/default}}
spec:
  containers:
  - {name: web, ports: [{name: http, containerPort: 80, hostPort: 31000}, {containerPort: 81}]}
  - {name: proxy}
";

fn policy(spec: &str) -> Policies {
    Policies::load(&(pod_policy("p", spec) + CLUSTER))
}

fn bind(pod: &str, annotations: Json) -> Json {
    let mut request = create(&json!({
        "apiVersion": "v1", "kind": "Binding", "target": {"kind": "Node", "name": "n1"},
        "metadata": {"name": pod, "annotations": annotations},
    }));
    request["resource"] = json!({"version": "v1", "resource": "pods"});
    request["subResource"] = json!("binding");
    request
}

#[track_caller]
fn annotations(policies: &Policies, mut request: Json) -> Json {
    request["object"] = policies.review(&request).assert_allowed().object.clone();
    policies.review(&request).assert_allowed().assert_unpatched();
    request["object"]["metadata"]["annotations"].take()
}

#[test]
fn a_binding_gets_its_host_a_task_id_and_the_listed_node_labels() {
    let policies = policy("{binding: {copyNodeLabels: [zone, absent]}}");
    assert_eq!(
        annotations(&policies, bind("web", json!({"other": "kept", "zone": "forged"}))),
        yaml("{other: kept, zone: a, podgate.dev/binding-host: n1, podgate.dev/task-id: pod.u-1}")
    );
    let unpatched = policies.admit(&bind("web", Json::Null), Phase::Validate, Origin::Webhook);
    unpatched.assert_denied(r#"metadata.annotations[podgate.dev/binding-host] must be "n1""#);
}

#[test]
fn the_task_id_belongs_to_the_pod() {
    let task =
        |request| annotations(&policy("{binding: {}}"), request)["podgate.dev/task-id"].take();
    let mut elsewhere = bind("web", Json::Null);
    elsewhere["object"]["target"]["name"] = json!("n2");
    elsewhere["object"]["metadata"]["uid"] = json!("u-1");
    assert_eq!(task(elsewhere), task(bind("web", Json::Null)));
    assert_eq!(task(bind("unknown", Json::Null)), "pod.team.unknown");
}

#[test]
fn the_keys_can_be_those_of_kubernetes_mesos() {
    let policies = policy(
        "{binding: {hostAnnotation: k8s.mesosphere.io/bindingHost, taskAnnotation: k8s.mesosphere.io/taskId,
                    portAnnotationPrefix: k8s.mesosphere.io}}",
    );
    let expected = "{k8s.mesosphere.io/bindingHost: n1, k8s.mesosphere.io/taskId: pod.u-1,
        k8s.mesosphere.io/port_TCP_80: '31000', k8s.mesosphere.io/portName_TCP_http: '31000'}";
    assert_eq!(annotations(&policies, bind("web", Json::Null)), yaml(expected));
}

#[test]
fn a_pod_selector_reads_the_pods_labels() {
    let selecting = |tier| {
        let spec =
            format!("{{binding: {{}}, match: {{podSelector: {{matchLabels: {{tier: {tier}}}}}}}}}");
        annotations(&policy(&spec), bind("web", Json::Null))
    };
    assert_eq!(selecting("front")["podgate.dev/binding-host"], "n1");
    assert_eq!(selecting("back"), Json::Null);
}

#[test]
fn a_binding_meets_the_annotation_rules_of_an_update_with_no_policy() {
    let review = |pod, key: &str, value| policy("{}").review(&bind(pod, json!({key: value})));
    let proxy = "container.apparmor.security.beta.kubernetes.io/proxy";
    for pod in ["web", "unknown"] {
        review(pod, "kubernetes.io/config.mirror", "")
            .assert_denied("may not add mirror pod annotation");
        review(pod, proxy, "unconfined").assert_denied("may not add AppArmor annotations");
        let seccomp = "seccomp.security.alpha.kubernetes.io/pod";
        review(pod, seccomp, "nonsense").assert_denied("must be a valid seccomp profile");
        review(pod, seccomp, "runtime/default").assert_allowed();
        review(pod, "other", "x").assert_allowed().assert_unpatched();
    }
    let changed = review("web", WEB_PROFILE, "unconfined");
    changed.assert_denied("may not remove or update AppArmor annotations");
    assert_eq!(
        changed.findings,
        [format!("deny annotations/apparmor metadata.annotations[{WEB_PROFILE}]")]
    );
    // Kubernetes-Mesos sends all of a pod's annotations back.
    review("web", WEB_PROFILE, "runtime/default").assert_allowed();
}

#[test]
fn a_binding_cannot_undo_an_override_or_lend_an_identity() {
    let policies =
        policy("{overrides: {annotations: {owner: a}, labels: {tier: front}}, yunikorn: {}}");
    policies.review(&bind("web", json!({"owner": "a"}))).assert_allowed();
    policies
        .review(&bind("web", json!({"owner": "b"})))
        .assert_denied(r#"annotations.owner must be "a""#);
    let borrowed = bind("web", json!({"yunikorn.apache.org/user.info": "{}"}));
    policies.review(&borrowed).assert_denied("user info annotation change is not allowed");
    let mut relabelled = bind("web", Json::Null);
    relabelled["object"]["metadata"]["labels"] = json!({"tier": "back"});
    policies.review(&relabelled).assert_denied(r#"labels.tier must be "front""#);
}
