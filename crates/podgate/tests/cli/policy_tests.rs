//! `podgate test`.

use podgate_testbed::{Output, Program, podgate, workspace};

const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: web},
  spec: {containers: [{name: web, image: nginx}]}}";

/// A test with these lines of `spec`, beside the file `pod.yaml`. Its cases start on line 7.
fn suite(setting: &str, cases: &[&str]) -> String {
    let cases: String = cases.iter().map(|case| format!("  - {{{case}}}\n")).collect();
    format!(
        "apiVersion: podgate.dev/v1\nkind: PolicyTest\nmetadata: {{name: suite}}\nspec:\n  \
         {setting}\n  cases:\n{cases}"
    )
}

fn with(text: impl AsRef<[u8]>) -> Program {
    podgate!().file("tests/pod.yaml", POD).file("tests/a.yaml", text)
}

fn run(text: impl AsRef<[u8]>) -> Output {
    with(text).run(&["test", "tests"])
}

fn policy(spec: &str) -> String {
    format!(
        "---\n{{apiVersion: podgate.dev/v1, kind: PodPolicy, metadata: {{name: p}}, spec: {spec}}}\n"
    )
}

#[test]
fn the_example_passes_and_its_folder_still_loads_as_policies() {
    let podgate = podgate!().current_dir(workspace());
    let output = podgate.run(&["test", "examples/tests"]).ok();
    assert!(output.stdout.ends_with("5 cases: 5 passed, 0 failed\n"), "{output}");
    podgate.run(&["check", "-p", "examples/tests", "examples/tests/web.yaml"]).ok();
}

#[test]
fn each_unmet_expectation_fails_and_says_why() {
    for (case, says) in [
        ("expect: {allowed: false}", "expected it to be denied, but it was allowed"),
        (
            "patch: {spec: {hostPID: true}}, expect: {allowed: true}",
            "denied by pod-security/host-namespaces: host namespaces (hostPID=true)",
        ),
        (
            "patch: {spec: {hostPID: true}},
             expect: {allowed: false, denied: [pod-security/privileged]}",
            "- pod-security/privileged\n      + pod-security/host-namespaces",
        ),
        ("expect: {allowed: true, warned: []}", "+ pod-security/run-as-non-root"),
        ("expect: {allowed: true, waived: [pod-security/sysctls]}", "- pod-security/sysctls"),
        ("expect: {allowed: true, messages: [hostPID]}", "no message holds \"hostPID\""),
        ("expect: {allowed: true, changes: {spec: {hostIPC: false}}}", "-  hostIPC: false"),
        ("patch: {spec: {hostPID: 'true'}}, expect: {allowed: false}", "not by a policy"),
    ] {
        let output = run(suite("", &[&format!("name: one, object: pod.yaml, {case}")])).exits(1);
        assert!(output.stdout.starts_with("FAIL  suite: one (tests/a.yaml:7)\n"), "{output}");
        assert!(output.stdout.contains(says), "{case}: {output}");
    }
}

#[test]
fn an_unexpected_change_shows_in_a_diff() {
    let case = "name: one, object: pod.yaml, expect: {allowed: true, changes: {}}";
    let text = suite("", &[case]) + &policy("{podSecurity: {level: restricted, fix: true}}");
    let output = run(text).exits(1);
    assert!(output.stdout.contains("+      runAsNonRoot: true"), "{output}");
    assert!(!output.stdout.contains("dnsPolicy"), "API defaults are no changes: {output}");
}

#[test]
fn an_old_object_makes_an_update_or_a_delete() {
    let debug = "{spec: {ephemeralContainers: [{name: debug, image: busybox}]}}";
    let cases = [
        "name: create, object: pod.yaml, expect: {allowed: false}",
        "name: same, object: pod.yaml, oldObject: pod.yaml, expect: {allowed: true}",
        "name: delete, oldObject: pod.yaml, expect: {allowed: true, changes: {}}",
        "name: image, oldObject: pod.yaml, patch: {spec: {containers: [{name: web, image: httpd}]}},
         expect: {allowed: false, messages: ['runAsNonRoot != true']}",
        &format!(
            "name: debug, oldObject: pod.yaml, subresource: ephemeralcontainers, patch: {debug},
             expect: {{allowed: false, messages: ['\"debug\"']}}"
        ),
    ];
    run(suite("level: restricted", &cases)).ok();
}

