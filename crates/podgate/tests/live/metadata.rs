//! Bindings, YuniKorn and the `pod` commands, on a real control plane.

use std::sync::LazyLock;
use std::thread;

use crate::support::yunikorn::{ADDRESS, config_map, scheduler};
use podgate_testbed::{
    Api, ControlPlane, Server, eventually, path_of, pod, podgate, workload, workspace,
};
use serde_json::{Value, json};

static CLUSTER: LazyLock<ControlPlane> = LazyLock::new(|| {
    ControlPlane::builder().controllers(&["deployment", "replicaset"]).scheduler().start()
});

const APP_ID: &str = "yunikorn.apache.org/app-id";
const USER_INFO: &str = "yunikorn.apache.org/user.info";
const STATE: &str = "opencontrail.org/pod-state";

/// A server with one PodPolicy of this `spec`, called for `resources` in new namespaces.
fn serve(spec: &str, resources: &[&str], namespaces: &[&str]) -> Server {
    let api = &CLUSTER.api;
    let policy = format!(
        "{{apiVersion: podgate.dev/v1, kind: PodPolicy, metadata: {{name: p}}, spec: {spec}}}"
    );
    let podgate = podgate!().kubeconfig(api).file("policy.yaml", policy);
    let server = podgate.serve(&["-p", "policy.yaml", "--kubeconfig", "kubeconfig"]);
    server.webhooks(resources).namespaces(namespaces).register(api);
    server
}

fn node(api: &Api, name: &str, labels: Value) -> Value {
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels},
                      "status": {"allocatable": {"pods": "10"}, "capacity": {"pods": "10"}}});
    api.create(&node).ok();
    api.patch(&path_of(&node), &json!({"spec": {"taints": null}})).ok()
}

#[test]
#[ignore = "needs a control plane"]
fn the_scheduler_binds_a_pod_and_the_pod_carries_the_annotations() {
    let api = &CLUSTER.api;
    api.namespace("bound", &[]);
    let _server =
        serve("{binding: {copyNodeLabels: [rack]}}", &["pods/binding", "bindings"], &["bound"]);
    node(api, "n1", json!({"rack": "7"}));
    let mut web = pod("bound", "web");
    web["metadata"]["annotations"] = json!({"own": "kept"});
    web["spec"]["nodeSelector"] = json!({"rack": "7"});
    let annotations = |pod: &Value| {
        let task = format!("pod.{}", pod["metadata"]["uid"].as_str().unwrap());
        json!({"own": "kept", "podgate.dev/binding-host": "n1", "podgate.dev/task-id": task, "rack": "7"})
    };
    let created = api.create(&web).ok();
    eventually("the pod is bound", || api.get(&path_of(&web)).ok()["spec"]["nodeName"] == "n1");
    assert_eq!(api.get(&path_of(&web)).ok()["metadata"]["annotations"], annotations(&created));

    // A pod that no scheduler takes, bound by hand through the older resource.
    (web["metadata"]["name"], web["spec"]["schedulerName"]) = (json!("manual"), json!("nobody"));
    let created = api.create(&web).ok();
    let binding = |annotations| {
        json!({"apiVersion": "v1", "kind": "Binding", "target": {"name": "n1"},
               "metadata": {"name": "manual", "annotations": annotations}})
    };
    let bindings = "/api/v1/namespaces/bound/bindings";
    for path in [bindings, &format!("{}/binding", path_of(&web))] {
        let smuggled = api.post(path, &binding(json!({"kubernetes.io/config.mirror": "x"})));
        assert!(smuggled.denial().contains("may not add mirror pod annotation"), "{smuggled}");
    }
    api.post(bindings, &binding(json!({"own": "changed"}))).ok();
    let mut expected = annotations(&created);
    expected["own"] = json!("changed");
    assert_eq!(api.get(&path_of(&web)).ok()["metadata"]["annotations"], expected);
}

