use std::fs;

use podgate_testbed::{eventually, podgate};

use super::{Observed, logged, on_host, plain, policy};

const BROKEN: &str = r#"podgate_policy_broken{source="files"}"#;

#[test]
fn a_changed_file_takes_effect_and_a_broken_one_keeps_the_last_good_set() {
    let program = podgate!().file("policies/a.yaml", policy("a", "baseline"));
    let observed = Observed::start(&program, &["-p", "policies"]);
    let server = &observed.server;
    server.validate(&plain()).admitted();

    program.file("policies/b.yaml", policy("b", "restricted"));
    eventually("the new file applies", || !server.validate(&plain()).allowed);

    program.file("policies/b.yaml", policy("b", "restrictd"));
    eventually("the metric shows it", || observed.metric(BROKEN) == Some(1.0));
    let line = logged(&server.process, "a policy is broken");
    assert!(line["error"].as_str().unwrap().starts_with("policies/b.yaml:5:"), "{line}");
    assert!(server.validate(&plain()).denial().contains("runAsNonRoot"));

    let beside = program.run(&["serve", "--listen=127.0.0.1:0", "-p", "policies"]).exits(2);
    assert!(beside.stderr.contains("restrictd"), "a new replica does not start: {beside}");

    fs::remove_file(program.path("policies/b.yaml")).unwrap();
    eventually("the file is gone", || server.validate(&plain()).allowed);
    assert_eq!(observed.metric(BROKEN), None);
    assert_eq!(observed.metric(r#"podgate_policy_reloads_total{result="success"}"#), Some(2.0));
    assert_eq!(observed.metric(r#"podgate_policy_reloads_total{result="failure"}"#), Some(1.0));
}

#[test]
fn an_emptied_file_or_folder_does_not_turn_its_policy_off() {
    for empty in [|path| fs::remove_file(path), |path| fs::write(path, "")] {
        let program = podgate!()
            .file("policies/a.yaml", policy("a", "baseline"))
            .file("more/b.yaml", policy("b", "privileged"));
        let observed = Observed::start(&program, &["-p", "policies", "-p", "more"]);
        empty(program.path("policies/a.yaml")).unwrap();
        eventually("the metric shows it", || observed.metric(BROKEN) == Some(1.0));
        assert!(observed.server.validate(&on_host()).denial().contains("hostPID"));
    }
}
