//! Gatekeeper's resources in a cluster where podgate first runs beside it, and then replaces it.

use podgate_testbed::gatekeeper::{constraint, template};
use podgate_testbed::{Api, eventually, pod, scenarios};
use serde_json::{Value, json};

use super::derived::derived;
use super::install::Install;
use super::is_denied_for;

const TEMPLATES: &str = "/apis/templates.gatekeeper.sh/v1/constrainttemplates";
const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

const LABELS: &str = r#"package labels
violation contains {"msg": sprintf("missing %v", [input.parameters.label])} if {
    not object.get(input.review.object.metadata, "labels", {})[input.parameters.label]
}"#;

const UNIQUE: &str = r#"package unique
violation contains {"msg": sprintf("the name is taken in %v", [namespace])} if {
    data.inventory.namespace[namespace][_].ConfigMap[input.review.name]
    namespace != input.review.namespace
}"#;

/// The CRDs that Gatekeeper's installation leaves behind, without their schemas.
fn define_kinds(api: &Api) {
    let kinds = [
        ("templates", "ConstraintTemplate", "constrainttemplates", "Cluster"),
        ("mutations", "Assign", "assign", "Cluster"),
        ("config", "Config", "configs", "Namespaced"),
    ];
    for (group, kind, plural, scope) in kinds {
        let group = format!("{group}.gatekeeper.sh");
        api.apply(&format!(
            "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: {plural}.{group}}},
              spec: {{group: {group}, scope: {scope}, names: {{kind: {kind}, plural: {plural}}},
                     versions: [{{name: v1, served: true, storage: true, subresources: {{status: {{}}}},
                       schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}]}}}}"
        ));
    }
}

/// Creates a resource once its kind is served and podgate knows what it depends on.
fn create(api: &Api, path: &str, object: &Value) {
    eventually("the resource is accepted", || api.post(path, object).is_ok());
}

fn constraints(kind: &str) -> String {
    format!("/apis/constraints.gatekeeper.sh/v1beta1/{kind}")
}

#[test]
#[ignore = "needs a control plane and helm"]
fn podgate_takes_over_from_gatekeeper() {
    let install = Install::prepare();
    let api = &install.api;
    define_kinds(api);
    create(api, TEMPLATES, &template("Labels", "v1", LABELS));
    install.helm("install podgate deploy/chart --namespace podgate --create-namespace --set clusterFormats={gatekeeper}");
    let [beside] = install.start();
    eventually("it leads", || beside.is_leader());
    let broken = template("Broken", "v1", "package broken\nviolation contains http.send({})");
    api.dry_run().post(TEMPLATES, &broken).ok();
    assert_eq!(api.get(&format!("{DEFINITIONS}/labels.constraints.gatekeeper.sh")).code, 404);
    assert_eq!(api.get(&format!("{TEMPLATES}/labels")).ok().get("status"), None);
    install.kill(beside);

    let rule = r#"{"apiGroups":[""],"resources":["configmaps"],"verbs":["get","list","watch"]}"#;
    install.helm(&format!(
        "upgrade podgate deploy/chart --namespace podgate --reset-then-reuse-values \
         --set replaceFormats={{gatekeeper}} --set-json rbac.extraRules=[{rule}]"
    ));
    let [_replica] = install.start();
    eventually("a broken template is refused", || {
        api.dry_run().post(TEMPLATES, &broken).message().contains("http.send is not supported")
    });
    scenarios!(&install;
        a_template_gets_its_crd_and_a_constraint_is_enforced_and_audited,
        a_mutator_changes_pods,
        a_rule_reads_the_synced_inventory,
    );
}

fn a_template_gets_its_crd_and_a_constraint_is_enforced_and_audited(install: &Install) {
    let api = &install.api;
    api.create(&pod("team", "old")).ok();
    eventually("it is created", || {
        api.get(&format!("{TEMPLATES}/labels")).ok()["status"]["created"] == true
    });
    let mut spec = json!({"match": {"kinds": [{"apiGroups": [""], "kinds": ["Pod"]}]}, "parameters": {"label": "owner"}});
    create(api, &constraints("labels"), &constraint("Labels", "owners", spec.clone()));
    eventually("it denies", || {
        is_denied_for(&api.dry_run().create(&pod("team", "web")), "[owners] missing owner")
    });
    let path = format!("{}/owners", constraints("labels"));
    eventually("it says so", || {
        let status = api.get(&path).ok()["status"]["byPod"][0].clone();
        status["enforced"] == true && status["observedGeneration"] == 1
    });
    let results = install.podgate(&["audit", "-n", "team", "-o", "json"]).json()["results"].take();
    let findings = results[0]["findings"].as_array().unwrap();
    assert!(findings.iter().any(|it| it["rule"] == "gatekeeper/Labels"), "{results:#}");

    spec["match"]["namespace"] = json!(["team"]);
    let slip = constraint("Labels", "slip", spec);
    eventually("a slip is refused", || {
        api.dry_run()
            .post(&constraints("labels"), &slip)
            .message()
            .contains("unknown field `namespace`")
    });
    api.delete(&path).ok();
    eventually("it is lifted", || api.dry_run().create(&pod("team", "web")).is_ok());
}

fn a_mutator_changes_pods(install: &Install) {
    let (api, path) = (&install.api, "/apis/mutations.gatekeeper.sh/v1/assign");
    let spec = json!({
        "applyTo": [{"groups": [""], "versions": ["v1"], "kinds": ["Pod"]}],
        "location": "spec.containers[name: *].imagePullPolicy",
        "parameters": {"assign": {"value": "Never"}},
    });
    create(
        api,
        path,
        &json!({"apiVersion": "mutations.gatekeeper.sh/v1", "kind": "Assign", "metadata": {"name": "pull"}, "spec": spec}),
    );
    eventually("it applies", || {
        api.dry_run().create(&pod("team", "web")).body["spec"]["containers"][0]["imagePullPolicy"]
            == "Never"
    });
    eventually("it says so", || {
        api.get(&format!("{path}/pull")).ok()["status"]["byPod"][0]["enforced"] == true
    });
}

fn a_rule_reads_the_synced_inventory(install: &Install) {
    let api = &install.api;
    api.namespace("gatekeeper-system", &[]);
    // The second version is one that no cluster serves.
    let synced = ["v1", "v1beta9"]
        .map(|version| json!({"group": "", "version": version, "kind": "ConfigMap"}));
    let config = json!({"apiVersion": "config.gatekeeper.sh/v1", "kind": "Config", "metadata": {"name": "config"}, "spec": {"sync": {"syncOnly": synced}}});
    create(api, "/apis/config.gatekeeper.sh/v1/namespaces/gatekeeper-system/configs", &config);
    create(api, TEMPLATES, &template("Unique", "v1", UNIQUE));
    let spec = json!({"match": {"kinds": [{"apiGroups": [""], "kinds": ["ConfigMap"]}], "namespaces": ["team"]}});
    create(api, &constraints("unique"), &constraint("Unique", "names", spec));
    eventually("it is called", || {
        derived(api).iter().any(|call| call.ends_with("CREATE configmaps"))
    });

    let map = |namespace| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": namespace, "name": "shared"}});
    api.dry_run().create(&map("team")).ok();
    api.create(&map("default")).ok();
    eventually("it sees the other", || {
        is_denied_for(&api.dry_run().create(&map("team")), "[names] the name is taken in default")
    });
}
