//! `podgate suggest` on files.

use crate::support::suggestion::{assert_admits_with_none_to_spare, is_exception, suggested};
use podgate_testbed::{Pods, Program, json_lines, pod, podgate, workload};
use serde_json::{Value, json};

fn hardened(namespace: &str, name: &str) -> Value {
    let mut pod = pod(namespace, name);
    pod["spec"]["securityContext"] = json!({"seccompProfile": {"type": "RuntimeDefault"}});
    pod["spec"]["containers"][0]["securityContext"] = json!({
        "runAsNonRoot": true, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]},
    });
    pod
}

fn privileged(namespace: &str, name: &str) -> Value {
    let mut pod = hardened(namespace, name);
    pod["spec"]["containers"][0]["securityContext"]["privileged"] = json!(true);
    pod
}

fn with(objects: &[Value]) -> Program {
    podgate!().file("all.json", json_lines(objects))
}

/// The `spec`s of a suggestion that has been proved.
#[track_caller]
fn proved(objects: &[Value], args: &[&str]) -> Vec<Value> {
    let podgate = with(objects);
    let policy = suggested(&podgate, &[&["all.json"], args].concat());
    assert_admits_with_none_to_spare(&podgate, &policy, "all.json");
    policy.iter().map(|object| object["spec"].clone()).collect()
}

#[test]
fn each_namespace_gets_the_tightest_level_that_most_of_it_meets() {
    let objects = [
        hardened("clean", "a"),
        pod("plain", "a"),
        hardened("split", "a"),
        pod("split", "b"),
        hardened("mostly", "a"),
        hardened("mostly", "b"),
        workload("Deployment", &pod("mostly", "old")),
    ];
    let specs = proved(&objects, &["--images", "none"]);
    let level = |level, namespaces| json!({"match": {"namespaces": namespaces}, "podSecurity": {"level": level}});
    assert_eq!(
        specs[..2],
        [level("restricted", ["clean", "mostly"]), json!({"podSecurity": {"level": "baseline"}})]
    );
    assert_eq!((specs.len(), &specs[2]["reason"]), (3, &json!("Needed by Deployment old")));

    let specs = proved(&objects, &["--level", "baseline:v1.30", "--images", "none"]);
    assert_eq!(specs.len(), 1);
    assert_eq!(specs[0]["podSecurity"], json!({"level": "baseline", "version": "v1.30"}));
}

#[test]
fn an_exception_is_narrow_and_outlasts_a_release() {
    let mut agent = privileged("ops", "agent");
    agent["metadata"]["labels"] = json!({"app.kubernetes.io/version": "1.2", "tier": "node"});
    let specs = proved(&[workload("DaemonSet", &agent)], &[]);
    let scope = json!({
        "namespaces": ["ops"], "podSelector": {"matchLabels": {"app": "agent"}}, "containers": ["app"],
        "images": [specs[2]["images"]["allow"][0]],
    });
    assert_eq!(
        [&specs[3]["rules"], &specs[3]["match"]],
        [&json!(["pod-security/privileged"]), &scope]
    );
    assert_eq!(
        proved(&[agent], &[])[3]["match"]["podSelector"],
        json!({"matchLabels": {"tier": "node"}})
    );
}

#[test]
fn one_exception_serves_where_one_can() {
    let labelled = |namespace, name, labels| {
        let mut pod = privileged(namespace, name);
        pod["metadata"]["labels"] = labels;
        pod
    };
    let objects = [
        labelled("a", "one", json!({"app": "x"})),
        labelled("a", "two", json!({"app": "x", "track": "canary"})),
        labelled("b", "one", json!({"app": "x"})),
    ];
    let specs = proved(&objects, &[]);
    assert_eq!((specs.len(), &specs[3]["match"]["namespaces"]), (4, &json!(["a", "b"])));
    assert_eq!(specs[3]["reason"], "Needed by Pod one, Pod two");
}

#[test]
fn a_pod_without_labels_is_told_by_its_containers() {
    let mut bare = privileged("a", "bare");
    bare["spec"]["hostPID"] = json!(true);
    let podgate = with(&[bare.clone()]);
    let policy = podgate.run(&["suggest", "all.json"]).ok().stdout;
    assert!(policy.contains("# These pods have no label"), "{policy}");
    podgate.file("policy.yaml", policy).run(&["check", "-p", "policy.yaml", "all.json"]).ok();

    bare["spec"]["containers"][0]["name"] = json!("other");
    let other = podgate.stdin(bare.to_string()).run(&["check", "-p", "policy.yaml", "-"]).exits(1);
    assert!(other.stdout.contains("denied[pod-security/privileged]"), "{other}");

    let named = podgate.stdin(workload("Deployment", &bare).to_string());
    let named = named.run(&["check", "-p", "policy.yaml", "-"]).exits(1);
    assert!(named.stdout.contains("denied[pod-security/host-namespaces]"), "{named}");
}

