//! Kyverno's policies, taken from a cluster's own resources.

use podgate_testbed::{Api, eventually, pod, scenarios};
use serde_json::{Value, json};

use super::install::Install;
use super::is_denied_for;

/// As much of Kyverno's CRDs as lets the API server store their objects.
fn define_kinds(api: &Api) {
    for (group, kind, plural, scope) in [
        ("kyverno.io", "ClusterPolicy", "clusterpolicies", "Cluster"),
        ("kyverno.io", "Policy", "policies", "Namespaced"),
        ("kyverno.io", "PolicyException", "policyexceptions", "Namespaced"),
        ("policies.kyverno.io", "ValidatingPolicy", "validatingpolicies", "Cluster"),
    ] {
        api.apply(&format!(
            "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: {plural}.{group}}},
              spec: {{group: {group}, scope: {scope}, names: {{kind: {kind}, plural: {plural}}},
                     versions: [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema:
                       {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}]}}}}"
        ));
        eventually("the kind is served", || api.get(&format!("/apis/{group}/v1/{plural}")).is_ok());
    }
}

/// Creates an enforced policy with one rule `r`: a ClusterPolicy, or a Policy of `namespace`.
fn create_policy(api: &Api, namespace: Option<&str>, name: &str, kind: &str, mut rule: Value) {
    rule["name"] = json!("r");
    rule["match"] = json!({"any": [{"resources": {"kinds": [kind]}}]});
    let (kind, path) = namespace.map_or(("ClusterPolicy", "clusterpolicies".into()), |name| {
        ("Policy", format!("namespaces/{name}/policies"))
    });
    let spec = json!({"validationFailureAction": "Enforce", "rules": [rule]});
    let policy = json!({"apiVersion": "kyverno.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec});
    api.post(&format!("/apis/kyverno.io/v1/{path}"), &policy).ok();
}

fn denying(name: &str, message: &str) -> Value {
    let condition =
        json!({"key": "{{ request.object.metadata.name }}", "operator": "Equals", "value": name});
    json!({"validate": {"message": message, "deny": {"conditions": [condition]}}})
}

#[test]
#[ignore = "needs a control plane and helm"]
fn kyvernos_resources_are_enforced() {
    let install = Install::prepare();
    define_kinds(&install.api);
    install.helm(
        r#"install podgate deploy/chart --namespace podgate --create-namespace --set clusterFormats={kyverno} --set exceptionNamespaces={ops} --set-json rbac.extraRules=[{"apiGroups":[""],"resources":["configmaps","services"],"verbs":["get","list","watch"]}]"#,
    );
    let [_replica] = install.start();
    ["ops", "tenant"].iter().for_each(|name| drop(install.api.namespace(name, &[])));
    scenarios!(&install;
        a_pod_is_changed_with_what_a_config_map_says,
        another_kind_is_judged_by_a_list_and_audited,
        a_tenant_reaches_no_further_than_its_namespace,
        an_exception_counts_only_from_a_named_namespace,
    );
}

fn a_pod_is_changed_with_what_a_config_map_says(install: &Install) {
    let api = &install.api;
    let mut settings = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "ops", "name": "settings"}, "data": {"owner": "ann"}});
    api.create(&settings).ok();
    let context = json!([{"name": "c", "configMap": {"namespace": "ops", "name": "settings"}}]);
    let patch = json!({"metadata": {"labels": {"owner": "{{ c.data.owner }}"}}});
    create_policy(
        api,
        None,
        "owners",
        "Pod",
        json!({"context": context, "mutate": {"patchStrategicMerge": patch}}),
    );
    let owner =
        || api.dry_run().create(&pod("team", "web")).body["metadata"]["labels"]["owner"].clone();
    eventually("the label is added", || owner() == "ann");
    settings["data"]["owner"] = json!("bo");
    api.update(&settings).ok();
    eventually("the change is seen", || owner() == "bo");
}

fn another_kind_is_judged_by_a_list_and_audited(install: &Install) {
    let api = &install.api;
    let service = |name| json!({"apiVersion": "v1", "kind": "Service", "metadata": {"namespace": "team", "name": name}, "spec": {"type": "ExternalName", "externalName": "a.example"}});
    api.create(&service("first")).ok();
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["services"]});
    let check = json!({"expression": "size(resource.List('v1', 'services', 'team').items) == 0 || object.metadata.namespace != 'team'", "message": "one is enough"});
    let spec = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [check]});
    let policy = json!({"apiVersion": "policies.kyverno.io/v1", "kind": "ValidatingPolicy", "metadata": {"name": "few"}, "spec": spec});
    api.post("/apis/policies.kyverno.io/v1/validatingpolicies", &policy).ok();
    eventually("a second is denied", || {
        is_denied_for(&api.dry_run().create(&service("second")), "Policy few failed: one is enough")
    });
    let results = install.podgate(&["audit", "-o", "json"]).exits(1).json()["results"].take();
    let first = results.as_array().unwrap().iter().find(|result| result["name"] == "first");
    assert_eq!(first.unwrap()["findings"][0]["rule"], "kyverno/few");
}

fn a_tenant_reaches_no_further_than_its_namespace(install: &Install) {
    let api = &install.api;
    create_policy(api, Some("tenant"), "broken", "Pod", json!({"validate": {"patern": {}}}));
    let mut curious = denying("{{ c.data.owner }}", "{{ c.data.owner }}");
    curious["context"] =
        json!([{"name": "c", "configMap": {"namespace": "ops", "name": "settings"}}]);
    create_policy(api, Some("tenant"), "curious", "Pod", curious);
    eventually("it is in force", || {
        is_denied_for(&api.dry_run().create(&pod("tenant", "web")), "cannot read outside it")
    });
    api.dry_run().create(&pod("team", "web")).ok();
}

fn an_exception_counts_only_from_a_named_namespace(install: &Install) {
    let api = &install.api;
    let except = |namespace: &str| {
        let spec = json!({"exceptions": [{"policyName": "names", "ruleNames": ["r"]}], "match": {"any": [{"resources": {"kinds": ["Pod"]}}]}});
        let exception = json!({"apiVersion": "kyverno.io/v1", "kind": "PolicyException", "metadata": {"name": "e"}, "spec": spec});
        api.post(
            &format!("/apis/kyverno.io/v1/namespaces/{namespace}/policyexceptions"),
            &exception,
        )
        .ok();
    };
    except("team");
    create_policy(api, None, "names", "Pod", denying("bad", "a bad name"));
    let words = "resource Pod/team/bad was blocked due to the following policies \n\nnames:\n  r: a bad name";
    eventually("it is denied", || is_denied_for(&api.dry_run().create(&pod("team", "bad")), words));
    except("ops");
    eventually("it is waived", || api.dry_run().create(&pod("team", "bad")).is_ok());
}
