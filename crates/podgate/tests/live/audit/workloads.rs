//! What an audit finds, and whom it blames.

use podgate_testbed::{Pods, eventually, json_lines, path_of, pod, podgate, workload};
use serde_json::{Value, json};

use super::{Cluster, anything, bind, with_host_pid};

const BASELINE: &[&str] = &["--level", "baseline"];

/// Each result as `Kind name pods: path (where it was seen), ...`, without generated names.
fn outline(results: &[Value]) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let finding = |finding: &Value| match text(&finding["seenIn"]).split_once(' ') {
        Some((kind, _)) => format!(" {} ({kind})", text(&finding["path"])),
        None => format!(" {}", text(&finding["path"])),
    };
    let line = |result: &Value| {
        let findings: String = result["findings"].as_array().unwrap().iter().map(finding).collect();
        format!("{} {} {}:{findings}", text(&result["kind"]), text(&result["name"]), result["pods"])
    };
    results.iter().map(line).collect()
}

fn owned_by(mut object: Value, api_version: &str, kind: &str, name: &str) -> Value {
    object["metadata"]["ownerReferences"] = json!([
        {"apiVersion": api_version, "kind": kind, "name": name, "uid": "1", "controller": true}
    ]);
    object
}

fn deploy(cluster: &Cluster, pod: &Value, replicas: usize) -> Value {
    let mut deployment = workload("Deployment", pod);
    deployment["spec"]["replicas"] = json!(replicas);
    cluster.api.create(&deployment).ok()
}

fn pods(cluster: &Cluster, namespace: &str, count: usize) -> Vec<Value> {
    let list = || cluster.api.list(&format!("/api/v1/namespaces/{namespace}/pods"));
    eventually("the pods are made", || list().len() == count);
    list()
}

pub fn pods_are_grouped_under_their_workloads(cluster: &Cluster) {
    let (api, offender) = (cluster.api, |name| with_host_pid(pod("shop", name)));
    api.namespace("shop", &[]);
    deploy(cluster, &offender("web"), 3);
    deploy(cluster, &offender("idle"), 0);
    pods(cluster, "shop", 3);
    api.create(&workload("CronJob", &offender("nightly"))).ok();
    api.create(&workload("StatefulSet", &pod("shop", "db"))).ok();
    api.create(&pod("shop", "bare")).ok();
    api.create(&owned_by(offender("static"), "v1", "Node", "node-1")).ok();
    // A claim to belong to an admitted workload waives nothing.
    api.create(&owned_by(offender("db-9"), "apps/v1", "StatefulSet", "db")).ok();
    // A finished run of an old template will never be admitted again.
    api.create(&workload("CronJob", &pod("shop", "mended"))).ok();
    let job = owned_by(workload("Job", &pod("shop", "run")), "batch/v1", "CronJob", "mended");
    api.create(&job).ok();
    let done = api.create(&owned_by(offender("run-1"), "batch/v1", "Job", "run")).ok();
    api.patch(&(path_of(&done) + "/status"), &json!({"status": {"phase": "Succeeded"}})).ok();

    assert_eq!(
        outline(&cluster.audit("shop", BASELINE, 1)),
        [
            "CronJob mended 0:",
            "CronJob nightly 0: spec.jobTemplate.spec.template.spec.hostPID",
            "Deployment idle 0: spec.template.spec.hostPID",
            "Deployment web 3: spec.template.spec.hostPID",
            "Pod bare 1:",
            "Pod static 1: spec.hostPID",
            "StatefulSet db 1: spec.hostPID (Pod)",
        ]
    );
    let text = cluster.podgate.run(&["audit", "--exit-zero"]).ok();
    for part in ["shop/web", "pod-security/host-namespaces", "pod-security/run-as-non-root"] {
        assert!(text.stdout.contains(part), "{part}: {text}");
    }
}

pub fn a_rollout_and_a_debug_container_add_their_findings(cluster: &Cluster) {
    let api = cluster.api;
    api.namespace("rollout", &[]);
    let web = deploy(cluster, &with_host_pid(pod("rollout", "web")), 1);
    let old = pods(cluster, "rollout", 1).remove(0);
    let debug =
        json!({"name": "debug", "image": "busybox", "securityContext": {"privileged": true}});
    let patch = json!({"spec": {"ephemeralContainers": [debug]}});
    api.patch(&(path_of_pod(&old) + "/ephemeralcontainers"), &patch).ok();
    // No pod ever becomes ready here, so the old revision stays.
    api.patch(&path_of(&web), &json!({"spec": {"template": {"spec": {"hostPID": null}}}})).ok();
    pods(cluster, "rollout", 2);
    assert_eq!(
        outline(&cluster.audit("rollout", BASELINE, 1)),
        ["Deployment web 2: spec.template.spec.hostPID (ReplicaSet) \
          spec.ephemeralContainers[0].securityContext.privileged (Pod)"]
    );

    api.patch(&path_of(&web), &json!({"spec": {"replicas": 0}})).ok();
    pods(cluster, "rollout", 0);
    assert_eq!(outline(&cluster.audit("rollout", BASELINE, 0)), ["Deployment web 0:"]);
}