#[test]
fn other_documents_of_the_file_are_loaded_and_the_clock_can_be_set() {
    let company = policy("{podSecurity: {}}")
        + "---
{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {tier: strict}}}
---
{apiVersion: podgate.dev/v1, kind: PolicyException, metadata: {name: e},
 spec: {rules: ['pod-security/*'], reason: r, expires: 2020-01-01,
        match: {namespaceSelector: {matchLabels: {tier: strict}}}}}";
    let case = format!("name: one, object: {POD}, expect: {{allowed: true}}").replace('\n', "");
    let at = |now| {
        let text = suite(&format!("now: {now}T00:00:00Z"), &[&case]) + &company;
        with(text).run(&["test", "tests/a.yaml", "--level", "restricted"])
    };
    at("2019-01-01").ok();
    assert!(at("2020-01-01").exits(1).stdout.contains("denied by pod-security/run-as-non-root"));
}

#[test]
fn a_faulty_test_is_refused_at_its_line() {
    let good = suite("", &["name: one, object: pod.yaml, expect: {allowed: true}"]);
    for (from, to, line, says) in [
        ("allowed", "alowed", 7, "the nearest known field is `allowed`"),
        ("object:", "objcet:", 7, "the nearest known field is `object`"),
        ("object: pod.yaml,", "", 7, "a case needs an object"),
        (", expect: {allowed: true}", "", 7, "missing field `expect`"),
        ("pod.yaml", "gone.yaml", 7, "gone.yaml: No such file"),
        ("pod.yaml", "{kind: Pod}", 7, "`apiVersion` is not set"),
        ("pod.yaml", "{apiVersion: v1, kind: List}", 7, "takes one object, and this holds 0"),
        ("spec:\n", "spec:\n  policies: [gone]\n", 5, "gone: No such file"),
        ("spec:\n", "spec:\n  level: strict\n", 5, "must be one of"),
        ("/v1", "/v2", 1, "expected `podgate.dev/v1`"),
        ("apiVersion: podgate.dev/v1\n", "", 1, "missing field `apiVersion`"),
        ("PolicyTest", "PolicyTset", 2, "expected `PolicyTest`"),
    ] {
        let podgate = with(good.replace(from, to)).file("tests/b.yaml", &good);
        let output = podgate.run(&["test", "tests"]).exits(2);
        assert!(output.stderr.contains(says), "{to}: {output}");
        assert!(output.stderr.contains(&format!("tests/a.yaml:{line}:")), "{to}: {output}");
        assert!(output.stdout.contains("1 passed"), "the other file still runs: {output}");
    }
}

#[test]
fn finding_no_test_is_an_error() {
    assert!(run("").exits(2).stderr.contains("no PolicyTest found"));
    assert!(
        with(POD).run(&["test", "tests/a.yaml"]).exits(2).stderr.contains("holds no PolicyTest")
    );
    assert!(run(suite("", &[]) + "    []").exits(2).stderr.contains("at least one case"));
}

#[test]
fn junit_has_passes_failures_and_errors() {
    let cases = [
        "name: 'a <b>', object: pod.yaml, expect: {allowed: true}",
        "name: two, object: pod.yaml, expect: {allowed: false}",
    ];
    let podgate = with(suite("", &cases)).file("tests/b.yaml", suite("polices: []", &cases));
    let xml = podgate.run(&["test", "tests", "-o", "junit"]).exits(2).stdout;
    for part in [
        r#"tests="3""#,
        r#"failures="1" errors="1""#,
        r#"name="a &lt;b&gt;""#,
        r#"<failure message="expected it to be denied, but it was allowed">tests/a.yaml:8"#,
        "the nearest known field is `policies`",
    ] {
        assert!(xml.contains(part), "{part}: {xml}");
    }
}

#[test]
fn a_file_saved_on_windows_gives_the_same_result() {
    let clean = suite("", &["name: café, object: pod.yaml, expect: {allowed: false}"]);
    let windows = format!("\u{feff}{}---\r\n", clean.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let expected = run(clean).exits(1);
    assert_eq!([run(windows), run(utf16)], [expected.clone(), expected]);
}

#[test]
fn policies_that_share_a_rule_are_told_apart_by_name() {
    let policies = ["first", "second"].map(|name| {
        format!(
            "---\n{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy,
              metadata: {{name: {name}}}, spec: {{validations: [{{expression: \"'{name}' == 'first'\"}}],
              matchConstraints: {{resourceRules: [
                {{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}}]}}}}}}
---\n{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding,
              metadata: {{name: {name}}}, spec: {{policyName: {name}, validationActions: [Deny]}}}}\n"
        )
    });
    let expecting = |entry: &str| {
        let case =
            format!("name: a, object: pod.yaml, expect: {{allowed: false, denied: [{entry}]}}");
        run(suite("policies: []", &[&case]) + &policies.concat())
    };
    expecting("second").ok();
    let wrong = expecting("first");
    assert!(
        wrong.stdout.contains("- first") && wrong.stdout.contains("(policy second)"),
        "{wrong}"
    );
}
