//! The Helm chart and its values.

use podgate_testbed::{
    Identity, Program, eventually, path_of, pod, podgate, tool, workload, workspace,
};
use serde_json::{Value, json};

use super::derived::derived;
use super::install::{Install, SECRET};
use super::{MUTATING, VALIDATING, is_denied_for, on_host, pod_policy};

const TENANTS: &str = "--set-file policies.tenants=examples/operations/tenants.yaml";

#[test]
#[ignore = "needs a control plane and helm"]
fn it_installs_in_warn_mode_upgrades_to_enforce_and_uninstalls() {
    let install = Install::prepare();
    let (api, trial) = (&install.api, install.api.dry_run());
    install.helm(&format!(
        "install podgate deploy/chart --namespace podgate --create-namespace --set mode=warn {TENANTS}"
    ));
    let [replica] = install.start();
    let reply = trial.create(&on_host("team"));
    assert!(reply.is_ok() && reply.warnings.join(" ").contains("baseline"), "{reply:?}");
    let bundles = install.ca_bundles();
    an_audit_shows_what_enforcing_would_deny(&install);
    install.kill(replica);
    api.create(&on_host("team")).ok();

    install.helm(
        "upgrade podgate deploy/chart --namespace podgate --reset-then-reuse-values --set mode=enforce",
    );
    assert_eq!(install.ca_bundles(), bundles);
    eventually("it fails closed", || trial.create(&pod("team", "web")).code == 500);
    let replica = install.admit(install.spawn());
    assert!(is_denied_for(&trial.create(&on_host("team")), "hostPID"));

    the_scheduled_audit_writes_reports(&install);

    api.helm().run(&["uninstall", "podgate", "--namespace", "podgate"]).ok();
    eventually("pods are admitted again", || trial.create(&on_host("default")).is_ok());
    for path in
        [VALIDATING, MUTATING, SECRET, "/api/v1/namespaces/podgate/configmaps/podgate-state"]
    {
        assert_eq!(api.get(path).code, 404, "{path}");
    }
    assert_eq!(replica.probe("/healthz"), 200, "it was running, and put nothing back");
    api.get("/apis/podgate.dev/v1/podpolicies").ok();
}

fn an_audit_shows_what_enforcing_would_deny(install: &Install) {
    for namespace in ["default", "kube-system"] {
        install.api.create(&workload("DaemonSet", &on_host(namespace))).ok();
    }
    eventually("the policies are recorded", || install.podgate(&["audit"]).code != 2);
    let results = install.podgate(&["audit", "-o", "json"]).exits(1).json()["results"].take();
    let [only] = results.as_array().unwrap().as_slice() else { panic!("{results}") };
    assert_eq!(only["namespace"], "default");
    let denials = only["findings"].as_array().unwrap().iter().filter(|f| f["action"] == "deny");
    assert_eq!(Vec::from_iter(denials.map(|finding| &finding["policy"])), ["tenants"]);
}

