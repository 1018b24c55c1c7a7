//! What a kubelet makes of a manifest.

use podgate_document::{Arena, Node, read_json};
use podgate_kubernetes::Release;
use podgate_kubernetes::static_pod::{Kubelet, Rejection, Source};
use serde_json::{Value as Json, json};

const HASH: &str = "kubernetes.io/config.hash";
const SEEN: &str = "kubernetes.io/config.seen";
const FILE: Kubelet = Kubelet {
    release: Release::NEWEST,
    node: "Node-A",
    source: Source::File("/etc/etcd.yaml"),
    seen: None,
};
const URL: Kubelet = Kubelet { source: Source::Url("https://pods.example/etcd"), ..FILE };

fn yaml(text: &str) -> Json {
    json!(podgate_document::Source::new(text).documents(&Arena::new()).unwrap()[0].value)
}

fn etcd(more: &str) -> Json {
    let spec = yaml(&format!("{{containers: [{{name: etcd, image: etcd}}], {more}}}"));
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "etcd"}, "spec": spec})
}

fn node<'a>(arena: &'a Arena, object: &Json) -> Node<'a> {
    Node::root(arena, read_json(arena, arena.format(object)).unwrap())
}

fn read(kubelet: Kubelet, manifest: &Json) -> Result<Json, String> {
    let arena = Arena::new();
    let read = kubelet.read(node(&arena, manifest));
    read.map(|pod| json!(pod.object())).map_err(|rejection| match rejection {
        Rejection::Invalid(invalid) => format!("invalid: {invalid}"),
        Rejection::Refers(invalid) => invalid.message,
    })
}

/// The new version, and whether it differs from `previous`.
fn succeed(previous: &Json, manifest: &Json) -> (Json, bool) {
    let arena = Arena::new();
    let previous = FILE.recall(node(&arena, previous)).unwrap();
    let pod = FILE.read(node(&arena, manifest)).unwrap();
    (json!(pod.succeeding(previous).object()), pod.differs_from(previous))
}

#[test]
fn a_file_pod_gets_its_name_node_hash_and_toleration() {
    let pod = read(FILE, &etcd("nodeName: other")).unwrap();
    let uid = pod["metadata"]["uid"].as_str().unwrap();
    assert!(uid.len() == 32 && uid.bytes().all(|b| b.is_ascii_hexdigit()), "{uid}");
    assert_eq!(
        pod["metadata"],
        json!({"name": "etcd-node-a", "namespace": "default", "uid": uid,
               "annotations": {HASH: uid, "kubernetes.io/config.source": "file"}})
    );
    assert_eq!(pod["spec"]["nodeName"], "Node-A");
    assert_eq!(pod["spec"]["tolerations"], yaml("[{operator: Exists, effect: NoExecute}]"));
    assert_eq!(pod["status"]["phase"], "Pending");

    let timed = etcd(
        "tolerations: [{operator: Exists, effect: NoExecute, tolerationSeconds: 5}, {key: a}]",
    );
    let tolerations = read(FILE, &timed).unwrap()["spec"]["tolerations"].take();
    assert_eq!(tolerations, yaml("[{operator: Exists, effect: NoExecute}, {key: a}]"));
}

#[test]
fn a_url_pod_keeps_a_given_uid_and_gets_no_toleration() {
    let mut manifest = etcd("");
    manifest["metadata"]["uid"] = json!("abc");
    let seen = Some("2030-01-01T00:00:00.5Z".parse().unwrap());
    let pod = read(Kubelet { seen, ..URL }, &manifest).unwrap();
    assert_eq!(pod["metadata"]["uid"], "abc");
    assert_eq!(
        pod["metadata"]["annotations"],
        json!({HASH: "abc", "kubernetes.io/config.source": "http", SEEN: "2030-01-01T00:00:00.500000000Z"})
    );
    assert_eq!(pod["spec"].get("tolerations"), None);
}

#[test]
fn the_uid_depends_on_the_pod_the_node_and_the_source_but_not_on_spelling() {
    let uid = |kubelet, more| read(kubelet, &etcd(more)).unwrap()["metadata"]["uid"].take();
    let usual = uid(FILE, "nodeSelector: {a: x, b: x}");
    assert_eq!(
        usual,
        uid(FILE, "restartPolicy: Always, hostPID: false, nodeSelector: {b: x, a: x}")
    );
    assert_ne!(usual, uid(FILE, "nodeSelector: {a: x}"));
    for other in
        [URL, Kubelet { node: "b", ..FILE }, Kubelet { source: Source::File("/b"), ..FILE }]
    {
        assert_ne!(usual, uid(other, "nodeSelector: {a: x, b: x}"));
    }
}

#[test]
fn the_first_api_reference_is_refused() {
    let volume = |source: &str| format!("volumes: [{{name: v, {source}}}]");
    let projected = |source| volume(&format!("projected: {{sources: [{{{source}: {{}}}}]}}"));
    let init = |field| format!("initContainers: [{{name: i, image: i, {field}}}]");
    for (more, what) in [
        ("serviceAccount: a, imagePullSecrets: [{name: a}]".into(), "serviceaccounts"),
        (volume("configMap: {name: a}") + ", imagePullSecrets: [{name: a}]", "secrets"),
        (volume("csi: {nodePublishSecretRef: {name: a}}"), "secrets"),
        (init("env: [{name: A, valueFrom: {secretKeyRef: {name: a}}}]"), "secrets"),
        (init("envFrom: [{configMapRef: {name: a}}]"), "configmaps"),
        (projected("configMap"), "configmaps"),
        ("resourceClaims: [{name: a}]".into(), "resourceclaims"),
        (volume("csi: {}"), "csidrivers (via CSI volumes)"),
        (volume("glusterfs: {}"), "endpoints (via glusterFS volumes)"),
        (volume("persistentVolumeClaim: {}"), "persistentvolumeclaims"),
        (volume("ephemeral: {}"), "persistentvolumeclaims (via ephemeral volumes)"),
        (projected("serviceAccountToken"), "serviceaccounts (via projected volumes)"),
        (projected("clusterTrustBundle"), "clustertrustbundles"),
        (projected("podCertificate"), "podcertificates"),
    ] {
        assert_eq!(read(FILE, &etcd(&more)), Err(format!("static pods may not reference {what}")));
    }
    assert!(read(FILE, &etcd(&projected("downwardAPI"))).is_ok());
}

