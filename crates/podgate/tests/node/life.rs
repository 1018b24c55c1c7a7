//! An install from its first day to its last. Each scenario starts where the one before ends.

use podgate_testbed::{Output, eventually, host_pid_pod, pod, workload};
use serde_json::{Value, json};

use crate::node::{BUSYBOX, Node, REPLICAS};
use crate::traffic::{enforces, unbroken_during};

const TYPO: &str =
    "{apiVersion: podgate.dev/v1, kind: PodPolicy, metadata: {name: more}, spec: {podSecurty: {}}}";
/// Judges Services too, so that there are derived rules to lift.
const MORE: &str = "{apiVersion: podgate.dev/v1, kind: PodPolicy, metadata: {name: more}, spec: {defaults: {labels: {tier: a}}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: services},
 spec: {validations: [{expression: 'object.metadata.name != \"bad\"'}], matchConstraints: {resourceRules:
   [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [services]}]}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: services},
 spec: {policyName: services, validationActions: [Deny]}}";
const BAD_SERVICE: &str = "create service clusterip bad --tcp 80 --namespace team --dry-run=server";

fn upgrade(node: &Node, flags: &str) -> Output {
    node.helm(&format!(
        "upgrade podgate deploy/chart --namespace podgate --reset-then-reuse-values {flags}"
    ))
}

fn replicas(node: &Node) -> Vec<Value> {
    node.get(&format!("pods {REPLICAS}"))["items"].as_array().unwrap().clone()
}

/// Waits until only the replicas of the newest revision are left, and all is well.
fn settled(node: &Node) {
    eventually("the rollout ends", || {
        replicas(node).len() == 2 && node.podgate("status").code == 0
    });
}

pub fn it_installs_in_warn_mode_and_then_enforces(node: &Node) {
    node.kubectl("create namespace team").ok();
    node.helm(
        "install podgate deploy/chart --namespace podgate --create-namespace --wait --set mode=warn \
         --set image.repository=localhost/podgate,image.tag=test,shutdownDelaySeconds=3,tls.overlap=3s \
         --set-file policies.tenants=examples/operations/tenants.yaml",
    )
    .ok();
    settled(node);
    let mut agent = host_pid_pod("team", "agent");
    agent["spec"]["containers"][0]["image"] = json!(BUSYBOX);
    let created = node.create(&workload("DaemonSet", &agent), "").ok();
    assert!(created.stderr.contains("would be denied"), "{created}");
    assert!(node.podgate("audit").exits(1).stdout.contains("pod-security/host-namespaces"));
    node.kubectl("delete daemonset/agent --namespace team --cascade=background").ok();

    upgrade(node, "--wait --set mode=enforce").ok();
    settled(node);
    enforces(node).unwrap();
    assert!(node.podgate("status").ok().stdout.contains("enforce; pods are refused"));
}

pub fn a_rolling_upgrade_and_a_rotation_lose_no_call(node: &Node) {
    let bundle = || {
        node.get("validatingwebhookconfiguration/podgate")["webhooks"][0]["clientConfig"]["caBundle"].take()
    };
    let (first, more) = (bundle(), node.write("more.yaml", MORE));
    unbroken_during(node, || {
        node.kubectl("annotate --namespace podgate secret podgate-tls podgate.dev/rotate=now").ok();
        upgrade(node, &format!("--wait --set-file policies.more={more}")).ok();
        settled(node);
        let length = |bundle: &Value| bundle.as_str().unwrap().len();
        eventually("one new CA is left", || {
            bundle() != first && length(&bundle()) < length(&first) * 3 / 2
        });
    });
    assert!(node.kubectl(BAD_SERVICE).exits(1).stderr.contains("policies.validate.podgate.dev"));
}