/// The items of a list have no kind.
fn path_of_pod(pod: &Value) -> String {
    let [namespace, name] = ["namespace", "name"].map(|key| pod["metadata"][key].as_str().unwrap());
    format!("/api/v1/namespaces/{namespace}/pods/{name}")
}

pub fn a_pod_is_judged_as_it_was_submitted(cluster: &Cluster) {
    let api = cluster.api;
    api.namespace("who", &[]);
    deploy(cluster, &with_host_pid(pod("who", "web")), 1);
    pods(cluster, "who", 1);
    api.create(&with_host_pid(pod("who", "bare"))).ok();
    let policy = "{apiVersion: podgate.dev/v1, kind: PodPolicy, metadata: {name: p},
      spec: {podSecurity: {level: baseline},
             exempt: {users: [admin, 'system:serviceaccount:kube-system:replicaset-controller']}}}";
    cluster.podgate.file("who.yaml", policy);
    let results = cluster.audit("who", &["-p", "who.yaml"], 1);
    assert_eq!(outline(&results), ["Deployment web 1:", "Pod bare 1: spec.hostPID"]);
    cluster.audit("who", &["-p", "who.yaml", "--as", "admin"], 0);

    // A label that was set after the pods were admitted shows which will not come back.
    let label = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "baseline"}}});
    api.patch("/api/v1/namespaces/who", &label).ok();
    let results = cluster.audit("who", &["-p", "who.yaml", "--as", "admin"], 1);
    assert!(results.iter().all(|result| result["findings"][0]["policy"] == "namespace-labels"));
}

pub fn a_long_list_is_paged_and_agrees_with_check(cluster: &Cluster) {
    cluster.api.namespace("many", &[]);
    let mut written: Vec<_> = Pods::new(7).take(300).collect();
    for pod in &mut written {
        pod["metadata"]["namespace"] = json!("many");
        cluster.api.create(pod).ok();
    }
    let said = |results: &[Value]| {
        let of = |result: &Value| {
            let findings = result["findings"].as_array().unwrap().iter();
            let findings: Vec<_> = findings.map(|f| (&f["rule"], &f["message"])).collect();
            format!("{} {} {findings:?}", result["name"], result["allowed"])
        };
        results.iter().map(of).collect::<std::collections::BTreeSet<_>>()
    };
    let checked = podgate!()
        .stdin(json_lines(&written))
        .run(&["check", "--kubernetes-version=1.34", "-o", "json"])
        .exits(1);
    let audited = said(&cluster.audit("many", &[], 1));
    assert_eq!(audited.len(), written.len());
    assert_eq!(audited, said(checked.json()["results"].as_array().unwrap()));
}

pub fn other_kinds_own_pods_too(cluster: &Cluster) {
    let (api, offender) = (cluster.api, |name| with_host_pid(pod("custom", name)));
    api.namespace("custom", &[]);
    cluster.define("argoproj.io/v1alpha1", "Rollout", "rollouts", "Namespaced", anything());
    let mut rollout = workload("Deployment", &offender("canary"));
    (rollout["apiVersion"], rollout["kind"]) = (json!("argoproj.io/v1alpha1"), json!("Rollout"));
    api.create(&rollout).ok();
    let set = workload("ReplicaSet", &offender("canary-1"));
    api.create(&owned_by(set, "argoproj.io/v1alpha1", "Rollout", "canary")).ok();
    pods(cluster, "custom", 1);
    for name in ["step-1", "step-2"] {
        api.create(&owned_by(offender(name), "ci.example/v1", "Run", "build")).ok();
    }
    let operated = workload("DaemonSet", &offender("agent"));
    api.create(&owned_by(operated, "ops.example/v1", "Agent", "main")).ok();
    assert_eq!(
        outline(&cluster.audit("custom", BASELINE, 1)),
        [
            "DaemonSet agent 0: spec.template.spec.hostPID",
            "Rollout canary 1: spec.template.spec.hostPID",
            "Run build 2: spec.hostPID (Pod)",
        ]
    );
}

