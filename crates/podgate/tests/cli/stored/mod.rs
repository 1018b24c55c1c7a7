//! What users stored with the first release still means the same.
//!
//! That release wrote `suggested.yaml` and `mutated.yaml`, and passed the test file. Never change
//! the files here: add others for a later format.

use podgate_testbed::{Program, podgate};

fn stored() -> Program {
    podgate!()
        .file("policies.yaml", include_str!("policies.yaml"))
        .file("workloads.yaml", include_str!("workloads.yaml"))
}

#[test]
fn every_field_of_a_policy_and_an_exception_has_its_effect() {
    let output = stored().run(&["mutate", "-p", "policies.yaml", "workloads.yaml"]).ok();
    assert_eq!(output.stdout, include_str!("mutated.yaml"));
}

#[test]
fn a_suggestion_still_admits_its_workloads() {
    let podgate = stored().file("suggested.yaml", include_str!("suggested.yaml"));
    let report =
        podgate.run(&["check", "-o", "json", "-p", "suggested.yaml", "workloads.yaml"]).ok().json();
    assert_eq!(report["results"][0]["findings"][0]["exception"], "team-a-deployment-agent");
}

#[test]
fn a_test_file_still_passes() {
    let output =
        stored().file("tenants.test.yaml", include_str!("tenants.test.yaml")).run(&["test"]).ok();
    assert!(output.stdout.contains("3 passed"), "{output}");
}
