//! The copies that `serve` keeps of the objects that policies read.

use podgate_testbed::{
    Api, ControlPlane, Https, Review, Server, eventually, free_port, pod, podgate, scenarios,
};
use serde_json::json;

#[test]
#[ignore = "needs a control plane"]
fn look_ups_are_served_from_bounded_caches() {
    let cluster = ControlPlane::start();
    scenarios!(&cluster.api;
        one_watch_serves_many_namespaces,
        a_list_past_the_cache_size_denies_and_is_counted,
    );
}

/// Serves a policy that wants a parameter of this kind in each pod's namespace.
fn serve(api: &Api, kind: &str, args: &[&str]) -> Server {
    let policy = format!(
        "{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {{name: a}},
          spec: {{paramKind: {{apiVersion: v1, kind: {kind}}}, validations: [{{expression: 'params.metadata.name != \"off\"'}}],
            matchConstraints: {{resourceRules: [{{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}}]}}}}}}\n---
{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {{name: a}},
          spec: {{policyName: a, validationActions: [Deny], paramRef: {{selector: {{}}, parameterNotFoundAction: Deny}}}}}}"
    );
    let program = podgate!().kubeconfig(api).file("policy.yaml", policy);
    program.serve(&[&["--kubeconfig", "kubeconfig", "-p", "policy.yaml"], args].concat())
}

fn one_watch_serves_many_namespaces(api: &Api) {
    let server = serve(api, "ServiceAccount", &[]);
    let is_admitted =
        |index| server.validate(&Review::create(&pod(&format!("n{index}"), "web"))).allowed;
    for index in 0..80 {
        api.namespace(&format!("n{index}"), &[]);
        eventually("its account is seen", || is_admitted(index));
    }
    api.service_account("n79", "off");
    eventually("a change is seen", || !is_admitted(79));
    assert!(is_admitted(78));

    let metrics = api.get("/metrics").text;
    let of_watches = |line: &&str| {
        line.starts_with("apiserver_longrunning_requests")
            && line.contains(r#"resource="serviceaccounts""#)
    };
    let counts = metrics
        .lines()
        .filter(of_watches)
        .filter_map(|line| line.rsplit(' ').next()?.parse::<u32>().ok());
    assert!((2..20).contains(&counts.sum::<u32>()));
}

fn a_list_past_the_cache_size_denies_and_is_counted(api: &Api) {
    let address = format!("127.0.0.1:{}", free_port());
    let server = serve(api, "ConfigMap", &["--cache-size=1", "--metrics-listen", &address]);
    let add = |name: &str| {
        let metadata = json!({"namespace": "default", "name": name});
        let data = json!({"text": "a".repeat(600 << 10)});
        api.create(
            &json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}),
        )
        .ok();
    };
    let answer = || server.validate(&Review::create(&pod("default", "web")));
    add("first");
    answer().admitted();
    add("second");
    eventually("it no longer fits", || !answer().allowed);
    assert!(answer().denial().contains("raise --cache-size"));
    let metrics = Https::new(&format!("http://{address}"), "").get("/metrics").text;
    assert!(
        metrics.contains(r#"podgate_failed_look_ups_total{source="the API server"}"#),
        "{metrics}"
    );
}