#[test]
#[ignore = "needs a control plane"]
fn yunikorn_labels_a_deployments_pods_and_follows_its_config_maps() {
    const REFUSED: &str = r#"{"allowed": false, "reason": "no root queue"}"#;
    const ALLOWED: &str = r#"{"allowed": true}"#;
    let api = &CLUSTER.api;
    let scheduler = scheduler(&[(200, REFUSED), (200, ALLOWED), (200, ALLOWED), (200, ALLOWED)]);
    for namespace in ["batch", "yunikorn"] {
        api.namespace(namespace, &[]);
    }
    // Before the server starts, so that it never knows another address.
    api.create(&config_map("yunikorn-defaults", json!({ADDRESS: scheduler.address}))).ok();
    let resources = ["pods", "deployments", "replicasets", "configmaps"];
    let _server = serve("{yunikorn: {}}", &resources, &["batch", "yunikorn"]);

    let alice = api.as_user("alice", &["system:masters"]);
    let mut web = workload("Deployment", &pod("batch", "web"));
    web["spec"]["replicas"] = json!(2);
    alice.create(&web).ok();
    let pods = || api.list("/api/v1/namespaces/batch/pods");
    eventually("both pods are made", || pods().len() == 2);
    // As `kubectl replace` does, this leaves out the annotation that the webhook added.
    web["spec"]["replicas"] = json!(3);
    eventually("the update meets no conflict", || api.update(&web).is_ok());
    eventually("a third pod is made", || pods().len() >= 3);
    assert_eq!(api.list("/apis/apps/v1/namespaces/batch/replicasets").len(), 1);
    for pod in pods() {
        let (labels, annotations) = (&pod["metadata"]["labels"], &pod["metadata"]["annotations"]);
        assert_eq!(pod["spec"]["schedulerName"], "yunikorn");
        assert_eq!([&labels[APP_ID], &labels["applicationId"]], ["yunikorn-batch-autogen"; 2]);
        let identity = r#"{"user":"alice","groups":["system:masters","system:authenticated"]}"#;
        assert_eq!(annotations[USER_INFO], identity);
    }
    web["spec"]["template"]["metadata"]["annotations"] = json!({USER_INFO: r#"{"user":"root"}"#});
    let borrowed = alice.update(&web);
    assert!(borrowed.denial().contains("is not allowed to set user annotation"), "{borrowed}");

    let broken = api.create(&config_map("yunikorn-configs", json!({"queues.yaml": "broken"})));
    assert!(broken.denial().contains("no root queue"), "{broken}");
    assert_eq!(scheduler.calls()[0].body, "broken");

    let id =
        || alice.dry_run().create(&pod("batch", "probe")).ok()["metadata"]["labels"][APP_ID].take();
    let unique = "admissionController.filtering.generateUniqueAppId";
    let configs = config_map("yunikorn-configs", json!({unique: "true"}));
    api.create(&configs).ok();
    eventually("the new ConfigMap takes effect", || id() == "batch-uniqueautogen");
    let frozen = json!({"data": {unique: "false", "service.enableConfigHotRefresh": "false"}});
    api.patch(&path_of(&configs), &frozen).ok();
    eventually("the edit takes effect", || id() == "yunikorn-batch-autogen");

    // With hot refresh off, no edit counts. The class is watched as the ConfigMap is, and is newer.
    api.patch(&path_of(&configs), &json!({"data": {unique: "true"}})).ok();
    let preemption = "yunikorn.apache.org/allow-preemption";
    api.create(&json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "value": 5,
                       "metadata": {"name": "calm", "annotations": {preemption: "false"}}}))
        .ok();
    let mut calm = pod("batch", "calm");
    calm["spec"]["priorityClassName"] = json!("calm");
    eventually("the API server knows the class", || alice.dry_run().create(&calm).is_ok());
    let metadata = alice.create(&calm).ok()["metadata"].take();
    assert_eq!(metadata["annotations"][preemption], "false");
    assert_eq!(metadata["labels"][APP_ID], "yunikorn-batch-autogen");
}