#[test]
fn an_invalid_pod_is_refused_with_its_cause() {
    let changed = |pointer, value: Json| {
        let mut manifest = etcd("");
        *manifest.pointer_mut(pointer).unwrap() = value;
        manifest
    };
    let annotations = json!({"container.apparmor.security.beta.kubernetes.io/db": ""});
    for (manifest, cause) in [
        (changed("/kind", json!("Deployment")), "only v1 Pods"),
        (changed("/metadata", json!({})), "needs a name"),
        (changed("/metadata/name", json!("Etcd")), "lowercase RFC 1123 subdomain"),
        (
            changed("/metadata", json!({"name": "a", "annotations": annotations})),
            "container not found",
        ),
        (changed("/spec/containers", json!([])), "spec.containers: Required value"),
        (etcd("schedulingGates: [{name: a}]"), "until all schedulingGates have been cleared"),
        (
            changed(
                "/spec/containers",
                yaml("[{name: a, image: a, volumeMounts: [{name: b, mountPath: /b}]}]"),
            ),
            "Not found",
        ),
        (
            changed(
                "/spec/containers",
                yaml("[{name: a, image: a, resources: {requests: {cpu: 2}, limits: {cpu: 1}}}]"),
            ),
            "cpu limit of 1",
        ),
        (etcd("hostPID: 'true'"), "expected a boolean"),
        (etcd("initContainers: [{name: etcd, image: a}]"), "Duplicate value"),
    ] {
        let error = read(FILE, &manifest).unwrap_err();
        assert!(error.starts_with("invalid: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_new_version_keeps_the_kubelets_own_annotations() {
    let annotated = |annotations| {
        let mut manifest = etcd("");
        manifest["metadata"] = json!({"name": "etcd", "uid": "abc", "annotations": annotations});
        manifest
    };
    let old = annotated(json!({SEEN: "T1", "a": "1"}));
    for previous in [read(FILE, &old).unwrap(), old] {
        let (pod, has_changed) = succeed(&previous, &annotated(json!({SEEN: "T2", "b": "2"})));
        let expected =
            json!({SEEN: "T1", "b": "2", HASH: "abc", "kubernetes.io/config.source": "file"});
        assert_eq!((&pod["metadata"]["annotations"], has_changed), (&expected, true));
        assert!(!succeed(&previous, &annotated(json!({SEEN: "T2", "a": "1"}))).1);
    }
    assert!(succeed(&etcd(""), &etcd("hostPID: true")).1);
}

#[test]
fn the_mirror_pod_names_the_hash_and_is_owned_by_the_node() {
    let (arena, mut manifest) = (Arena::new(), etcd(""));
    manifest["metadata"]["ownerReferences"] = json!([{"kind": "Other"}]);
    let pod = FILE.read(node(&arena, &manifest)).unwrap();
    let metadata = json!(pod.mirror(Some("n-1")))["metadata"].take();
    assert_eq!(
        metadata["annotations"]["kubernetes.io/config.mirror"],
        metadata["annotations"][HASH]
    );
    let owner = "[{apiVersion: v1, kind: Node, name: Node-A, uid: n-1, controller: true}]";
    assert_eq!(metadata["ownerReferences"], yaml(owner));
    assert_eq!(json!(pod.mirror(None))["metadata"].get("ownerReferences"), None);
}

#[test]
fn a_real_kubelets_hash_and_the_clusters_additions_are_no_change() {
    let mut running = read(FILE, &etcd("")).unwrap();
    (running["metadata"]["uid"], running["metadata"]["annotations"][HASH]) =
        (json!("real"), json!("real"));
    let mut stored = running.clone();
    let (metadata, note) =
        (&mut stored["metadata"], "LimitRanger plugin set: cpu, memory request for container etcd");
    (metadata["resourceVersion"], metadata["annotations"]["kubernetes.io/limit-ranger"]) =
        (json!("7"), json!(note));
    metadata["annotations"]["kubernetes.io/config.mirror"] = json!("real");
    let spec = &mut stored["spec"];
    spec["containers"][0]["resources"] = yaml("{requests: {cpu: 100m, memory: 1Gi}}");
    (spec["priority"], spec["priorityClassName"], spec["preemptionPolicy"]) =
        (json!(10), json!("usual"), json!("Never"));

    for previous in [running, stored] {
        assert!(!succeed(&previous, &etcd("")).1, "{previous}");
        assert!(succeed(&previous, &etcd("hostNetwork: true")).1, "{previous}");
    }
}

#[test]
fn an_older_kubelet_runs_a_pod_that_refers_to_an_object() {
    let older = Kubelet { release: Release::v1(33), ..FILE };
    assert_eq!(
        read(older, &etcd("serviceAccountName: a")).unwrap()["spec"]["serviceAccountName"],
        "a"
    );
}