pub fn what_cannot_be_seen_is_an_error(cluster: &Cluster) {
    let typo = cluster.podgate.run(&["audit", "-n", "shpo"]).exits(2);
    assert!(typo.stderr.contains("namespace \"shpo\" not found"), "{typo}");

    let podgate = podgate!().kubeconfig(&cluster.api.as_user("guest", &[]));
    let refused = podgate.run(&["audit", "--exit-zero"]).exits(2);
    assert!(refused.stderr.contains("\"guest\" cannot list resource \"pods\""), "{refused}");

    let role = ["create", "clusterrole", "pods", "--verb=get,list", "--resource=pods,namespaces"];
    cluster.api.kubectl().run(&role).ok();
    bind(cluster.api, "guest", "pods");
    let partial = podgate.run(&["audit", "-n", "shop", "--exit-zero", "-o", "json"]).exits(2);
    assert!(partial.stderr.contains("cannot list resource \"deployments\""), "{partial}");
    assert!(partial.stdout.contains("pod-security/host-namespaces"), "{partial}");
}

pub fn the_clusters_own_policies_can_be_loaded(cluster: &Cluster) {
    let missing = cluster.podgate.run(&["audit", "--cluster-policies"]).exits(2);
    assert!(missing.stderr.contains("cannot list the cluster's podpolicies"), "{missing}");
    for (kind, plural) in [("PodPolicy", "podpolicies"), ("PolicyException", "policyexceptions")] {
        cluster.define("podgate.dev/v1", kind, plural, "Cluster", anything());
    }
    cluster.api.apply(
        "apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: tenants}
spec: {podSecurity: {level: baseline}}
---
apiVersion: podgate.dev/v1
kind: PolicyException
metadata: {name: legacy}
spec: {rules: [pod-security/host-namespaces], match: {namespaces: ['*']}, reason: Not moved yet}",
    );
    let results = cluster.audit("custom", &["--cluster-policies"], 0);
    let [finding] = results[0]["findings"].as_array().unwrap().as_slice() else {
        panic!("the default policy would add findings: {}", results[0])
    };
    assert_eq!([&finding["policy"], &finding["exception"]], ["tenants", "legacy"]);
    cluster.audit("custom", &["--cluster-policies", "--level", "restricted"], 1);
}

pub fn a_suggestion_admits_the_cluster(cluster: &Cluster) {
    // No exception of podgate's outranks a namespace's own label.
    let unlabel = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": null}}});
    cluster.api.patch("/api/v1/namespaces/who", &unlabel).ok();
    let policy = cluster.podgate.run(&["suggest", "--cluster"]).ok().stdout;
    cluster.podgate.file("suggested.yaml", policy).run(&["audit", "-p", "suggested.yaml"]).ok();

    let args = ["suggest", "--kubeconfig", "kubeconfig", "-n", "shop", "-o", "json"];
    let policy = cluster.podgate.run(&args).ok().json_lines();
    let web = policy.iter().filter(|object| object["spec"]["reason"] == "Needed by Deployment web");
    let scopes: Vec<_> = web.map(|exception| &exception["spec"]["match"]).collect();
    let scope = json!({"namespaces": ["shop"], "podSelector": {"matchLabels": {"app": "web"}}, "images": ["registry.example/app"]});
    assert_eq!(scopes, [&scope], "one exception serves the template and its three pods");
}

pub fn a_mirror_pod_is_judged_as_its_node_submits_it(cluster: &Cluster) {
    cluster.api.namespace("mirrors", &[]);
    let mut mirror = pod("mirrors", "etcd-a");
    mirror["metadata"]["annotations"] = json!({"kubernetes.io/config.mirror": "1"});
    mirror["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "v1", "kind": "Node", "name": "a", "uid": "1", "controller": true}]);
    mirror["spec"]["nodeName"] = json!("a");
    cluster.api.create(&mirror).ok();
    let policy = "{apiVersion: podgate.dev/v1, kind: PodPolicy, metadata: {name: a},
        spec: {podSecurity: {level: restricted}, exempt: {groups: ['system:nodes']}}}";
    cluster.podgate.file("nodes.yaml", policy);
    cluster.audit("mirrors", &["-p", "nodes.yaml"], 0);
    cluster.audit("mirrors", &["--level", "restricted"], 1);
    cluster.api.delete(&path_of(&mirror)).ok();
}

pub fn a_live_object_is_explained(cluster: &Cluster) {
    cluster.api.namespace("explained", &[]);
    let agent = cluster.api.create(&with_host_pid(pod("explained", "agent.v1"))).ok();
    let podgate = podgate!().kubeconfig(cluster.api);
    let explain = |name| podgate.run(&["explain", name, "-n", "explained", "--level", "baseline"]);
    for name in ["pod/agent.v1", "po/agent.v1", "Pods/agent.v1"] {
        let text = explain(name).exits(1).stdout;
        assert!(text.starts_with("Pod explained/agent.v1 (in the cluster): denied"), "{text}");
        assert!(text.contains("pod-security/host-namespaces"), "{text}");
    }
    assert!(explain("deploy/agent").exits(2).stderr.contains(r#""agent" not found"#));
    assert!(explain("runs.example.org/a").exits(2).stderr.contains("has no resource `runs`"));
    cluster.api.delete(&path_of(&agent)).ok();
}
