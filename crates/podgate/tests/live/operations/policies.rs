//! PodPolicy and PolicyException resources, through outages, lost leaders and mistakes.

use podgate_testbed::{
    Api, ControlPlane, Review, eventually, files_under, pod, podgate, workspace,
};
use serde_json::{Value, json};

use super::install::{Install, Replica};
use super::{create_resource, is_denied_for, on_host, pod_policy, resource, timed};

fn baseline_in(namespace: &str) -> Value {
    let spec = json!({"match": {"namespaces": [namespace]}, "podSecurity": {"level": "baseline"}});
    pod_policy(namespace, spec)
}

/// Waits until the status is about the current spec and gives this reason. Returns its message.
fn reported(api: &Api, path: &str, reason: &str) -> String {
    let mut message = String::new();
    timed(&format!("{path} is {reason}"), || {
        let object = api.get(&format!("/apis/podgate.dev/v1/{path}")).body;
        let condition = &object["status"]["conditions"][0];
        message = condition["message"].as_str().unwrap_or_default().into();
        condition["reason"] == reason
            && condition["observedGeneration"] == object["metadata"]["generation"]
    });
    message
}

#[test]
#[ignore = "needs a control plane"]
fn a_new_policy_takes_effect_after_an_outage_and_after_the_leader_is_killed() {
    let mut install = Install::prepare();
    let api = install.api.clone();
    install.apply();
    let replicas = install.start::<2>();
    let all_deny = |replicas: &[Replica], namespace| {
        replicas.iter().all(|replica| replica.denies(&on_host(namespace), "hostPID"))
    };
    let mut selective = baseline_in("team");
    selective["spec"]["match"] =
        json!({"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "team"}}});
    create_resource(&api, &selective);
    ["second", "third"].iter().for_each(|name| drop(api.namespace(name, &[])));
    eventually("the policy applies", || all_deny(&replicas, "team"));

    install.cluster.stop_api_server();
    for replica in &replicas {
        eventually("it notices", || replica.metric("podgate_failing_watches") > 0.0);
        assert_eq!(replica.probe("/readyz"), 200);
        assert!(
            replica.denies(&on_host("team"), "hostPID") && !replica.denies(&pod("team", "a"), "")
        );
    }
    install.cluster.start_api_server();
    create_resource(&api, &baseline_in("second"));
    timed("a policy applies after the outage", || all_deny(&replicas, "second"));
    assert!(is_denied_for(&api.create(&on_host("second")), "hostPID"));
    reported(&api, "podpolicies/second", "Loaded");
    eventually("all have caught up", || {
        replicas.iter().all(|replica| replica.metric("podgate_failing_watches") == 0.0)
    });

    let (leaders, others): (Vec<_>, Vec<_>) = replicas.into_iter().partition(Replica::is_leader);
    assert_eq!(leaders.len(), 1);
    leaders.into_iter().for_each(|leader| install.kill(leader));
    create_resource(&api, &baseline_in("third"));
    timed("a policy applies after the leader's death", || all_deny(&others, "third"));
    assert!(is_denied_for(&api.create(&on_host("third")), "hostPID"));
    reported(&api, "podpolicies/third", "Loaded");
    assert!(others[0].is_leader());

    a_broken_policy_never_means_enforcing_less(&install, others);
}

fn a_broken_policy_never_means_enforcing_less(install: &Install, running: Vec<Replica>) {
    let (api, path) = (&install.api, "/apis/podgate.dev/v1/podpolicies/team");
    let with_version = |version| json!({"spec": {"podSecurity": {"version": version}}});
    install.stop_vetting();
    api.patch(path, &with_version("newest")).ok();
    let message = reported(api, "podpolicies/team", "KeptLastGood");
    assert!(message.starts_with("spec.podSecurity.version: "), "{message}");

    // What never loaded is reported, and holds nothing up.
    create_resource(api, &pod_policy("stillborn", with_version("newest")["spec"].take()));
    let spec = json!({"rules": ["pod-security/hostpid"], "reason": "None"});
    create_resource(api, &resource("PolicyException", "mistyped", spec));
    reported(api, "podpolicies/stillborn", "NeverLoaded");
    assert!(reported(api, "policyexceptions/mistyped", "NeverLoaded").contains("unknown rule"));

    let late = install.admit(install.spawn());
    for replica in running.iter().chain([&late]) {
        assert!(replica.denies(&on_host("team"), "hostPID"));
        assert_eq!(replica.metric(r#"podgate_policy_broken{source="PodPolicy/team"}"#), 1.0);
        assert!(
            replica.process.log().contains(r#""a policy is broken","source":"PodPolicy/team""#)
        );
    }

    // Neither a lost status nor edits made while no replica ran keep a new one from serving.
    for mut replica in running.into_iter().chain([late]) {
        replica.process.signal("INT");
        assert!(replica.process.wait().success());
        install.kill(replica);
    }
    api.patch(&format!("{path}/status"), &json!({"status": null})).ok();
    for version in ["newer", "new"] {
        let spec = json!({"action": "warn", "podSecurity": {"version": version}});
        api.patch("/apis/podgate.dev/v1/podpolicies/stillborn", &json!({"spec": spec})).ok();
    }
    let mended = install.admit(install.spawn());
    assert!(mended.denies(&on_host("team"), "hostPID"));
    reported(api, "podpolicies/team", "KeptLastGood");
    reported(api, "podpolicies/stillborn", "NeverLoaded");

    api.patch(path, &with_version("latest")).ok();
    reported(api, "podpolicies/team", "Loaded");
    assert!(mended.denies(&on_host("team"), "hostPID"));
    api.delete(path).ok();
    eventually("a deleted policy ends", || !mended.denies(&on_host("team"), "hostPID"));
    assert_eq!(mended.metric(r#"podgate_policy_broken{source="PodPolicy/team"}"#), 0.0);
}

#[test]
#[ignore = "needs a control plane"]
fn without_an_install_it_needs_only_namespaces_and_finds_crds_that_come_later() {
    let cluster = ControlPlane::start();
    let api = &cluster.api;
    let kubectl = |command: &str| api.kubectl().run(&command.split(' ').collect::<Vec<_>>()).ok();
    let grant = |name: &str, resources: &str| {
        kubectl(&format!("create clusterrole {name} --verb=get,list,watch --resource={resources}"));
        kubectl(&format!("create clusterrolebinding {name} --clusterrole={name} --user=gate"));
    };
    grant("namespaces", "namespaces");
    let program = podgate!().kubeconfig(&api.as_user("gate", &[]));
    let server = program.serve(&["--kubeconfig", "kubeconfig"]);
    assert!(server.validate(&Review::create(&on_host("default"))).denial().contains("hostPID"));

    api.apply(&program.run(&["schema", "crds"]).ok().stdout);
    let spec = json!({
        "match": {"namespaceSelector": {"matchLabels": {"tier": "strict"}}},
        "podSecurity": {"level": "restricted"},
    });
    create_resource(api, &pod_policy("strict", spec));
    grant("policies", "podpolicies.podgate.dev,policyexceptions.podgate.dev");
    api.namespace("first", &[("tier", "strict")]);
    let answer = |namespace: &str| server.validate(&Review::create(&pod(namespace, "web")));
    eventually("the resource applies", || !answer("first").allowed);

    // A pod can come before the watch has told of its namespace.
    for name in (0..20).map(|index| format!("fresh-{index}")) {
        let metadata = json!({"name": name, "labels": {"tier": "strict"}});
        api.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})).ok();
        assert!(answer(&name).denial().contains("runAsNonRoot"));
    }
    answer("default").admitted();

    the_crds_keep_every_example_whole(api);
}

fn the_crds_keep_every_example_whole(api: &Api) {
    let kinds = ["kind: PodPolicy", "kind: PolicyException"];
    let is_own = |document: &str| document.lines().any(|line| kinds.contains(&line));
    let mut count = 0;
    for path in files_under(&workspace().join("examples")) {
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        for document in text.split("\n---").filter(|part| is_own(part)) {
            let objects = podgate!().stdin(document).run(&["mutate", "-o", "json", "-"]).ok();
            let mut written = objects.json();
            written["metadata"] = json!({"name": "example"});
            let reply = api.dry_run().create(&written);
            assert_eq!(reply.body["spec"], written["spec"], "{}: {reply}", path.display());
            count += 1;
        }
    }
    assert!(count >= 2);
}
