//! Image policy with a real registry, and with a real API server and its controllers.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crate::support::images::*;
use crate::support::registry::Store;
use podgate_testbed::mock::{Mock, Reply};
use podgate_testbed::{Api, ControlPlane, Review, eventually, path_of, workload, workspace};
use serde_json::{Value, json};

#[test]
#[ignore = "needs docker-registry and htpasswd"]
fn tags_are_pinned_with_a_password_and_a_private_ca() {
    let store = Store::new();
    let registry = store.with_passwords();
    let podgate = pinning(&registry.address).file("ca.crt", &store.ca);
    let pin = |tag| review(&podgate, &["--registry-ca", "ca.crt"], &Store::image(&registry, tag));

    assert!(
        review(&podgate, &[], &Store::image(&registry, "multi")).denial().contains("UnknownIssuer")
    );
    assert!(pin("multi").denial().contains("has no credentials"));
    podgate.file("config.json", docker_config(&registry.address, "wrong"));
    assert!(pin("multi").denial().contains("401 Unauthorized"));

    podgate.file("config.json", docker_config(&registry.address, PASSWORD));
    for (tag, digest) in &store.digests {
        assert_eq!(
            image_of(pin(tag).admitted()),
            format!("{}@{digest}", Store::image(&registry, tag))
        );
    }
    assert!(pin("absent").denial().ends_with("tag not found (404 Not Found)"));
}

#[test]
#[ignore = "needs docker-registry"]
fn a_server_pins_with_a_token_and_sees_renewed_credentials() {
    let store = Store::new();
    let (registry, (tag, digest)) = (store.with_tokens(), &store.digests[0]);
    let podgate =
        pinning(&registry.address).file("config.json", docker_config(&registry.address, "old"));
    let mut server = podgate.serve(&[&PIN[..], &["--log-level", "debug"]].concat());
    let request = Review::create(&running(&Store::image(&registry, tag)));
    assert!(server.mutate(&request).denial().contains("token service answered 401"));

    podgate.file("config.json", docker_config(&registry.address, PASSWORD));
    let pinned = server.mutate(&request).admitted().clone();
    assert_eq!(image_of(&pinned), format!("{}@{digest}", Store::image(&registry, tag)));
    server.validate(&Review::create(&pinned)).admitted();
    server.process.terminate();
    let log = server.process.log();
    assert!(!log.contains(PASSWORD) && !log.contains(&basic()["Basic ".len()..]), "{log}");
}

#[test]
#[ignore = "needs docker-registry"]
fn a_busy_registry_is_retried_and_one_that_is_slow_or_down_denies_with_the_cause() {
    let store = Store::new();
    let mut registry = store.open();
    let (podgate, image) = (pinning(&registry.address), Store::image(&registry, "multi"));

    registry.process.signal("STOP");
    let impatient = ["-p", "policy.json", "--resolve-tags", "--registry-timeout", "1"];
    let slow = podgate.review(&impatient, &[Review::create(&running(&image))]).remove(0);
    assert!(slow.denial().ends_with("timed out after 1s"), "{}", slow.message);
    registry.process.signal("CONT");
    review(&podgate, &[], &image).admitted();

    // The registry has no rate limit of its own; hosted ones put a gateway in front.
    let (behind, is_busy) = (registry.address.clone(), AtomicBool::new(true));
    let gateway = Mock::start(move |call| match is_busy.swap(false, Ordering::Relaxed) {
        true => Reply::new(429),
        false => Reply::new(307).header("Location", &format!("http://{behind}{}", call.target)),
    });
    let request = Review::create(&running(&image.replace(&registry.address, &gateway.address)));
    let retried = pinning(&gateway.address).review(&PIN, &[request]).remove(0);
    assert!(image_of(retried.admitted()).ends_with(&store.digests[0].1));

    drop(registry);
    assert!(review(&podgate, &[], &image).denial().contains("cannot connect: Connection refused"));
}

#[test]
#[ignore = "needs docker-registry and htpasswd"]
fn a_thousand_pods_with_one_tag_make_one_look_up() {
    let store = Store::new();
    let (registry, (tag, digest)) = (store.with_passwords(), &store.digests[0]);
    let podgate = pinning(&registry.address)
        .file("ca.crt", &store.ca)
        .file("config.json", docker_config(&registry.address, PASSWORD));
    let server = podgate
        .serve(&[&PIN[..], &["--registry-ca", "ca.crt", "--registry-cache", "600"]].concat());
    let pod = running(&Store::image(&registry, tag));
    thread::scope(|scope| {
        for _ in 0..50 {
            scope.spawn(|| {
                for _ in 0..20 {
                    let answer = server.post("/mutate?timeout=30s", &Review::create(&pod));
                    assert!(image_of(answer.admitted()).ends_with(digest));
                }
            });
        }
    });
    eventually("the look-up is logged", || registry.served("/manifests/") > 0);
    assert_eq!(registry.served("/manifests/"), 1);
}

#[test]
#[ignore = "needs docker-registry"]
fn the_release_example_pins_a_manifest() {
    let store = Store::new();
    let registry = store.open();
    let example = |name| {
        let text = std::fs::read_to_string(workspace().join(name)).unwrap();
        text.replace("localhost:5000", &registry.address).replace(":1.4", ":multi")
    };
    let [policy, manifest] = ["examples/images/pin.yaml", "examples/images/release.yaml"];
    let podgate =
        pinning(&registry.address).file(policy, example(policy)).file(manifest, example(manifest));
    let output = podgate.run(&["mutate", "--resolve-tags", "-p", policy, manifest]).ok();
    assert!(
        output.stdout.contains(&format!(
            "{}@{}",
            Store::image(&registry, "multi"),
            store.digests[0].1
        )),
        "{output}"
    );
}

