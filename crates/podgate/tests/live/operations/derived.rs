//! Webhook rules, permissions and audits that follow from policies which the chart never saw.

use podgate_testbed::{Api, eventually, pod, scenarios};
use serde_json::{Value, json};

use super::install::Install;
use super::{MUTATING, VALIDATING, create_resource, is_denied_for, on_host, pod_policy};

const UPGRADE: &str = "upgrade podgate deploy/chart --namespace podgate --reset-then-reuse-values";

/// Each call that podgate has registered itself, such as `policies.validate CREATE services`.
pub fn derived(api: &Api) -> Vec<String> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let webhooks =
        [MUTATING, VALIDATING].into_iter().flat_map(|path| list(&api.get(path).ok()["webhooks"]));
    let mut calls = Vec::new();
    for webhook in webhooks {
        let name = webhook["name"].as_str().unwrap().trim_end_matches(".podgate.dev");
        for rule in list(&webhook["rules"]).iter().filter(|_| name.contains('.')) {
            for operation in list(&rule["operations"]) {
                let call =
                    |resource: &Value| format!("{name} {operation} {resource}").replace('"', "");
                calls.extend(list(&rule["resources"]).iter().map(call));
            }
        }
    }
    calls
}

/// A ValidatingAdmissionPolicy and its binding. Bound to `Audit`, the API server's own copy of it
/// denies nothing.
fn policy(name: &str, resources: Value, param_kind: Value) -> [Value; 2] {
    let rule = json!({"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE"], "resources": resources});
    let object = |kind, spec| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec});
    let mut spec = json!({
        "matchConstraints": {"resourceRules": [rule]},
        "validations": [{"expression": "object.metadata.name != 'bad'", "message": "a bad name"}],
    });
    let mut binding = json!({"policyName": name, "validationActions": ["Audit"]});
    if !param_kind.is_null() {
        spec["paramKind"] = param_kind;
        binding["paramRef"] =
            json!({"name": "limits", "namespace": "team", "parameterNotFoundAction": "Allow"});
    }
    [object("ValidatingAdmissionPolicy", spec), object("ValidatingAdmissionPolicyBinding", binding)]
}

fn define(api: &Api, kind: &str, plural: &str) {
    api.apply(&format!(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: {plural}.example.com}},
          spec: {{group: example.com, scope: Namespaced, names: {{kind: {kind}, plural: {plural}}},
                 versions: [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema:
                   {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}]}}}}"
    ));
}

#[test]
#[ignore = "needs a control plane and helm"]
fn no_policy_goes_uncalled() {
    let install = Install::prepare();
    install.helm("install podgate deploy/chart --namespace podgate --create-namespace --set clusterFormats={admission-policy}");
    let [replica] = install.start();
    assert_eq!(derived(&install.api), [""; 0]);
    scenarios!(&install;
        a_workload_whose_crd_comes_later_is_judged,
        a_format_from_the_cluster_is_called_and_audited,
        a_wildcard_spares_the_system,
        a_missing_permission_is_named_until_it_is_granted,
    );

    let present = || replica.metric("podgate_webhook_configuration_present");
    assert_eq!(present(), 2.0);
    install.api.delete(VALIDATING).ok();
    eventually("a deleted configuration shows", || present() == 1.0);
}

fn a_workload_whose_crd_comes_later_is_judged(install: &Install) {
    let api = &install.api;
    let workloads =
        json!([{"group": "example.com", "kind": "Runner", "template": "spec.template"}]);
    create_resource(
        api,
        &pod_policy(
            "runners",
            json!({"podSecurity": {"level": "baseline"}, "workloads": workloads}),
        ),
    );
    define(api, "Runner", "runners");
    let runner = json!({
        "apiVersion": "example.com/v1", "kind": "Runner", "metadata": {"namespace": "team", "name": "a"},
        "spec": {"template": {"spec": on_host("team")["spec"]}},
    });
    eventually("it is denied", || is_denied_for(&api.dry_run().create(&runner), "hostPID"));

    // Helm neither conflicts with the derived rules nor removes them.
    let before = derived(api);
    assert_eq!(before, ["policies.validate CREATE runners", "policies.validate UPDATE runners"]);
    install.helm(UPGRADE);
    assert_eq!(derived(api), before);

    let status = install.podgate(&["status"]).ok().stdout;
    for shown in [
        "enforce; pods are refused",
        "valid until",
        "podgate answered",
        "runners (example.com)",
        "podgate-default.yaml",
    ] {
        assert!(status.contains(shown), "{shown}: {status}");
    }
    api.delete("/apis/podgate.dev/v1/podpolicies/runners").ok();
    eventually("its rules go with it", || derived(api).is_empty());
}

fn a_format_from_the_cluster_is_called_and_audited(install: &Install) {
    let api = &install.api;
    for object in policy("names", json!(["pods", "secrets"]), Value::Null) {
        api.create(&object).ok();
    }
    eventually("it is called", || derived(api) == ["policies.validate CREATE secrets"]);
    api.create(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": "team", "name": "bad"}})).ok();
    let results = install.podgate(&["audit", "-o", "json"]).ok().json()["results"].take();
    assert_eq!([&results[0]["kind"], &results[0]["findings"][0]["policy"]], ["Secret", "names"]);
}

fn a_wildcard_spares_the_system(install: &Install) {
    let api = &install.api;
    for object in policy("all", json!(["*"]), Value::Null).iter().chain(&policy(
        "nodes",
        json!(["nodes"]),
        Value::Null,
    )) {
        api.create(object).ok();
    }
    let has = |call: &str| derived(api).iter().any(|own| own == call);
    eventually("it is called", || {
        has("policies.validate CREATE services") && has("system.validate CREATE nodes")
    });
    for spared in ["leases", "events", "subjectaccessreviews", "podpolicies", "nodes", "pods"] {
        assert!(!has(&format!("policies.validate CREATE {spared}")), "{spared}");
    }
    api.dry_run().create(&pod("team", "web")).ok();
}

fn a_missing_permission_is_named_until_it_is_granted(install: &Install) {
    let api = &install.api;
    for object in
        policy("limits", json!(["pods"]), json!({"apiVersion": "v1", "kind": "ConfigMap"}))
    {
        api.create(&object).ok();
    }
    let rule = r#"{"apiGroups":[""],"resources":["configmaps"],"verbs":["get","list","watch"]}"#;
    eventually("status gives the rule", || install.podgate(&["status"]).stdout.contains(rule));
    install.helm(&format!("{UPGRADE} --set-json rbac.extraRules=[{rule}]"));
    eventually("nothing is missing", || install.podgate(&["status"]).code == 0);

    install.helm(&format!("{UPGRADE} --set features.bindings=false"));
    api.create(&pod_policy("racks", json!({"binding": {"copyNodeLabels": ["rack"]}}))).ok();
    eventually("the policy's status gives the rule", || {
        let policy = api.get("/apis/podgate.dev/v1/podpolicies/racks").body;
        let condition = &policy["status"]["conditions"][1];
        condition["type"] == "Permitted" && condition["message"].to_string().contains("nodes")
    });
}
