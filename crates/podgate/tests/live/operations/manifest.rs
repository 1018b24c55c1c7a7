//! `deploy/install.yaml`, from applying it to deleting it.

use std::fs;

use podgate_testbed::{Program, eventually, pod, workload, workspace};
use serde_json::json;

use super::install::{Install, SECRET, decoded};
use super::{MUTATING, VALIDATING, is_denied_for, on_host};

#[test]
#[ignore = "needs helm"]
fn it_is_what_the_chart_generates() {
    let shell = Program::new("sh").env("PODGATE", env!("CARGO_BIN_EXE_podgate"));
    let deploy = workspace().join("deploy");
    shell.arg(&deploy).run(&["-c", r#"cp -R "$0" . && deploy/generate"#]).ok();
    for name in ["install.yaml", "chart/files/formats.json"] {
        let committed = fs::read_to_string(deploy.join(name)).unwrap();
        assert!(
            shell.read(&format!("deploy/{name}")) == committed,
            "{name} is out of date: run deploy/generate"
        );
    }
}

#[test]
#[ignore = "needs a control plane"]
fn it_installs_judges_spares_the_system_and_leaves_nothing_behind() {
    let install = Install::prepare();
    let (api, trial) = (&install.api, install.api.dry_run());
    install.apply();
    let replicas = install.start::<2>();

    // Replicas that start together agree on one CA, and on one leader.
    let bundle = decoded(&api.get(SECRET).ok()["data"]["ca.crt"]);
    assert_eq!(bundle.matches("BEGIN CERTIFICATE").count(), 1);
    assert_eq!(install.ca_bundles(), [bundle.clone(), bundle.clone()]);
    assert_eq!(replicas.iter().filter(|replica| replica.is_leader()).count(), 1);
    for replica in &replicas {
        assert_eq!(replica.process.log().matches("serving a new certificate").count(), 1);
    }

    // What it ships with only warns.
    let reply = trial.create(&on_host("team"));
    assert!(reply.is_ok() && reply.warnings.join(" ").contains("hostPID"), "{reply:?}");

    install.kubectl(&["apply", "-f", "examples/operations/tenants.yaml"]);
    eventually("both deny", || replicas.iter().all(|r| r.denies(&on_host("team"), "hostPID")));
    assert!(is_denied_for(&trial.create(&on_host("team")), "validate.podgate.dev"));
    assert!(is_denied_for(&trial.create(&workload("Deployment", &on_host("team"))), "hostPID"));
    let web = api.create(&pod("team", "web")).ok();
    let debug = json!({"name": "debug", "image": "a", "securityContext": {"privileged": true}});
    let patch = json!({"spec": {"ephemeralContainers": [debug]}});
    let path = format!("{}/ephemeralcontainers", podgate_testbed::path_of(&web));
    assert!(is_denied_for(&api.patch(&path, &patch), "privileged"));

    api.namespace("monitoring", &[]);
    let mut exporter = on_host("monitoring");
    exporter["metadata"]["labels"] = json!({"app": "node-exporter"});
    install.kubectl(&["apply", "-f", "examples/operations/node-exporter.yaml"]);
    eventually("the exception applies", || trial.create(&exporter).is_ok());
    assert!(is_denied_for(&trial.create(&on_host("monitoring")), "hostPID"));

    the_account_has_no_more_than_it_needs(&install);

    // With no replica left to put the bundle back, applying again must not have removed it.
    replicas.into_iter().for_each(|replica| install.kill(replica));
    install.kubectl(&["apply", "-f", "deploy/install.yaml"]);
    install.kubectl(&["apply", "--server-side", "-f", "deploy/install.yaml"]);
    assert_eq!(install.ca_bundles(), [bundle.clone(), bundle.clone()]);
    assert_eq!(decoded(&api.get(SECRET).ok()["data"]["ca.crt"]), bundle);

    let refused = trial.create(&pod("team", "new"));
    assert!(refused.message().contains(r#"failed calling webhook "mutate.podgate.dev""#));
    api.create(&on_host("kube-system")).ok();
    // Its namespace enforces `restricted`, so this also shows that its own pods meet that.
    let mut own = install.pod_template();
    (own["apiVersion"], own["kind"]) = (json!("v1"), json!("Pod"));
    (own["metadata"]["namespace"], own["metadata"]["name"]) = (json!("podgate"), json!("own"));
    api.create(&own).ok();
    own["spec"]["securityContext"] = json!({});
    assert!(is_denied_for(&trial.create(&own), r#"violates PodSecurity "restricted"#));

    // No controller runs here to finish deleting the namespace.
    install.kubectl(&["delete", "-f", "deploy/install.yaml", "--wait=false"]);
    assert_eq!([VALIDATING, MUTATING].map(|path| api.get(path).code), [404, 404]);
    eventually("pods are admitted again", || trial.create(&on_host("team")).is_ok());
}

fn the_account_has_no_more_than_it_needs(install: &Install) {
    let account = install.api.as_service_account("podgate", "podgate");
    let nothing = json!({});
    let other_webhook = VALIDATING.replace("/podgate", "/other");
    for reply in [
        account.get("/api/v1/secrets"),
        account.get("/api/v1/namespaces/podgate/secrets"),
        account.get("/api/v1/namespaces/team/configmaps"),
        account.get("/api/v1/pods"),
        account.create(&pod("team", "mine")),
        account.patch("/api/v1/namespaces/team", &nothing),
        account.patch("/apis/podgate.dev/v1/podpolicies/tenants", &nothing),
        account.patch(&other_webhook, &nothing),
        account.post(VALIDATING.trim_end_matches("/podgate"), &nothing),
    ] {
        assert!(is_denied_for(&reply, "system:serviceaccount:podgate:podgate\" cannot"), "{reply}");
    }
}