#[test]
#[ignore = "needs a control plane"]
fn with_a_real_api_server_and_controllers() {
    let cluster = ControlPlane::builder().controllers(&["deployment", "replicaset"]).start();
    pods_are_mirrored_and_their_deployment_is_not(&cluster.api);
    image_streams_are_read_from_the_cluster(&cluster.api);
}

/// Waits for the rollout of `deployment`, checks that it made one ReplicaSet, and gives its pods.
fn rolled_out(api: &Api, deployment: &Value) -> Vec<Value> {
    let namespace = deployment["metadata"]["namespace"].as_str().unwrap();
    eventually("the Deployment has its pods", || {
        let stored = api.get(&path_of(deployment)).ok();
        stored["status"]["observedGeneration"] == stored["metadata"]["generation"]
            && stored["status"]["updatedReplicas"] == stored["spec"]["replicas"]
    });
    assert_eq!(api.list(&format!("/apis/apps/v1/namespaces/{namespace}/replicasets")).len(), 1);
    api.list(&format!("/api/v1/namespaces/{namespace}/pods?labelSelector=app%3Dweb"))
}

fn pods_are_mirrored_and_their_deployment_is_not(api: &Api) {
    const MIRRORED: &str = "mirror.test/hub/library/nginx:1.27";
    api.namespace("team", &[]);
    let mut elder = running("nginx:1.27");
    elder["metadata"]["name"] = json!("elder");
    api.create(&elder).ok();

    let rewrite = json!([{"from": "docker.io", "to": "mirror.test/hub"}]);
    let server = with_images(json!({"rewrite": rewrite, "allow": ["mirror.test"]}))
        .serve(&["-p", "policy.json"]);
    let resources = ["pods", "pods/ephemeralcontainers", "deployments", "replicasets"];
    server.webhooks(&resources).namespaces(&["team"]).register(api);

    let mut deployment = workload("Deployment", &running("nginx:1.27"));
    deployment["spec"]["replicas"] = json!(2);
    let created = api.create(&deployment).ok();
    let pods = rolled_out(api, &deployment);
    assert_eq!(pods.iter().map(image_of).collect::<Vec<_>>(), [MIRRORED; 2]);
    assert_eq!(pods[0]["metadata"]["annotations"]["original-image.podgate.dev/app"], "nginx:1.27");

    let relabel =
        |path: &str| api.patch(path, &json!({"metadata": {"labels": {"tier": "a"}}})).ok();
    let pod_path =
        format!("/api/v1/namespaces/team/pods/{}", pods[0]["metadata"]["name"].as_str().unwrap());
    assert_eq!(image_of(&relabel(&pod_path)), MIRRORED);
    assert_eq!(image_of(&relabel(&path_of(&elder))), "nginx:1.27");
    let stored = relabel(&path_of(&deployment));
    assert_eq!(stored["spec"], created["spec"]);
    assert_eq!(image_of(&stored["spec"]["template"]), "nginx:1.27");
    assert_eq!(stored["spec"]["template"]["metadata"].get("annotations"), None);
    assert_eq!(rolled_out(api, &deployment).len(), 2);

    let debugger =
        json!({"spec": {"ephemeralContainers": [{"name": "debug", "image": "busybox:1"}]}});
    let debugged = api.patch(&format!("{}/ephemeralcontainers", path_of(&elder)), &debugger).ok();
    assert_eq!(
        debugged["spec"]["ephemeralContainers"][0]["image"],
        "mirror.test/hub/library/busybox:1"
    );
    let outsider = workload("Deployment", &running("mirror.test.evil.test/app"));
    assert!(api.dry_run().create(&outsider).denial().contains("not from an allowed registry"));
}

fn image_streams_are_read_from_the_cluster(api: &Api) {
    api.namespace("shift", &[]);
    for (kind, plural, scope) in
        [("Image", "images", "Cluster"), ("ImageStream", "imagestreams", "Namespaced")]
    {
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let definition = json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.image.openshift.io")},
            "spec": {"group": "image.openshift.io", "scope": scope, "names": {"kind": kind, "plural": plural},
                     "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}]},
        });
        api.create(&definition).ok();
    }
    let resolved = format!("r.test/p/db@{}", sha256("db"));
    let stream = json!({
        "apiVersion": "image.openshift.io/v1", "kind": "ImageStream", "metadata": {"name": "db"},
        "spec": {"lookupPolicy": {"local": true}},
        "status": {"tags": [{"tag": "8", "items": [{"image": sha256("db"), "dockerImageReference": resolved}]}]},
    });
    let group = "/apis/image.openshift.io/v1";
    eventually("both kinds are served", || {
        api.get(group).body["resources"].as_array().is_some_and(|all| all.len() == 2)
    });
    eventually("the stream is stored", || {
        api.post(&format!("{group}/namespaces/shift/imagestreams"), &stream).is_ok()
    });

    let config = "{apiVersion: image.openshift.io/v1, kind: ImagePolicyConfig}";
    let podgate = podgate_testbed::podgate!().file("config.yaml", config).kubeconfig(api);
    let server = podgate.serve(&["-p", "config.yaml", "--kubeconfig", "kubeconfig"]);
    server.webhooks(&["pods", "deployments", "replicasets"]).namespaces(&["shift"]).register(api);

    let mut deployment = workload("Deployment", &running("db:8"));
    deployment["metadata"]["namespace"] = json!("shift");
    assert_eq!(image_of(&api.create(&deployment).ok()["spec"]["template"]), resolved);
    assert_eq!(image_of(&rolled_out(api, &deployment)[0]), resolved);
}