pub fn a_denial_and_a_change_are_explained(node: &Node) {
    let denied = node.create(&host_pid_pod("team", "agent"), "").exits(1);
    assert!(
        denied.stderr.contains("[policy tenants, rule pod-security/host-namespaces]"),
        "{denied}"
    );
    let mut web = pod("team", "web");
    web["spec"]["containers"][0]["image"] = json!(BUSYBOX);
    node.create(&workload("Deployment", &web), "").ok();
    node.kubectl("wait --namespace team --for condition=Available deployment/web --timeout 120s")
        .ok();
    let explained = node.podgate("explain deployment/web --namespace team").ok();
    assert!(explained.stdout.contains("labels.tier: \"a\" (by more)"), "{explained}");
    let logs = node.kubectl(&format!("logs {REPLICAS} --tail=-1")).ok();
    assert!(logs.stdout.contains(r#""message":"denied""#), "{logs}");
}

pub fn a_typo_fails_the_upgrade_and_survives_a_restart(node: &Node) {
    let typo =
        format!("--wait --timeout 10s --set-file policies.more={}", node.write("typo.yaml", TYPO));
    unbroken_during(node, || {
        let refused = upgrade(node, &typo).exits(1);
        assert!(refused.stderr.contains("podSecurty"), "{refused}");
        node.helm("rollback podgate --namespace podgate --wait").ok();
        settled(node);
        // The running replicas do not vet the files of an upgrade that changes how they are read.
        upgrade(node, &format!("{typo} --set extraArgs={{--cache-size=32}}")).exits(1);
    });

    node.kubectl(&format!("delete pods {REPLICAS}")).ok();
    eventually("the old revision serves again", || enforces(node).is_ok());
    eventually("the typo is reported", || node.podgate("status").stdout.contains("podSecurty"));
    node.helm("rollback podgate --namespace podgate --wait").ok();
    settled(node);
}

pub fn a_killed_replica_comes_back(node: &Node) {
    let holder = node.get("lease/podgate --namespace podgate")["spec"]["holderIdentity"].take();
    let leader = || {
        let leads = |pod: &Value| {
            holder.as_str().unwrap().starts_with(pod["metadata"]["name"].as_str().unwrap())
        };
        replicas(node).into_iter().find(leads).unwrap()["status"]["containerStatuses"][0].take()
    };
    let id = leader()["containerID"].as_str().unwrap().replace("containerd://", "");
    node.ctr(&format!("tasks kill --signal KILL {id}")).ok();
    eventually("it is restarted", || leader()["restartCount"] == 1 && leader()["ready"] == true);
    eventually("it enforces", || enforces(node).is_ok());
    settled(node);
}

pub fn the_emergency_step_lets_pods_in(node: &Node) {
    node.kubectl("scale --namespace podgate deployment/podgate --replicas 0").ok();
    let create = || node.create(&pod("team", "urgent"), "--dry-run=server");
    eventually("pods are refused", || create().stderr.contains("failed calling webhook"));
    assert!(node.podgate("status").exits(1).stdout.contains("refused before podgate answered"));

    node.kubectl("delete mutatingwebhookconfiguration,validatingwebhookconfiguration podgate").ok();
    eventually("all is admitted", || create().code == 0 && node.kubectl(BAD_SERVICE).code == 0);
    assert!(node.podgate("status").exits(2).stderr.contains("nothing is enforced"));

    upgrade(node, "--wait --force-conflicts").ok();
    settled(node);
    enforces(node).unwrap();
    node.kubectl(BAD_SERVICE).exits(1);
    node.podgate("audit").ok();
}

pub fn uninstalling_leaves_nothing_in_the_way(node: &Node) {
    node.helm("uninstall podgate --namespace podgate --wait").ok();
    eventually("all is admitted", || {
        node.create(&host_pid_pod("team", "a"), "--dry-run=server").code == 0
    });
    node.kubectl(BAD_SERVICE).ok();
    let left = || {
        node.kubectl("get all,leases,secrets,configmaps --namespace podgate --output name")
            .ok()
            .stdout
    };
    eventually("its namespace is empty", || left() == "configmap/kube-root-ca.crt\n");
}
