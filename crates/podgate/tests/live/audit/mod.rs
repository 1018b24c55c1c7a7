//! `podgate audit` and `podgate suggest --cluster`, against one real control plane.

mod reports;
mod workloads;

use podgate_testbed::{Api, ControlPlane, Program, eventually, podgate, scenarios, workspace};
use serde_json::{Value, json};

/// Each scenario has namespaces of its own.
struct Cluster<'a> {
    api: &'a Api,
    /// Has only the example's role.
    podgate: Program,
}

#[test]
#[ignore = "needs etcd, kube-apiserver, kube-controller-manager and kubectl"]
fn a_cluster_is_audited_with_only_the_documented_role() {
    let plane = ControlPlane::builder().controllers(&["deployment", "replicaset"]).start();
    let cluster = Cluster::new(&plane.api);
    scenarios!(&cluster;
        workloads::pods_are_grouped_under_their_workloads,
        workloads::a_rollout_and_a_debug_container_add_their_findings,
        workloads::a_pod_is_judged_as_it_was_submitted,
        workloads::a_long_list_is_paged_and_agrees_with_check,
        workloads::a_mirror_pod_is_judged_as_its_node_submits_it,
        workloads::a_live_object_is_explained,
        workloads::other_kinds_own_pods_too,
        workloads::what_cannot_be_seen_is_an_error,
        workloads::a_suggestion_admits_the_cluster,
        reports::are_written_only_when_they_change,
        reports::are_capped,
        reports::cover_cluster_scoped_objects_that_a_policy_matches,
        workloads::the_clusters_own_policies_can_be_loaded,
    );
}

impl<'a> Cluster<'a> {
    fn new(api: &'a Api) -> Self {
        let role = std::fs::read_to_string(workspace().join("examples/audit/role.yaml")).unwrap();
        api.apply(&role);
        bind(api, "auditor", "podgate-audit");
        Self { api, podgate: podgate!().kubeconfig(&api.as_user("auditor", &[])) }
    }

    /// The results of `audit -n NAMESPACE ARGS`.
    #[track_caller]
    fn audit(&self, namespace: &str, args: &[&str], code: i32) -> Vec<Value> {
        let output = self.podgate.run(&[&["audit", "-o", "json", "-n", namespace], args].concat());
        output.exits(code).json()["results"].as_array().expect("results").clone()
    }

    /// Installs a kind with this schema.
    fn define(&self, api_version: &str, kind: &str, plural: &str, scope: &str, schema: Value) {
        let (group, version) = api_version.split_once('/').expect("a group");
        let version = json!({
            "name": version, "served": true, "storage": true, "schema": {"openAPIV3Schema": schema},
        });
        let names = json!({"kind": kind, "plural": plural});
        let definition = json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{group}")},
            "spec": {"group": group, "scope": scope, "names": names, "versions": [version]},
        });
        self.api.create(&definition).ok();
        for (path, text) in [("/apis".into(), group), (format!("/apis/{api_version}"), plural)] {
            eventually("discovery lists the kind", || {
                let reply = self.api.get(&path);
                reply.is_ok() && reply.ok().to_string().contains(text)
            });
        }
    }
}

/// Gives `user` a ClusterRole that lets it list pods, and waits until it holds.
fn bind(api: &Api, user: &str, role: &str) {
    let (name, role, subject) =
        (format!("{user}-{role}"), format!("--clusterrole={role}"), format!("--user={user}"));
    api.kubectl().run(&["create", "clusterrolebinding", &name, &role, &subject]).ok();
    eventually("the binding holds", || api.as_user(user, &[]).get("/api/v1/pods?limit=1").is_ok());
}

fn anything() -> Value {
    json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

fn with_host_pid(mut pod: Value) -> Value {
    pod["spec"]["hostPID"] = json!(true);
    pod
}
