//! What must hold of any suggestion.

use podgate_testbed::{Program, json_lines};
use serde_json::Value;

/// The objects that `podgate suggest ARGS` prints.
#[track_caller]
pub fn suggested(podgate: &Program, args: &[&str]) -> Vec<Value> {
    podgate.run(&[&["suggest", "-o", "json"], args].concat()).ok().json_lines()
}

pub fn is_exception(object: &Value) -> bool {
    object["kind"] == "PolicyException"
}

/// Asserts that `check` admits `manifests` under `policy`, and not without any one exception.
#[track_caller]
pub fn assert_admits_with_none_to_spare(podgate: &Program, policy: &[Value], manifests: &str) {
    let check = |policy: String| {
        podgate.file("suggested.json", policy).run(&[
            "check",
            "-p",
            "suggested.json",
            "-o",
            "json",
            manifests,
        ])
    };
    check(json_lines(policy)).ok();
    for left_out in policy.iter().filter(|object| is_exception(object)) {
        let output = check(json_lines(policy.iter().filter(|&object| object != left_out)));
        assert_eq!(output.code, 1, "{left_out} is not needed");
        let (report, rules) = (output.json(), left_out["spec"]["rules"].as_array().expect("rules"));
        let results = report["results"].as_array().expect("results").iter();
        let findings = results.flat_map(|result| result["findings"].as_array().expect("findings"));
        for denial in findings.filter(|finding| finding["action"] == "deny") {
            assert!(rules.contains(&denial["rule"]), "{denial} is not down to {left_out}");
        }
    }
}
