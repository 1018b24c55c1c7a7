//! Kubernetes' own Pod Security fixtures, for both levels at every version.

use podgate_testbed::{Program, conformance, podgate};
use serde_json::Value;

/// The rule that must deny a failing fixture, whose name is a check's id and a number.
fn rule_of(file: &str, level: &str) -> &'static str {
    let name = file.rsplit('/').next().unwrap().trim_end_matches(".yaml");
    let check = name.trim_end_matches(|c: char| c.is_ascii_digit()).split('_').next().unwrap();
    match check {
        "allowprivilegeescalation" => "allow-privilege-escalation",
        "apparmorprofile" => "apparmor-profile",
        "capabilities" => "capabilities",
        "hostnamespaces" => "host-namespaces",
        "hostpathvolumes" if level == "baseline" => "host-path-volumes",
        "hostpathvolumes" | "restrictedvolumes" => "restricted-volumes",
        "hostports" => "host-ports",
        "hostprobesandhostlifecycle" => "host-probes",
        "privileged" => "privileged",
        "procmount" => "proc-mount",
        "runasnonroot" => "run-as-non-root",
        "runasuser" => "run-as-user",
        "seccompprofile" => "seccomp-profile",
        "selinuxoptions" => "selinux-options",
        "sysctls" => "sysctls",
        "windowshostprocess" => "windows-host-process",
        _ => panic!("{file} is about an unknown check"),
    }
}

fn is_right(result: &Value, level: &str) -> bool {
    let file = result["file"].as_str().unwrap();
    if file.contains("/pass/") {
        return result["allowed"] == true;
    }
    let rule = format!("pod-security/{}", rule_of(file, level));
    let mut findings = result["findings"].as_array().unwrap().iter();
    result["allowed"] == false && findings.any(|f| f["rule"] == rule && f["action"] == "deny")
}

#[test]
#[ignore = "needs the conformance data: run scripts/test-conformance"]
fn every_fixture_gets_its_verdict_for_its_reason() {
    let tar = Program::new("tar");
    tar.arg(conformance("pss.tar.gz")).run(&["-xzf"]).ok();
    let podgate = podgate!().current_dir(tar.path("test/testdata"));

    let (mut admitted, mut denied, mut wrong) = (0, 0, Vec::new());
    for level in ["baseline", "restricted"] {
        for minor in 0..=37 {
            let (standard, folder) = (format!("{level}:v1.{minor}"), format!("{level}/v1.{minor}"));
            let output =
                podgate.run(&["check", "--level", &standard, "-o", "json", &folder]).exits(1);
            for result in output.json()["results"].as_array().unwrap() {
                *(if result["allowed"] == true { &mut admitted } else { &mut denied }) += 1;
                if !is_right(result, level) {
                    wrong.push(result.to_string());
                }
            }
        }
    }
    assert!(
        wrong.is_empty(),
        "{} are wrong:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(10)].join("\n")
    );
    assert_eq!((admitted, denied), (1_051, 3_486));
}
