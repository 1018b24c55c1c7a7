//! `podgate pod static`, beside a real kubelet.

use std::fs;

use podgate_testbed::eventually;
use serde_json::{Value, json};

use crate::node::{BUSYBOX, Node};

pub fn a_mirror_pod_is_what_the_kubelet_makes(node: &Node) {
    let container = json!({
        "name": "a", "image": BUSYBOX, "ports": [{"containerPort": 80}],
        "resources": {"limits": {"cpu": "0.5"}}, "volumeMounts": [{"name": "a", "mountPath": "/a"}],
    });
    let manifest = |name: &str, mut spec: Value| {
        (spec["containers"], spec["volumes"]) =
            (json!([container]), json!([{"name": "a", "emptyDir": {}}]));
        spec["terminationGracePeriodSeconds"] = json!(0);
        let metadata = json!({"name": name, "labels": {"app": name}});
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
        node.write(&format!("static-pods/{name}.json"), pod.to_string())
    };
    let refused = manifest("refused", json!({"serviceAccountName": "default"}));
    let tolerant = json!({"nodeName": "other", "hostNetwork": true, "tolerations": [{"key": "a", "operator": "Exists"}]});
    let uid = node.get("node/node")["metadata"]["uid"].take();
    let flags = format!("--node node --mirror --node-uid {} --output json", uid.as_str().unwrap());
    for (name, spec) in [("plain", json!({})), ("tolerant", tolerant)] {
        let (path, mirror) = (manifest(name, spec), format!("pod/{name}-node"));
        let predicted = node.podgate(&format!("pod static {path} {flags}")).ok().json();
        eventually("the kubelet mirrors it", || node.kubectl(&format!("get {mirror}")).code == 0);
        assert_eq!(comparable(predicted), comparable(node.get(&mirror)));
        fs::remove_file(path).unwrap();
    }

    let words = "static pods may not reference serviceaccounts";
    assert!(node.podgate(&format!("pod static {refused} {flags}")).exits(1).stderr.contains(words));
    assert!(fs::read_to_string(node.folder.join("log/kubelet")).unwrap().contains(words));
    fs::remove_file(refused).unwrap();
}

/// Leaves out the hash, which cannot be reproduced, and what the API server adds to any pod.
fn comparable(mut pod: Value) -> Value {
    let mut remove = |pointer, keys: &[&str]| {
        let fields = pod.pointer_mut(pointer).and_then(Value::as_object_mut).unwrap();
        fields.retain(|key, _| !keys.contains(&key.as_str()));
    };
    remove("", &["status"]);
    remove("/metadata", &["uid", "resourceVersion", "creationTimestamp", "generation"]);
    remove(
        "/metadata/annotations",
        &["kubernetes.io/config.hash", "kubernetes.io/config.mirror", "kubernetes.io/config.seen"],
    );
    remove("/spec", &["priority", "preemptionPolicy"]);
    pod
}