#[test]
#[ignore = "needs a control plane"]
fn the_mirror_pod_and_build_pods_are_accepted() {
    let api = &CLUSTER.api;
    let podgate = podgate!().in_examples();
    let uid = node(api, "control", json!({}))["metadata"]["uid"].take();
    let mirror = ["pod", "static", "static-pods/etcd.yaml", "--node=control", "--mirror", "-ojson"];
    for owner in [&[][..], &["--node-uid", uid.as_str().unwrap()]] {
        api.dry_run().create(&podgate.run(&[&mirror, owner].concat()).ok().json()).ok();
    }
    let stored = api.create(&podgate.run(&mirror).ok().json()).ok();
    let again = podgate.stdin(stored.to_string()).run(&[&mirror[..], &["--previous=-"]].concat());
    assert_eq!(again.ok().stderr, "kube-system/etcd-control: unchanged\n");

    api.namespace("builds", &[]);
    api.service_account("builds", "builder");
    let (secret, long) = (json!({"name": "login.example"}), "s".repeat(253));
    let strategies = [
        json!({"dockerStrategy": {"pullSecret": secret}}),
        json!({"sourceStrategy": {"env": [{"name": "BUILD_PRIVILEGED", "value": "false"}]}}),
        json!({"customStrategy": {"from": {"name": "builder"}, "exposeDockerSocket": true,
                                  "secrets": [{"secretSource": secret, "mountPath": "/login"}]}}),
    ];
    let sources = [
        json!({"binary": {}}),
        json!({"git": {"uri": "https://git.example/web", "ref": "main"}, "sourceSecret": secret,
               "images": [{}], "configMaps": [{"configMap": secret}],
               "secrets": [{"secret": secret}, {"secret": secret}, {"secret": {"name": long}}]}),
    ];
    for (strategy, source) in strategies.iter().flat_map(|it| sources.iter().map(move |s| (it, s)))
    {
        let build = json!({
            "apiVersion": "build.openshift.io/v1", "kind": "Build",
            "metadata": {"name": format!("{}b", "a.".repeat(126)), "namespace": "builds", "uid": "u-1"},
            "spec": {"strategy": strategy, "source": source, "resources": {"requests": {"memory": "2Gi"}},
                     "output": {"to": {"kind": "DockerImage", "name": "web"}, "pushSecret": secret}},
        });
        let args = ["pod", "build", "-", "-p", "builds/settings.yaml", "-ojson"];
        api.dry_run().create(&podgate.stdin(build.to_string()).run(&args).ok().json()).ok();
    }
}

#[test]
#[ignore = "needs a control plane"]
fn network_writes_once_and_loses_no_concurrent_update() {
    let api = &CLUSTER.api;
    let mut web = pod("default", "web");
    web["spec"]["schedulerName"] = json!("nobody");
    let (path, created) = (path_of(&web), api.create(&web).ok());
    let podgate = podgate!().kubeconfig(api).current_dir(workspace());
    let line = "pod network web --cni-result examples/network/cni-result.json --uuid 7d2e";
    let args: Vec<_> = line.split(' ').collect();

    assert_eq!(podgate.run(&args).ok().stdout, "default/web: recorded\n");
    let mut recorded = api.get(&path).ok();
    assert_eq!(podgate.run(&args).ok().stdout, "default/web: unchanged\n");
    assert_eq!(api.get(&path).ok(), recorded);
    let metrics = api.get("/metrics").text;
    let is_pod_patch = |line: &&str| {
        line.starts_with("apiserver_request_total{")
            && line.contains(r#"resource="pods",scope="resource",subresource="",verb="PATCH""#)
    };
    let patches: Vec<_> = metrics.lines().filter(is_pod_patch).collect();
    assert!(matches!(patches[..], [only] if only.ends_with(" 1")), "{patches:?}");

    let state = r#"{"uuid":"7d2e","macAddress":"02:42:0a:01:00:05","ipAddress":"10.1.0.5","gateway":"10.1.0.1"}"#;
    let metadata = recorded["metadata"].as_object_mut().unwrap();
    assert_eq!(metadata.remove("annotations"), Some(json!({STATE: state})));
    for key in ["resourceVersion", "managedFields"] {
        metadata[key] = created["metadata"][key].clone();
    }
    assert_eq!(recorded, created);

    let written = thread::scope(|scope| {
        let commands = scope.spawn(|| {
            for host in 1..=5 {
                podgate.run(&["pod", "network", "web", "--ip", &format!("10.2.0.{host}")]).ok();
            }
        });
        let rival = (0..).take_while(|_| !commands.is_finished()).map(|index| {
            api.patch(&path, &json!({"metadata": {"annotations": {format!("k{index}"): ""}}})).ok()
        });
        rival.count()
    });
    let annotations = api.get(&path).ok()["metadata"]["annotations"].take();
    assert_eq!(annotations.as_object().unwrap().len(), written + 1);
    assert!(annotations[STATE].as_str().unwrap().contains("10.2.0.5"), "{annotations}");

    let missing = podgate.run(&["pod", "network", "absent", "--ip", "10.2.0.1"]).exits(2);
    assert!(missing.stderr.contains(r#"pods "absent" not found"#), "{missing}");
}
