//! `podgate audit` against a scripted API server, for what a real one seldom does.

use podgate_testbed::mock::{Mock, Reply, kubeconfig};
use podgate_testbed::{Output, free_port, pod, podgate};
use serde_json::{Value, json};

fn audit(address: &str) -> Output {
    podgate!().file("kubeconfig", kubeconfig(address)).run(&["audit", "--exit-zero", "-o", "json"])
}

/// Serves a cluster with nothing but pods. `pods` gives the code and body for a continue token.
fn serve(pods: fn(&str) -> (u16, Value)) -> Mock {
    let answer = move |url: &str| match url.split('?').next().unwrap() {
        "/apis" => (200, json!({"groups": []})),
        "/api/v1/pods" => pods(url.split_once("continue=").map_or("", |(_, token)| token)),
        "/api/v1" => (
            200,
            json!({"groupVersion": "v1", "resources": [{
                "name": "namespaces", "singularName": "", "kind": "Namespace", "namespaced": false, "verbs": [],
            }]}),
        ),
        "/api/v1/namespaces/team" => (200, json!({"metadata": {"name": "team"}})),
        _ => (200, json!({"metadata": {}, "items": []})),
    };
    Mock::start(move |call| {
        let (code, body) = answer(&call.target);
        Reply::new(code).body(body)
    })
}

fn page(name: &str, token: &str) -> (u16, Value) {
    (200, json!({"metadata": {"continue": token}, "items": [pod("team", name)]}))
}

#[test]
fn a_list_goes_on_after_its_snapshot_expires() {
    let cluster = serve(|token| match token {
        "" => page("first", "old"),
        "old" => (410, json!({"code": 410, "reason": "Expired", "metadata": {"continue": "new"}})),
        _ => page("second", ""),
    });
    let results = audit(&cluster.address).ok().json()["results"].take();
    assert_eq!([&results[0]["name"], &results[1]["name"]], ["first", "second"]);
    assert_eq!([&results[0]["allowed"], &results[1]["allowed"]], [true, true]);
}

#[test]
fn a_list_that_breaks_off_is_an_error_and_no_clean_audit() {
    let cluster = serve(|token| match token {
        "" => page("first", "next"),
        _ => (500, json!({"code": 500, "message": "etcd is away"})),
    });
    let output = audit(&cluster.address).exits(2);
    assert!(output.stderr.contains("pods: cannot be listed: etcd is away"), "{output}");
    assert_eq!(output.stdout, "");
}

#[test]
fn an_unreachable_cluster_is_named_as_such() {
    let output = audit(&format!("127.0.0.1:{}", free_port())).exits(2);
    assert!(output.stderr.contains("cannot reach the cluster: Connection refused"), "{output}");
}

#[test]
fn a_namespace_cannot_change_the_url() {
    let output = podgate!().run(&["audit", "-n", "../x"]).exits(2);
    assert!(output.stderr.contains("not the name of a namespace"), "{output}");
}

#[test]
fn a_broken_kubeconfig_is_named_without_its_secrets() {
    let podgate = podgate!().file("kubeconfig", "users:\n- name: me\n  user: hunter2\n");
    for args in
        [&["audit"][..], &["audit", "--context", "mine"], &["serve", "--kubeconfig", "kubeconfig"]]
    {
        let output = podgate.run(args).exits(2);
        assert_eq!(output.stderr, "error: the kubeconfig is not valid at line 3\n", "{args:?}");
    }
}

#[test]
fn a_name_that_no_object_could_have_is_not_asked_for() {
    let cluster = serve(|_| {
        let pods = [pod(&"long".repeat(200), "web"), pod("../secrets", "web")];
        (200, json!({"metadata": {}, "items": pods}))
    });
    let results = audit(&cluster.address).exits(2).json()["results"].take();
    for result in [&results[0], &results[1]] {
        assert!(result["findings"].to_string().contains("not found"), "{result}");
    }
    let mut asked = cluster.calls().into_iter().map(|call| call.target);
    assert_eq!(asked.find(|url| url.contains("long") || url.contains("secrets")), None);
}

#[test]
fn a_controller_s_pods_add_only_the_faults_that_are_new() {
    let cluster = serve(|_| {
        let owner = json!({"apiVersion": "example.com/v1", "kind": "Flow", "name": "f", "controller": true});
        let pods = [("a", "one"), ("b", "one"), ("c", "two")].map(|(name, container)| {
            let mut pod = pod("team", name);
            pod["metadata"]["ownerReferences"] = json!([owner]);
            pod["spec"]["containers"][0]["name"] = json!(container);
            pod["spec"]["containers"][0]["securityContext"] = json!({"privileged": true});
            pod
        });
        (200, json!({"metadata": {}, "items": pods}))
    });
    let findings = audit(&cluster.address).ok().json()["results"][0]["findings"].take();
    let denials = findings.as_array().unwrap().iter().filter(|finding| finding["action"] == "deny");
    let seen_in: Vec<_> = denials.map(|denial| &denial["seenIn"]).collect();
    assert_eq!(seen_in, ["Pod a", "Pod c"]);
}
