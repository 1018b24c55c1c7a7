//! Kyverno's policies through the commands.

use std::fs;

use podgate_testbed::{Program, podgate, workspace};

/// A copy of `examples/kyverno`, with `old` replaced in its test.
fn example(old: &str, new: &str) -> Program {
    let read = |name| fs::read_to_string(workspace().join("examples/kyverno").join(name)).unwrap();
    let podgate =
        podgate!().file("policies.yaml", read("policies.yaml")).file("web.yaml", read("web.yaml"));
    podgate.file("kyverno-test.yaml", read("kyverno-test.yaml").replace(old, new))
}

#[test]
fn check_points_at_the_line_and_fix_writes_the_mutation() {
    let podgate = example("", "");
    let output = podgate.run(&["check", "-p", "policies.yaml", "-o", "json", "web.yaml"]).exits(1);
    let findings = output.json()["results"][0]["findings"].take();
    assert_eq!(findings.as_array().unwrap().len(), 1, "{output}");
    assert_eq!(
        [&findings[0]["policy"], &findings[0]["rule"]],
        ["pinned-images", "kyverno/autogen-no-latest"]
    );
    assert_eq!(findings[0]["line"], 14, "{output}");

    podgate.run(&["check", "-p", "policies.yaml", "--fix", "--unsafe-fixes", "web.yaml"]).exits(1);
    assert!(
        podgate.read("web.yaml").contains("        app: web\n        team: shop\n"),
        "{}",
        podgate.read("web.yaml")
    );
}

#[test]
fn a_folder_with_a_suite_loads_as_policies() {
    let output = example("", "").run(&["check", "-p", ".", "web.yaml"]).exits(1);
    assert!(output.stdout.contains("Name a version other than latest"), "{output}");
}

#[test]
fn a_suite_is_compared_strictly() {
    assert!(example("", "").run(&["test"]).ok().stdout.ends_with("2 cases: 2 passed, 0 failed\n"));
    for (old, new, says) in [
        ("result: fail", "result: pass", "expected pass, but got fail"),
        ("rule: no-latest", "rule: default-team", "expected fail, but got pass"),
        (
            "resources: [web], result: fail",
            "resources: [wbe], result: fail",
            "the test has no such object",
        ),
        (
            "no-latest, kind: Deployment, resources: [web], result: fail",
            "default-team, resources: [web], result: pass, patchedResources: web.yaml",
            "+        team: shop",
        ),
    ] {
        let output = example(old, new).run(&["test"]).exits(1);
        assert!(output.stdout.contains(says), "{says}: {output}");
    }
    let unmatched =
        example("", "").file("web.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: web}}");
    assert!(unmatched.run(&["test"]).exits(1).stdout.contains("the rule did not match"));
}

#[test]
fn a_slip_in_a_suite_is_an_error_that_names_its_place() {
    for (old, new, says) in [
        ("policy: pinned-images", "policy: pinned", "no policy of this name"),
        ("rule: no-latest", "rule: latest", "no rule of this name"),
        ("[web.yaml]", "[gone.yaml]", "gone.yaml"),
        ("results:", "result:", "the nearest known field is `results`"),
        ("results:", "checks: [{}]\nresults:", "does not support"),
    ] {
        let output = example(old, new).run(&["test"]).exits(2);
        assert!(
            output.stderr.contains(says) && output.stderr.contains("kyverno-test.yaml:"),
            "{says}: {output}"
        );
    }
}