fn the_scheduled_audit_writes_reports(install: &Install) {
    let api = &install.api;
    api.apply(
        "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
          metadata: {name: reports.openreports.io},
          spec: {group: openreports.io, scope: Namespaced, names: {kind: Report, plural: reports},
                 versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema:
                   {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}",
    );
    let reports = "/apis/openreports.io/v1alpha1/namespaces/team/reports";
    eventually("reports are served", || api.get(reports).is_ok());
    install.helm(
        "upgrade podgate deploy/chart --namespace podgate --reset-then-reuse-values --set audit.enabled=true",
    );
    let job = api.get("/apis/batch/v1/namespaces/podgate/cronjobs/podgate-audit").ok();
    let template = &job["spec"]["jobTemplate"]["spec"]["template"];
    install.run_to_end(template).ok();
    assert!(json!(api.list(reports)).to_string().contains("pod-security/host-namespaces"));
}

fn helm() -> Program {
    let helm = Program::new(tool("helm")).arg(workspace().join("deploy/chart"));
    helm.env("HOME", helm.path(""))
}

/// The objects that the chart renders with these values, as one text and as JSON.
fn rendered(values: &Value) -> (String, Vec<Value>) {
    let helm = helm().file("values.json", values.to_string());
    let text = helm
        .run(&[
            "template",
            "--namespace=podgate",
            "-f=values.json",
            "--set=image.repository=a",
            "podgate",
        ])
        .ok();
    let objects = podgate!().stdin(&text.stdout).run(&["mutate", "-o", "json", "-"]).ok();
    (text.stdout, objects.json_lines())
}

#[test]
#[ignore = "needs a control plane and helm"]
fn each_feature_has_the_requests_and_permissions_that_it_needs() {
    let install = Install::prepare();
    let api = &install.api;
    api.namespace("podgate", &[]);
    every_option_renders_objects_that_the_api_server_accepts(&install);

    api.namespace("yunikorn", &[]);
    api.create(&on_host("team")).ok();
    let node = json!({"name": "node-a", "labels": {"rack": "r7"}});
    api.create(&json!({"apiVersion": "v1", "kind": "Node", "metadata": node})).ok();
    let any = json!({"type": "RunAsAny"});
    let scc = json!({
        "apiVersion": "security.openshift.io/v1", "kind": "SecurityContextConstraints",
        "metadata": {"name": "plain"}, "volumes": ["projected"], "groups": ["system:serviceaccounts"],
        "runAsUser": any, "seLinuxContext": any, "fsGroup": any, "supplementalGroups": any,
    });
    let own = pod_policy("own", json!({"yunikorn": {}, "binding": {"copyNodeLabels": ["rack"]}}));
    install.helm(&format!(
        "install podgate deploy/chart --namespace podgate --set-json policies={}",
        json!({"scc": scc, "own": own})
    ));
    let [replica] = install.start();
    let mut web = pod("team", "web");
    web["spec"]["priorityClassName"] = json!("podgate");
    eventually("it mutates", || api.dry_run().create(&web).is_ok());
    let web = api.create(&web).ok();
    assert_eq!(web["metadata"]["annotations"]["openshift.io/scc"], "plain");
    assert_eq!(web["spec"]["schedulerName"], "yunikorn");

    let exec =
        api.post("/api/v1/namespaces/team/pods/agent/exec?command=sh&stdout=true", &json!({}));
    assert!(is_denied_for(&exec, "exec operation is not allowed"), "{exec}");

    let target = json!({"kind": "Node", "name": "node-a"});
    let binding = json!({"metadata": {"name": "web"}, "target": target});
    api.post(&format!("{}/binding", path_of(&web)), &binding).ok();
    assert_eq!(api.get(&path_of(&web)).ok()["metadata"]["annotations"]["rack"], "r7");
    let deployment = api.dry_run().create(&workload("Deployment", &pod("team", "web"))).ok();
    assert!(
        deployment["spec"]["template"].to_string().contains("yunikorn.apache.org/user.info"),
        "{deployment}"
    );
    let derived = derived(api);
    assert!(derived.contains(&"system.validate UPDATE pods/status".into()), "{derived:?}");
    assert!(!derived.iter().any(|call| call.ends_with("configmaps")), "{derived:?}");
    let log = replica.process.log();
    assert!(!log.contains("forbidden") && !log.contains("permission is missing"), "{log}");
}

fn every_option_renders_objects_that_the_api_server_accepts(install: &Install) {
    let on = |names: &[&str]| names.iter().map(|&name| (name, true)).collect::<Value>();
    let rule = json!({"apiGroups": [""], "resources": ["configmaps"], "verbs": ["list"]});
    let mut values = json!({
        "clusterFormats": ["admission-policy"], "replaceFormats": ["admission-policy"],
        "exceptionNamespaces": ["team"], "warnPolicies": ["*-next"],
        "defaultPolicy": null, "policyConfigMaps": ["more"], "yunikornNamespace": "team",
        "features": on(&["podStatus", "openshift", "yunikorn"]),
        "monitoring": on(&["podMonitor", "alerts", "dashboard"]),
        "audit": {"enabled": true, "reports": "wgpolicy", "extraRules": [rule]},
        "rbac": {"extraRules": [rule]}, "registry": {"credentialsSecret": "hub"},
        "image": {"pullSecrets": ["hub"]}, "tolerations": [{"operator": "Exists"}],
        "podLabels": {"a": "b"}, "podAnnotations": {"a": "b"}, "decisionLog": "off",
        "extraEnv": [{"name": "A", "value": "b"}], "extraArgs": ["--registry-timeout=2"],
        "extraVolumes": [{"name": "x", "emptyDir": {}}],
        "extraVolumeMounts": [{"name": "x", "mountPath": "/x"}],
    });
    let ca = Identity::generate().ca;
    for (tls, foreign_kinds) in [
        (json!({"source": "cert-manager", "clientCA": {"configMap": "ca", "names": ["a:b"]}}), 6),
        (json!({"source": "secret", "secretName": "mine", "caBundle": ca}), 2),
    ] {
        values["tls"] = tls;
        let (text, mut objects) = rendered(&values);
        assert!(!text.contains("secrets]"), "with mounted certificates it reads no Secret");
        podgate!().stdin(&text).run(&["check", "--level=restricted", "-"]).ok();
        let is_foreign = |object: &mut Value| {
            let version = object["apiVersion"].as_str().unwrap();
            version.starts_with("cert-manager.io") || version.starts_with("monitoring.coreos.com")
        };
        assert_eq!(objects.extract_if(.., is_foreign).count(), foreign_kinds);
        let kubectl = install.api.kubectl().stdin(podgate_testbed::json_lines(&objects));
        kubectl.run(&["create", "--dry-run=server", "--validate=strict", "-f", "-"]).ok();
    }
}

#[test]
#[ignore = "needs helm"]
fn a_mistaken_value_is_refused() {
    let unnamed = helm().run(&["template", "podgate"]).exits(1);
    assert!(unnamed.stderr.contains("set image.repository"), "{unnamed}");
    let helm = || helm().arg("--set=image.repository=a");
    helm().run(&["lint", "--strict"]).ok();
    let everything =
        r#"[{"apiGroups":["*"],"apiVersions":["*"],"operations":["*"],"resources":["*"]}]"#;
    for (flag, why) in [
        ("--set=mode=audit", "/mode"),
        ("--set=clusterFormats={kyverna}", "no format is named kyverna"),
        ("--set=replica=3", "replica"),
        ("--set=hostNetwork=true", "is the kubelet's"),
        ("--set=tls.source=secret", "tls.source=secret needs"),
        (&format!("--set-json=webhook.extraValidatingRules={everything}"), "resources/0"),
    ] {
        let output = helm().run(&["template", flag, "podgate"]).exits(1);
        assert!(output.stderr.contains(why), "{output}");
    }
}

#[test]
#[ignore = "needs a control plane and helm"]
fn the_source_of_certificates_can_change_with_no_conflict_and_no_gap() {
    let install = Install::prepare();
    let trial = install.api.dry_run();
    install.helm(
        "install podgate deploy/chart --namespace podgate --create-namespace --set tls.overlap=4s",
    );
    let [old] = install.start();
    let annotations = install.api.get(VALIDATING).ok()["metadata"]["annotations"].take();
    assert_eq!(annotations["admissions.enforcer/disabled"], "true");

    let own = Identity::for_host("podgate.podgate.svc");
    for (path, text) in
        [("tls/tls.crt", &own.certificate), ("tls/tls.key", &own.key), ("ca/ca.crt", &own.ca)]
    {
        install.mount(path, text);
    }
    let files = podgate!().file("ca.crt", &own.ca);
    install.helm(&format!(
        "upgrade podgate deploy/chart --namespace podgate --reset-then-reuse-values \
         --set tls.source=secret,tls.secretName=mine --set-file tls.caBundle={}",
        files.path("ca.crt").display()
    ));
    trial.create(&pod("team", "web")).ok();
    let _new = install.admit(install.spawn());
    assert!(install.ca_bundles().iter().all(|bundle| bundle.matches("BEGIN").count() == 2));
    install.kill(old);
    eventually("the old CA is dropped", || {
        install.ca_bundles() == [own.ca.clone(), own.ca.clone()]
    });
    trial.create(&pod("team", "web")).ok();
}

#[test]
#[ignore = "needs promtool"]
fn the_alerts_fire_when_they_should() {
    let promtool = Program::new("promtool").current_dir(workspace().join("deploy"));
    promtool.run(&["test", "rules", "alerts.test.yaml"]).ok();
}
