//! `podgate pod`, on files.

use podgate_testbed::{pod, podgate};
use serde_json::{Value, json};

const STATE: &str = "opencontrail.org/pod-state";

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

#[test]
fn static_takes_a_url_as_the_source_and_says_what_changed() {
    let mut etcd = pod("kube-system", "etcd");
    let podgate = podgate!().file("etcd.json", etcd.to_string());
    let run = |more: &str| {
        podgate.run(&words(&format!("pod static etcd.json --node n1 -o json {more}"))).ok()
    };
    let from_url = run("--source https://pods.example/etcd").json();
    assert_eq!(from_url["metadata"]["annotations"]["kubernetes.io/config.source"], "http");

    let first = run("--seen 2030-01-01T00:00:00Z");
    podgate.file("old.json", &first.stdout);
    let again = run("--previous old.json");
    assert_eq!((again.json(), &*again.stderr), (first.json(), "kube-system/etcd-n1: unchanged\n"));
    etcd["spec"]["hostNetwork"] = json!(true);
    podgate.file("etcd.json", etcd.to_string());
    assert_eq!(run("--previous old.json").stderr, "kube-system/etcd-n1: changed\n");
}

#[test]
fn static_reads_a_folder_as_a_kubelet_does() {
    let mut refers = pod("default", "c");
    refers["spec"]["imagePullSecrets"] = json!([{"name": "pull"}]);
    let podgate = podgate!()
        .file("pods/.hidden.json", pod("default", "hidden").to_string())
        .file("pods/a.json", pod("default", "a").to_string())
        .file("pods/b.json", pod("default", "a").to_string())
        .file("pods/c.json", refers.to_string());
    let run = podgate.run(&words("pod static pods --node n1 -o json")).exits(1);
    assert_eq!(run.json()["metadata"]["name"], "a-n1");
    for said in
        ["a second pod of this name is dropped", "static pods may not reference secrets", "c.json"]
    {
        assert!(run.stderr.contains(said), "{run}");
    }
    let empty = podgate.run(&words("pod static - --node n1")).exits(2);
    assert!(empty.stderr.contains("holds no Pod"), "{empty}");
}

#[test]
fn build_applies_the_settings_and_points_at_a_strategy_without_a_pod() {
    let line =
        "pod build builds/web-1.yaml -p builds/settings.yaml -n team --builder-image b -o json";
    let pod = podgate!().in_examples().run(&words(line)).ok().json();
    assert_eq!(pod["metadata"]["namespace"], "team");
    assert_eq!(pod["spec"]["nodeSelector"]["pool"], "builds");
    assert_eq!(pod["spec"]["containers"][0]["image"], "b");

    let pipeline = "apiVersion: build.openshift.io/v1\nkind: Build\nmetadata: {name: ci}\n\
                    spec:\n  strategy: {jenkinsPipelineStrategy: {}}\n";
    let run = podgate!().file("ci.yaml", pipeline).run(&words("pod build ci.yaml")).exits(2);
    for said in ["no supported build strategy defined for Build default/ci", "ci.yaml:5"] {
        assert!(run.stderr.contains(said), "{run}");
    }
}

/// The annotation that `pod network` gives a pod that has `recorded`.
fn recorded(recorded: &str, cni_result: &Value, flags: &str) -> Value {
    let mut web = pod("default", "web");
    web["metadata"]["annotations"] = json!({"other": "kept", STATE: recorded});
    let podgate = podgate!().file("web.json", web.to_string()).stdin(cni_result.to_string());
    let line = format!("pod network -f web.json -o json --cni-result - {flags}");
    let mut printed = podgate.run(&words(line.trim())).ok().json();
    let state = std::mem::replace(&mut printed["metadata"]["annotations"][STATE], json!(recorded));
    assert_eq!(printed, web);
    state
}

#[test]
fn network_reads_every_version_of_a_cni_result() {
    let state = |mac, ip, gateway| {
        format!(r#"{{"uuid":"u","macAddress":"{mac}","ipAddress":"{ip}","gateway":"{gateway}"}}"#)
    };
    let interfaces = json!([{"mac": "host"}, {"mac": "02:00:00:00:00:01", "sandbox": "/ns"}]);
    let current = json!({"interfaces": interfaces, "ips": [{"address": "fd00::5/64"}],
        "routes": [{"dst": "0.0.0.0/0", "gw": "10.0.0.1"}, {"dst": "::/0", "gw": "fd00::1"}]});
    assert_eq!(
        recorded("{", &current, "--uuid u"),
        state("02:00:00:00:00:01", "fd00::5", "fd00::1")
    );
    let old = json!({"ip4": {"ip": "10.1.0.5/16", "gateway": "10.1.0.1"}});
    assert_eq!(
        recorded("", &old, "--uuid u --gateway 10.1.0.9"),
        state("", "10.1.0.5", "10.1.0.9")
    );
}

#[test]
fn network_leaves_an_equal_value_as_it_is_spelled() {
    let reordered = r#"{ "ipAddress": "10.1.0.5", "UUID": "u" }"#;
    assert_eq!(
        recorded(reordered, &json!({"ips": [{"address": "10.1.0.5/16"}]}), "--uuid u"),
        reordered
    );
}

#[test]
fn network_refuses_what_is_no_address() {
    for (flags, input, cause) in [
        ("--ip 10.1.0", "", "expected an IP address"),
        ("--ip 10.1.0.5 --mac 02-42", "", "expected one like"),
        (
            "--cni-result -",
            r#"{"code": 7, "msg": "no free address"}"#,
            "the CNI plugin failed: no free",
        ),
        (
            "--cni-result -",
            r#"{"ips": [{"address": 5}]}"#,
            "ips[0].address: expected an IP address",
        ),
        ("--cni-result -", "", "must hold one result"),
    ] {
        let line = format!("pod network -f network/web.yaml {flags}");
        let run = podgate!().in_examples().stdin(input).run(&words(&line)).exits(2);
        assert!(run.stderr.contains(cause), "{run}");
    }
}
