//! The testbed's own promises, against real control planes.

use podgate_testbed::{
    ControlPlane, Https, Identity, Pods, Version, Webhooks, eventually, free_port, path_of, pod,
    workload,
};
use serde_json::json;

#[test]
#[ignore = "needs a control plane: run scripts/test-live"]
fn a_current_control_plane_does_what_tests_rely_on() {
    let mut cluster = ControlPlane::builder()
        .mutating_admission_policy()
        .controllers(&["deployment", "replicaset"])
        .scheduler()
        .start();
    let api = cluster.api.clone();
    api.namespace("team", &[("pod-security.kubernetes.io/warn", "restricted")]);
    api.get("/apis/admissionregistration.k8s.io/v1beta1/mutatingadmissionpolicies").ok();

    for generated in Pods::new(1).take(500) {
        let reply = api.dry_run().create(&generated);
        assert!(reply.is_ok(), "{reply}\n{generated}");
    }

    let web = pod("team", "web");
    let warned = api.dry_run().create(&web).warnings;
    assert!(warned[0].starts_with(r#"would violate PodSecurity "restricted:latest""#));
    assert_eq!(api.get(&path_of(&web)).code, 404);
    assert!(api.as_user("guest", &[]).create(&web).denial().contains(r#"User "guest""#));
    let account = api.as_service_account("team", "default");
    let listed = account.kubectl().run(&["get", "pods"]).exits(1);
    assert!(listed.stderr.contains("system:serviceaccount:team:default"), "{listed}");

    api.apply(&workload("Deployment", &web).to_string());
    eventually("the scheduler finds no node for the Deployment's pod", || {
        let pods = api.list("/api/v1/namespaces/team/pods");
        pods.iter().any(|pod| pod["status"]["conditions"][0]["reason"] == json!("Unschedulable"))
    });

    let nobody =
        Https::new(&format!("https://127.0.0.1:{}", free_port()), &Identity::generate().ca);
    let registration = Webhooks::new(&nobody, &["pods"]).namespaces(&["team"]).register(&api);
    assert!(api.create(&web).message().contains(r#"failed calling webhook "mutate.podgate.dev""#));
    api.create(&pod("default", "elsewhere")).ok();
    registration.remove();
    api.create(&web).ok();

    cluster.stop_api_server();
    assert_eq!(api.get(&path_of(&web)).code, 0);
    cluster.start_api_server();
    api.delete(&path_of(&web)).ok();
}

#[test]
#[ignore = "needs a control plane: run scripts/test-live"]
fn the_old_control_plane_enforces_pod_security_policy() {
    let cluster = ControlPlane::builder().version(Version::V1_24).start();
    let refused = cluster.api.create(&pod("default", "web"));
    assert!(refused.denial().contains("PodSecurityPolicy"), "{refused}");
}