#[test]
fn a_fault_that_another_hides_is_waived_too() {
    let mut pod = hardened("a", "two");
    let mut unset = pod["spec"]["containers"][0].clone();
    (unset["name"], unset["securityContext"]["runAsNonRoot"]) = (json!("unset"), Value::Null);
    pod["spec"]["containers"][0]["securityContext"]["runAsNonRoot"] = json!(false);
    pod["spec"]["initContainers"] = json!([unset]);
    let specs = proved(&[workload("Job", &pod)], &["--level", "restricted"]);
    assert_eq!(specs[2]["match"]["containers"], json!(["app", "unset"]));
}

#[test]
fn the_allow_list_holds_each_repository_or_registry() {
    let running = |name, image| {
        let mut pod = hardened("a", name);
        pod["spec"]["containers"][0]["image"] = json!(image);
        workload("Deployment", &pod)
    };
    let objects =
        [running("a", "nginx:1"), running("b", "quay.io/t/x:2"), running("c", "${IMAGE}")];
    let specs = proved(&objects, &[]);
    assert_eq!(specs[2]["images"]["allow"], json!(["docker.io/library/nginx", "quay.io/t/x"]));
    assert_eq!(specs[3]["rules"], json!(["images/invalid"]));
    let specs = proved(&objects, &["--images", "registry"]);
    assert_eq!(specs[2]["images"]["allow"], json!(["docker.io", "quay.io"]));
    assert_eq!(proved(&objects[2..], &[]).len(), 2, "no list, so no exception from it");
}

#[test]
fn any_pods_are_admitted_with_no_exception_to_spare() {
    for seed in 0..4 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let place = |mut pod: Value| {
            pod["metadata"]["namespace"] = json!(["a", "b"][rng.usize(..2)]);
            let keys = ["team", "app"].into_iter().take(rng.usize(..3));
            pod["metadata"]["labels"] = keys.map(|key| (key, rng.u8(..2).to_string())).collect();
            if rng.u8(..4) == 0 { workload("StatefulSet", &pod) } else { pod }
        };
        let podgate = with(&Pods::new(seed).take(24).map(place).collect::<Vec<_>>());
        let level: &[&str] = if seed % 2 == 0 { &[] } else { &["--level", "restricted"] };
        let policy = suggested(&podgate, &[&["all.json"], level].concat());
        assert!(policy.iter().any(is_exception));
        assert_admits_with_none_to_spare(&podgate, &policy, "all.json");
    }
}

#[test]
fn an_unfilled_placeholder_is_waived_by_name_and_hides_no_other_fault() {
    let mut draft = privileged("a", "draft");
    draft["spec"]["priority"] = json!("<fill in>");
    let specs = proved(&[workload("Deployment", &draft)], &[]);
    assert_eq!(specs[3]["rules"], json!(["pod-security/privileged", "request/malformed"]));
}

#[test]
fn what_kubernetes_would_refuse_is_waived_by_its_whole_id() {
    let mut typo = hardened("a", "typo");
    typo["spec"]["restartPolicie"] = json!("Never");
    let mut greedy = hardened("b", "greedy");
    greedy["spec"]["containers"][0]["resources"] =
        json!({"requests": {"cpu": "2"}, "limits": {"cpu": "1"}});
    let mut removed = workload("Deployment", &hardened("c", "old"));
    removed["apiVersion"] = json!("extensions/v1beta1");
    let specs = proved(&[typo, greedy, removed], &[]);
    let waived: Vec<_> = specs.iter().filter_map(|spec| spec.get("rules")).collect();
    let expected = json!([["request/unknown-field"], ["request/invalid"], ["request/api-version"]]);
    assert_eq!(json!(waived), expected);
}

