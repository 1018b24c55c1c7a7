//! No policy or workload in a folder is passed over by mistake.

use std::os::unix::fs::symlink;

use podgate_testbed::podgate;

const POLICY: &str = "apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: p}
spec: {podSecurity: {level: baseline}}
";
const NAMESPACE: &str = "{apiVersion: v1, kind: Namespace, metadata: {name: team}}";
const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: a},
    spec: {hostPID: true, containers: [{name: a, image: a}]}}";

#[test]
fn a_policy_with_a_broken_header_fails_the_load() {
    for (written, mistyped, field) in [
        ("apiVersion: podgate.dev/v1\n", "", "apiVersion"),
        ("apiVersion", "apiversion", "apiVersion"),
        ("kind", "Kind", "kind"),
        ("kind: PodPolicy\n", "", "kind"),
    ] {
        let podgate = podgate!()
            .file("policies/ns.yaml", NAMESPACE)
            .file("policies/p.yaml", POLICY.replace(written, mistyped));
        let output = podgate.stdin(POD).run(&["check", "-p", "policies"]).exits(2);
        assert!(output.stderr.contains("policies/p.yaml:1:"), "{output}");
        assert!(output.stderr.contains(&format!("`{field}` is not set")), "{output}");
    }
}

#[test]
fn a_policy_folder_honours_no_ignore_file_and_may_hold_other_settings() {
    let podgate = podgate!()
        .file("policies/.gitignore", "p.yaml")
        .file("policies/.ignore", "p.yaml")
        .file("policies/Chart.yaml", "apiVersion: v2\nname: policies\n")
        .file("policies/kustomization.yaml", "kind: Kustomization\nresources: [p.yaml]\n")
        .file("policies/ns.yaml", NAMESPACE)
        .file("policies/p.yaml", POLICY);
    let output = podgate.stdin(POD).run(&["check", "-p", "policies"]).exits(1);
    assert!(output.stdout.contains("pod-security/host-namespaces"), "{output}");
}

#[test]
fn a_workload_in_a_group_that_cannot_exist_is_an_error() {
    let check = |group, kind| {
        let object = format!("{{apiVersion: {group}/v1, kind: {kind}, metadata: {{name: a}}}}");
        podgate!().file("app/a.yaml", object).run(&["check", "app"])
    };
    for (group, kind) in [("app", "Deployment"), ("core", "Pod"), ("batch.k8s.io", "Job")] {
        let output = check(group, kind).exits(2);
        assert!(output.stderr.contains(&format!("group `{group}` has no {kind}")), "{output}");
    }
    check("batch.volcano.sh", "Job").ok();
}

#[test]
fn an_empty_file_or_source_is_an_error_beside_other_policies() {
    for (name, text, blamed) in [
        ("more/lost.yaml", "", "more/lost.yaml"),
        ("policies/lost.yaml", "\n", "policies/lost.yaml"),
        ("more/notes.txt", "moved", "more"),
        ("more/off.yaml", "# kind: PodPolicy\n", "more"),
    ] {
        let podgate = podgate!().file("policies/p.yaml", POLICY).file(name, text).stdin(POD);
        for command in ["check", "mutate", "review", "serve"] {
            let output = podgate.run(&[command, "-p", "policies", "-p", "more"]).exits(2);
            assert!(output.stderr.contains(&format!("{blamed}: holds no policy")), "{output}");
        }
    }
}

#[test]
fn each_key_of_a_mounted_config_map_must_be_read() {
    let mount = |key: &str, text: &str| {
        let podgate = podgate!().stdin(POD);
        for (key, text) in [("p.yaml", POLICY), (key, text)] {
            podgate.file(&format!("maps/a/..2027/{key}"), text);
            symlink(format!("..data/{key}"), podgate.path(&format!("maps/a/{key}"))).unwrap();
        }
        symlink("..2027", podgate.path("maps/a/..data")).unwrap();
        podgate.run(&["check", "-p", "maps"])
    };
    mount("team.yaml", NAMESPACE).exits(1);
    let output = mount("team", NAMESPACE).exits(2);
    assert!(output.stderr.contains("maps/a/team: is mounted, but not read"), "{output}");
    let output = mount("team.yaml", "policy: |\n  kind: PodPolicy\n").exits(2);
    assert!(output.stderr.contains("maps/a/team.yaml:1:"), "{output}");
}
