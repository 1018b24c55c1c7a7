//! The webhook beside real controllers and the API server's own admission.

use podgate_testbed::{eventually, path_of, pod, workload};
use serde_json::{Value, json};

use crate::webhook::{api, guard, kubectl, privileged};

fn pods(namespace: &str) -> Vec<Value> {
    api().list(&format!("/api/v1/namespaces/{namespace}/pods"))
}

#[test]
#[ignore = "needs a control plane: run scripts/test-live"]
fn restarting_an_old_offender_is_denied_and_its_pod_stays() {
    api().namespace("restart", &[]);
    let mut deployment = workload("Deployment", &privileged("restart", "old"));
    deployment["spec"]["strategy"] = json!({"type": "Recreate"});
    api().create(&deployment).ok();
    eventually("its pod is stored", || pods("restart").len() == 1);
    let _server = guard(&["restart"], None);

    let refused = kubectl("restart", &["rollout", "restart", "deployment/old"]).exits(1);
    assert!(
        refused.stderr.contains("[policy default-baseline, rule pod-security/privileged]"),
        "{refused}"
    );
    assert_eq!(pods("restart").len(), 1);
    kubectl("restart", &["scale", "deployment/old", "--replicas=0"]).ok();
}

#[test]
#[ignore = "needs a control plane: run scripts/test-live"]
fn an_update_can_neither_enter_a_policy_that_it_breaks_nor_add_an_overridden_toleration() {
    api().namespace("update", &[]);
    api().create(&privileged("update", "root")).ok();
    let policy = json!({
        "match": {"podSelector": {"matchLabels": {"tier": "web"}}},
        "podSecurity": {"level": "baseline"},
        "overrides": {"tolerations": [{"key": "gpu", "value": "small"}]},
    });
    let _server = guard(&["update"], Some(policy));

    let refused = kubectl("update", &["label", "pod/root", "tier=web"]).exits(1);
    assert!(refused.stderr.contains("privileged=true"), "{refused}");

    let mut web = pod("update", "web");
    web["metadata"]["labels"] = json!({"tier": "web"});
    let mut stored = api().create(&web).ok();
    stored["spec"]["tolerations"]
        .as_array_mut()
        .unwrap()
        .push(json!({"key": "gpu", "operator": "Exists"}));
    let reply = api().update(&stored);
    assert!(reply.denial().contains("may not be added"), "{reply}");
}

#[test]
#[ignore = "needs a control plane: run scripts/test-live"]
fn a_changed_bare_pod_can_be_applied_again_from_either_side() {
    api().namespace("again", &[]);
    let policy = json!({
        "defaults": {"tolerations": [{"key": "spot", "operator": "Exists"}], "env": [{"name": "REGION", "value": "eu"}]},
        "overrides": {"nodeSelector": {"pool": "tenants"}, "imagePullPolicy": "Always"},
        "images": {"rewrite": [{"from": "docker.io", "to": "mirror.test"}]},
        "appArmor": {"profile": "runtime/default"},
        "podSecurity": {"level": "restricted", "fix": true},
    });
    let _server = guard(&["again"], Some(policy));
    for (name, side) in [("client", "--server-side=false"), ("server", "--server-side=true")] {
        let mut bare = pod("again", name);
        bare["spec"] = json!({
            "tolerations": [{"key": "gpu", "operator": "Exists"}],
            "nodeSelector": {"pool": "own"},
            "containers": [{
                "name": "app", "image": "nginx:1", "imagePullPolicy": "IfNotPresent",
                "env": [{"name": "URL", "value": "$(REGION).test"}],
                "securityContext": {"capabilities": {"drop": ["NET_RAW"]}, "appArmorProfile": {"type": "Unconfined"}},
            }],
        });
        let apply =
            || api().kubectl().stdin(bare.to_string()).run(&["apply", side, "-f", "-"]).ok();
        apply();
        let first = api().get(&path_of(&bare)).ok();
        apply();
        assert_eq!(api().get(&path_of(&bare)).ok()["spec"], first["spec"], "{name}");
    }
}

#[test]
#[ignore = "needs a control plane: run scripts/test-live"]
fn a_default_does_not_make_a_limit_range_refuse_a_pod() {
    api().namespace("limits", &[]);
    api().apply(
        "{apiVersion: v1, kind: LimitRange, metadata: {name: l, namespace: limits},
          spec: {limits: [{type: Pod, min: {cpu: 1m}, max: {memory: 300Mi}}, {type: Container, min: {cpu: 200m}}]}}",
    );
    let mut web = pod("limits", "web");
    web["spec"]["containers"][0]["resources"] = json!({"limits": {"memory": "128Mi"}});
    eventually("the LimitRange is in force", || {
        api().dry_run().create(&web).ok()["spec"]["containers"][0]["resources"]["requests"]["cpu"]
            == "200m"
    });
    let defaults = json!({"limits": {"cpu": "100m", "ephemeral-storage": "1Gi"}});
    let _server = guard(&["limits"], Some(json!({"defaults": {"resources": defaults}})));
    let limits = &api().create(&web).ok()["spec"]["containers"][0]["resources"]["limits"];
    assert_eq!(*limits, json!({"memory": "128Mi", "ephemeral-storage": "1Gi"}));
}

#[test]
#[ignore = "needs a control plane: run scripts/test-live"]
fn a_daemons_pod_keeps_the_controllers_toleration_and_its_author_hears_of_the_selector() {
    api().namespace("daemons", &[]);
    api().create(&json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "one"}})).ok();
    api().patch("/api/v1/nodes/one", &json!({"spec": {"taints": null}})).ok();
    let key = "node.kubernetes.io/not-ready";
    let brief =
        json!({"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 3});
    let overrides = json!({"tolerations": [brief], "nodeSelector": {"pool": "tenants"}});
    let _server = guard(&["daemons"], Some(json!({"overrides": overrides})));

    let reply = api().create(&workload("DaemonSet", &pod("daemons", "agent")));
    assert!(reply.warnings.iter().any(|warning| warning.contains("will stay Pending")), "{reply}");
    eventually("its pod is stored", || !pods("daemons").is_empty());
    let tolerations = pods("daemons")[0]["spec"]["tolerations"].as_array().unwrap().clone();
    let own: Vec<_> = tolerations.iter().filter(|toleration| toleration["key"] == key).collect();
    assert_eq!(own, [&json!({"key": key, "operator": "Exists", "effect": "NoExecute"})]);
}
