//! `podgate serve`, registered in a real API server and met through kubectl.

use std::sync::LazyLock;

use podgate_testbed::{
    Api, ControlPlane, Output, Server, eventually, path_of, pod, podgate, workload,
};
use serde_json::{Value, json};

static CLUSTER: LazyLock<ControlPlane> = LazyLock::new(|| {
    ControlPlane::builder().controllers(&["daemonset", "deployment", "replicaset"]).start()
});

const RESOURCES: &[&str] = &[
    "pods",
    "pods/ephemeralcontainers",
    "pods/status",
    "pods/resize",
    "daemonsets",
    "deployments",
    "replicasets",
];
const ENFORCE: &str = "pod-security.kubernetes.io/enforce";

pub fn api() -> &'static Api {
    &CLUSTER.api
}

/// Serves one PodPolicy, or the default policy, to these namespaces.
pub fn guard(namespaces: &[&str], policy: Option<Value>) -> Server {
    let mut podgate = podgate!().kubeconfig(api());
    if let Some(spec) = policy {
        let metadata = json!({"name": "tenants"});
        let policy = json!({"apiVersion": "podgate.dev/v1", "kind": "PodPolicy", "metadata": metadata, "spec": spec});
        podgate = podgate.file("policy.json", policy.to_string()).arg("-p").arg("policy.json");
    }
    let server = podgate.serve(&["--kubeconfig", "kubeconfig"]);
    server.webhooks(RESOURCES).namespaces(namespaces).register(api());
    server
}

pub fn kubectl(namespace: &str, args: &[&str]) -> Output {
    api().kubectl().run(&[&["--namespace", namespace], args].concat())
}

pub fn privileged(namespace: &str, name: &str) -> Value {
    let mut pod = pod(namespace, name);
    pod["spec"]["containers"][0]["securityContext"] = json!({"privileged": true});
    pod
}

#[track_caller]
fn assert_denied_as_privileged(message: &str, container: &str) {
    let why = format!(r#"container "{container}" must not set securityContext.privileged=true"#);
    assert!(message.contains(r#"admission webhook "validate.podgate.dev" denied"#), "{message}");
    assert!(message.contains(&why), "{message}");
}

#[test]
#[ignore = "needs a control plane: run scripts/test-live"]
fn kubectl_cannot_run_a_privileged_pod_or_debug_container() {
    api().namespace("run", &[]);
    let _server = guard(&["run"], None);

    let refused = kubectl("run", &["run", "root", "--image=nginx", "--privileged"]).exits(1);
    assert_denied_as_privileged(&refused.stderr, "root");
    assert_eq!(api().get("/api/v1/namespaces/run/pods/root").code, 404);

    let warned = kubectl("run", &["run", "web", "--image=nginx"]).ok();
    assert!(warned.stderr.contains(r#"would violate PodSecurity "restricted:latest""#), "{warned}");

    let debug =
        |profile| kubectl("run", &["debug", "web", "--image=busybox", "-c", "shell", profile]);
    assert_denied_as_privileged(&debug("--profile=sysadmin").exits(1).stderr, "shell");
    debug("--profile=baseline").ok();
    let stored = api().get("/api/v1/namespaces/run/pods/web").ok();
    assert_eq!(stored["spec"]["ephemeralContainers"][0]["name"], "shell");
}

#[test]
#[ignore = "needs a control plane: run scripts/test-live"]
fn a_fixed_pod_passes_the_servers_own_restricted_level() {
    api().namespace("fix", &[(ENFORCE, "restricted")]);
    assert!(api().create(&pod("fix", "bare")).denial().contains("violates PodSecurity"));
    let _server =
        guard(&["fix"], Some(json!({"podSecurity": {"level": "restricted", "fix": true}})));

    let stored = api().create(&pod("fix", "bare")).ok();
    let context = &stored["spec"]["containers"][0]["securityContext"];
    assert_eq!(context["allowPrivilegeEscalation"], false);
    assert_eq!(context["capabilities"]["drop"], json!(["ALL"]));

    kubectl("fix", &["debug", "bare", "--image=busybox", "--profile=baseline"]).ok();

    let mut windows = pod("fix", "windows");
    windows["spec"]["os"] = json!({"name": "windows"});
    api().create(&windows).ok();

    let mut root = pod("fix", "root");
    root["spec"]["securityContext"] = json!({"runAsNonRoot": false});
    assert!(api().create(&root).denial().contains("runAsNonRoot=false"));
}

#[test]
#[ignore = "needs a control plane: run scripts/test-live"]
fn a_deployment_stays_as_written_while_its_pods_are_fixed() {
    api().namespace("deploy", &[(ENFORCE, "restricted")]);
    let _server =
        guard(&["deploy"], Some(json!({"podSecurity": {"level": "restricted", "fix": true}})));

    let stored = api().create(&workload("Deployment", &pod("deploy", "web"))).ok();
    assert_eq!(stored["spec"]["template"]["spec"]["securityContext"], json!({}));
    eventually("its pod is stored", || !api().list("/api/v1/namespaces/deploy/pods").is_empty());
    assert_eq!(api().list("/apis/apps/v1/namespaces/deploy/replicasets").len(), 1);

    let refused = api().create(&workload("Deployment", &privileged("deploy", "root")));
    assert_denied_as_privileged(refused.denial(), "app");
}

#[test]
#[ignore = "needs a control plane: run scripts/test-live"]
fn an_old_offender_is_not_stranded() {
    api().namespace("old", &[]);
    let mut offender = privileged("old", "agent");
    offender["metadata"]["finalizers"] = json!(["example.com/cleanup"]);
    let term = json!({"topologyKey": "topology.kubernetes.io/zone", "labelSelector": {}});
    offender["spec"]["affinity"] =
        json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
    let deployment = workload("Deployment", &privileged("old", "agents"));
    api().create(&offender).ok();
    api().create(&deployment).ok();
    let policy = json!({
        "podSecurity": {"level": "restricted", "fix": true},
        "antiAffinity": {"topologyKeys": ["kubernetes.io/hostname"]},
    });
    let _server = guard(&["old"], Some(policy));

    kubectl("old", &["label", "pod/agent", "deployment/agents", "tier=legacy"]).ok();
    api().patch(&path_of(&deployment), &json!({"spec": {"replicas": 0}})).ok();
    let path = path_of(&offender);
    api().patch(&format!("{path}/status"), &json!({"status": {"phase": "Running"}})).ok();

    let upgrade = kubectl("old", &["set", "image", "pod/agent", "app=nginx:2"]).exits(1);
    assert_denied_as_privileged(&upgrade.stderr, "app");

    api().delete(&path).ok();
    api().patch(&path, &json!({"metadata": {"finalizers": null}})).ok();
    assert_eq!(api().get(&path).code, 404);
}

#[test]
#[ignore = "needs a control plane: run scripts/test-live"]
fn a_namespace_is_selected_by_its_labels_from_its_first_pod() {
    let names: Vec<_> = (0..10).map(|index| format!("tenant-{index}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let policy = json!({
        "match": {"namespaceSelector": {"matchLabels": {"tenant": "yes"}}},
        "podSecurity": {"level": "baseline"},
    });
    let _server = guard(&names, Some(policy));

    for name in &names {
        api().namespace(name, &[("tenant", "yes")]);
        assert_denied_as_privileged(api().create(&privileged(name, "root")).denial(), "app");
    }
    kubectl("default", &["label", "namespace", names[0], "tenant-"]).ok();
    eventually("the namespace is no longer selected", || {
        api().create(&privileged(names[0], "root")).is_ok()
    });
}
