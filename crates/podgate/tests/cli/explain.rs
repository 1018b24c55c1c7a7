//! `podgate explain`.

use podgate_testbed::podgate;

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("no `{part}` at its place in:\n{text}")).1
    });
}

#[test]
fn rules_are_listed_whole_or_by_family() {
    let all = podgate!().run(&["explain"]).ok().stdout;
    assert_eq!(all.lines().count(), podgate_formats::rules().count());
    let family = podgate!().run(&["explain", "scc"]).ok().stdout;
    assert!(family.lines().all(|line| line.starts_with("scc/")) && family.contains("scc/exec"));
}

#[test]
fn a_rule_has_a_page_and_a_typo_gets_the_nearest() {
    let page = podgate!().run(&["explain", "psp/host-paths"]).ok().stdout;
    assert_in_order(&page, &["psp/host-paths\n", "allowedHostPaths", "whole segments"]);
    let error = podgate!().run(&["explain", "pod-security/priviledged"]).exits(2).stderr;
    assert!(error.contains("the nearest is `pod-security/privileged`"), "{error}");
    let error = podgate!().run(&["explain", "absent.yaml"]).exits(2).stderr;
    assert!(error.contains("absent.yaml") && !error.contains("nearest"), "{error}");
}

#[test]
fn each_candidate_is_listed_in_order_with_its_grant_defaults_and_errors() {
    let args = ["explain", "--openshift", "-p", "scc/grant.yaml", "scc/database.yaml"];
    assert_in_order(
        &podgate!().in_examples().run(&args).ok().stdout,
        &[
            "StatefulSet default/database (scc/database.yaml:1): admitted",
            "1. anyuid (priority 10, 154950 points): not usable, and would pass",
            "2. restricted-v2 (priority 0, 132010 points): fails",
            "must be in the ranges: [1000660000, 1000669999]",
            "would set spec.securityContext.fsGroup to 1000660000",
            "3. restricted-v3 (priority 0, 132010 points)",
            "4. restricted (priority 0, 134800 points)",
            "5. nested-container (priority 0, 135020 points)",
            "6. nonroot-v2 (priority 0, 142010 points): chosen",
            r#"service account "database": RBAC: allowed by RoleBinding "database-nonroot/default""#,
            "sets spec.containers[0].securityContext.runAsNonRoot to true",
            "7. nonroot (priority 0, 144800 points)",
            "8. hostmount-anyuid (priority 0, 254950 points)",
            "9. hostmount-anyuid-v2 (priority 0, 284950 points)",
            "10. hostnetwork-v2 (priority 0, 1332010 points)",
            "11. hostnetwork (priority 0, 1334800 points)",
            "12. hostaccess (priority 0, 1434800 points)",
            "13. privileged (priority 0, 3089000 points)",
        ],
    );
}

#[test]
fn other_policies_say_whether_they_cover_it_and_why_they_object() {
    let policy = |name: &str, spec: &str| {
        format!(
            "---\n{{apiVersion: podgate.dev/v1, kind: PodPolicy, metadata: {{name: {name}}}, spec: {{{spec}}}}}\n"
        )
    };
    let policies =
        policy("elsewhere", "match: {namespaces: [other]}, podSecurity: {level: baseline}")
            + &policy("lenient", "podSecurity: {level: privileged}")
            + &policy("strict", "podSecurity: {level: baseline}");
    let args = ["explain", "psp/shipper.yaml", "-p", "psp/policies.yaml", "-p", "-"];
    assert_in_order(
        &podgate!().in_examples().stdin(policies).run(&args).exits(1).stdout,
        &[
            "denied",
            "deny psp/no-grant",
            "--serviceaccount logging:shipper",
            "Policy elsewhere: does not cover it",
            "Policy lenient: no objection",
            "Policy strict: objects",
            "spec.template.spec.volumes[0]",
            "2. node-logs: not usable, and would fail",
        ],
    );
}
