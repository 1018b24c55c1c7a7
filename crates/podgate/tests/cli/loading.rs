//! No policy or workload in a folder is passed over by mistake.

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
