//! The install on a real control plane. There is no kubelet, so replicas run as local processes,
//! with the arguments of the chart's Deployment and a token of its service account.

mod chart;
mod continuity;
mod derived;
mod gatekeeper;
mod install;
mod kyverno;
mod manifest;
mod mistakes;
mod policies;
mod service;

use podgate_testbed::{Api, Reply, eventually, host_pid_pod};
use serde_json::{Value, json};

const VALIDATING: &str =
    "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/podgate";
const MUTATING: &str =
    "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/podgate";

fn resource(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "podgate.dev/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn pod_policy(name: &str, spec: Value) -> Value {
    resource("PodPolicy", name, spec)
}

/// Creates a custom resource, whose CRD may have only just been made.
fn create_resource(api: &Api, object: &Value) {
    eventually("the resource is created", || {
        let reply = api.create(object);
        assert!(matches!(reply.code, 201 | 404 | 503), "{reply}");
        reply.is_ok()
    });
}

/// Below `baseline`.
fn on_host(namespace: &str) -> Value {
    host_pid_pod(namespace, "agent")
}

fn is_denied_for(reply: &Reply, why: &str) -> bool {
    reply.code == 403 && reply.message().contains(why)
}

/// Waits for a condition, and shows with `--nocapture` how long that took.
fn timed(what: &str, condition: impl FnMut() -> bool) {
    let start = std::time::Instant::now();
    eventually(what, condition);
    println!("{what}: {:.1?}", start.elapsed());
}