#[test]
fn an_object_without_pods_does_not_share_a_workloads_exception() {
    let mut database = privileged("a", "db");
    database["metadata"]["labels"] = json!({"app": "db"});
    let budget = json!({
        "apiVersion": "policy/v1beta1", "kind": "PodDisruptionBudget",
        "metadata": {"name": "db", "namespace": "a", "labels": {"app": "db"}},
        "spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": "db"}}},
    });
    let specs = proved(&[database, budget], &[]);
    let waived: Vec<_> = (specs.iter())
        .filter_map(|spec| Some((spec.get("rules")?, spec["match"].get("images").is_some())))
        .collect();
    let expected = json!([[["pod-security/privileged"], true], [["request/api-version"], false]]);
    assert_eq!(json!(waived), expected);
}

#[test]
fn what_no_policy_can_admit_is_reported() {
    let mut typo = pod("a", "typo");
    typo["metadata"]["annotations"] =
        json!({"container.apparmor.security.beta.kubernetes.io/app": "nonsense"});
    let podgate = with(&[typo, pod("a", "fine")]).file("broken.yaml", "a: [").file("none.yaml", "");
    let output = podgate.run(&["suggest", "all.json"]).exits(1);
    assert!(output.stderr.contains("annotations/apparmor") && output.stdout.contains("PodPolicy"));
    assert!(
        podgate
            .run(&["suggest", "all.json", "broken.yaml"])
            .exits(2)
            .stderr
            .contains("invalid YAML")
    );
    assert!(podgate.run(&["suggest", "none.yaml"]).exits(2).stderr.contains("no workloads found"));
}

#[test]
fn a_file_saved_on_windows_gives_the_same_policy() {
    let clean = format!("{:#}\n", workload("Deployment", &privileged("a", "web")));
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let suggest = |bytes: &[u8]| podgate!().stdin(bytes).run(&["suggest"]).ok();
    assert_eq!(suggest(clean.as_bytes()), suggest(windows.as_bytes()));
    assert_eq!(suggest(clean.as_bytes()), suggest(&utf16));
}

#[test]
fn a_suggestion_allows_no_more_than_what_runs_and_holds_beside_baseline() {
    let mut agent = hardened("ops", "agent");
    agent["spec"]["volumes"] = json!([{"name": "logs", "hostPath": {"path": "/var/log"}}]);
    agent["spec"]["containers"][0]["ports"] = json!([{"containerPort": 80, "hostPort": 9100}]);
    agent["spec"]["containers"][0]["securityContext"]["capabilities"]["add"] = json!(["NET_RAW"]);
    let podgate = with(&[workload("DaemonSet", &agent), hardened("ops", "other")]);
    podgate.file("policy.yaml", podgate.run(&["suggest", "all.json"]).ok().stdout);
    podgate.run(&["check", "-p", "policy.yaml", "--level", "baseline", "all.json"]).ok();

    for (pointer, value, rule) in [
        (
            "/spec/containers/0/securityContext/capabilities/add/0",
            json!("SYS_ADMIN"),
            "capabilities",
        ),
        ("/spec/volumes/0/hostPath/path", json!("/"), "host-path-volumes"),
        ("/spec/containers/0/ports/0/hostPort", json!(22), "host-ports"),
        ("/spec/containers/0/image", json!("quay.io/other"), "capabilities"),
        ("/metadata/namespace", json!("new"), "capabilities"),
    ] {
        let mut changed = agent.clone();
        *changed.pointer_mut(pointer).unwrap() = value;
        let check = podgate.stdin(workload("DaemonSet", &changed).to_string());
        let output = check.run(&["check", "-p", "policy.yaml", "-"]).exits(1);
        assert!(
            output.stdout.contains(&format!("denied[pod-security/{rule}]")),
            "{pointer}: {output}"
        );
    }
}

#[test]
fn given_policies_get_exceptions_that_name_them() {
    let given = "{apiVersion: podgate.dev/v1, kind: PodPolicy, metadata: {name: company},
                  spec: {images: {allow: [company.example]}}}";
    let podgate = with(&[workload("Deployment", &hardened("a", "web"))]).file("given.yaml", given);
    let policy = suggested(&podgate, &["all.json", "-p", "given.yaml"]);
    let exception = &policy.iter().find(|object| is_exception(object)).unwrap()["spec"];
    assert_eq!(
        [&exception["rules"], &exception["policies"]],
        [&json!(["images/allow"]), &json!(["company"])]
    );
    podgate.file("policy.json", json_lines(&policy));
    podgate.run(&["check", "-p", "given.yaml", "-p", "policy.json", "all.json"]).ok();
}
