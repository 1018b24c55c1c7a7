use jiff::{SignedDuration, Timestamp};
use podgate_testbed::mock::{Mock, Reply};
use podgate_testbed::{Review, eventually, pod, podgate, workspace};
use serde_json::json;

use super::{Observed, logged, on_host, plain, policy};
use crate::support::images::{PIN, pinning, running};

fn exception(expires: Timestamp) -> String {
    let spec = json!({
        "rules": ["pod-security/host-namespaces"], "match": {"namespaces": ["team"]},
        "reason": "Reads host metrics", "expires": expires,
    });
    let metadata = json!({"name": "agent"});
    json!({"apiVersion": "podgate.dev/v1", "kind": "PolicyException", "metadata": metadata, "spec": spec})
        .to_string()
}

#[test]
fn decisions_are_counted_and_logged_without_the_object() {
    let observed = Observed::start(&podgate!(), &["--level", "baseline"]);
    let server = &observed.server;
    let mut secretive = pod("team", "a\"\nb");
    let container = json!({
        "name": "hunter2", "image": "hunter2", "securityContext": {"privileged": true},
        "env": [{"name": "PASSWORD", "value": "hunter2"}],
    });
    secretive["spec"]["containers"] = json!([container, container]);
    server.validate(&plain()).admitted();
    server.mutate(&plain()).admitted();
    assert!(server.validate(&Review::create(&secretive)).denial().contains("privileged"));
    assert_eq!(server.https.post_json("/validate", b"hunter2").code, 400);

    for series in [
        r#"podgate_decisions_total{phase="validate",verdict="admitted"}"#,
        r#"podgate_decisions_total{phase="validate",verdict="denied"}"#,
        r#"podgate_decision_duration_seconds_count{phase="mutate"}"#,
        r#"podgate_findings_total{rule="pod-security/privileged",policy="level-baseline",action="deny"}"#,
        r#"podgate_refused_requests_total{code="400"}"#,
    ] {
        assert_eq!(observed.metric(series), Some(1.0), "{series}");
    }
    let line = logged(&server.process, "denied");
    let finding =
        json!({"rule": "pod-security/privileged", "policy": "level-baseline", "action": "deny"});
    assert_eq!(line["findings"], json!([finding]));
    assert_eq!([&line["namespace"], &line["name"], &line["user"]], ["team", "a\"\nb", "tester"]);
    let log = server.process.log();
    assert!(!log.contains("hunter2") && !log.contains(r#""admitted""#), "{log}");
    assert_eq!(server.https.get("/metrics").code, 404);
}

#[test]
fn a_failed_look_up_is_an_error_and_a_missing_tag_an_offence() {
    let registry =
        Mock::start(|call| Reply::new(if call.target.ends_with("/gone") { 404 } else { 501 }));
    let observed = Observed::start(&pinning(&registry.address), &PIN);
    for tag in ["gone", "broken"] {
        let pod = running(&format!("{}/app:{tag}", registry.address));
        assert!(
            observed.server.mutate(&Review::create(&pod)).denial().contains("cannot be pinned")
        );
    }
    for series in [
        r#"podgate_decisions_total{phase="mutate",verdict="denied"}"#,
        r#"podgate_decisions_total{phase="mutate",verdict="error"}"#,
        r#"podgate_findings_total{rule="images/pin",policy="images",action="deny"}"#,
        r#"podgate_findings_total{rule="request/look-up-failed",policy="images",action="error"}"#,
        r#"podgate_failed_look_ups_total{source="the registry"}"#,
    ] {
        assert_eq!(observed.metric(series), Some(1.0), "{series}");
    }
}

#[test]
fn every_decision_can_be_logged() {
    let server = podgate!().serve(&["--level", "baseline", "--decision-log", "all"]);
    server.validate(&plain().dry_run()).admitted();
    let line = logged(&server.process, "admitted");
    assert_eq!((&line["name"], &line["dryRun"]), (&json!("web"), &json!(true)));
}

#[test]
fn each_use_of_an_exception_shows() {
    let expires = Timestamp::now() + SignedDuration::from_hours(24);
    let program = podgate!().file("p/a.yaml", policy("a", "baseline"));
    let observed = Observed::start(&program.file("p/e.json", exception(expires)), &["-p", "p"]);
    let answer = observed.server.validate(&on_host());
    answer.admitted();

    assert!(answer.warnings[0].contains(r#"PolicyException "agent" expires at"#));
    assert_eq!(answer.response["auditAnnotations"]["exceptions"], "agent");
    assert_eq!(observed.metric(r#"podgate_exception_uses_total{exception="agent"}"#), Some(1.0));
    let expiry =
        observed.metric(r#"podgate_exception_expiry_timestamp_seconds{exception="agent"}"#);
    assert_eq!(expiry, Some(expires.as_second() as f64));
    assert_eq!(logged(&observed.server.process, "warned")["findings"][1]["exception"], "agent");
}

#[test]
fn an_exception_ends_at_its_instant_without_a_reload() {
    let expires = Timestamp::now() + SignedDuration::from_secs(3);
    let program = podgate!().file("p/a.yaml", policy("a", "baseline"));
    let server = program.file("p/e.json", exception(expires)).serve(&["-p", "p"]);
    eventually("the exception ends", || {
        let (before, answer, after) =
            (Timestamp::now(), server.validate(&on_host()), Timestamp::now());
        assert!(if answer.allowed { before < expires } else { after >= expires });
        !answer.allowed && answer.denial().contains("hostPID")
    });
    let manifest = on_host().request["object"].to_string();
    program.stdin(manifest).run(&["check", "-p", "p", "-"]).exits(1);
}

#[test]
fn the_alerts_the_dashboard_and_the_manual_name_only_real_metrics() {
    // The live and node tests read these.
    const NEED_A_CLUSTER: [&str; 2] =
        ["podgate_webhook_configuration_present", "podgate_failed_look_ups_total"];
    // A family is not listed until it has a series, so give each one.
    let expires = Timestamp::now() + SignedDuration::from_hours(24);
    let program = podgate!()
        .file("p/a.yaml", policy("a", "baseline"))
        .file("p/b.yaml", policy("b", "restricted"));
    let observed =
        Observed::start(&program.file("p/e.json", exception(expires)), &["-p", "p", "--warn", "b"]);
    observed.server.validate(&on_host()).admitted();
    observed.server.https.get("/validate");
    program.file("p/a.yaml", "{");
    logged(&observed.server.process, "a policy is broken");
    eventually("it is counted", || observed.metrics.get("/metrics").text.contains("_broken{"));

    let served = observed.metrics.get("/metrics").text;
    for file in [
        "deploy/chart/files/alerts.yaml",
        "deploy/chart/files/dashboard.json",
        "docs/guides/monitoring.md",
    ] {
        let text = std::fs::read_to_string(workspace().join(file)).unwrap();
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        for name in words.filter(|word| word.starts_with("podgate_")) {
            let is_served = served.lines().any(|line| line.starts_with(name));
            assert!(is_served || NEED_A_CLUSTER.contains(&name), "{file}: {name}");
        }
    }
}

#[test]
fn a_policy_on_trial_is_told_from_a_lasting_warning() {
    let lasting = policy("lasting", "restricted") + "  action: warn\n";
    let program = podgate!()
        .file("p/a.yaml", policy("now", "baseline"))
        .file("p/b.yaml", policy("next", "restricted"));
    let observed =
        Observed::start(&program.file("p/c.yaml", lasting), &["-p", "p", "--warn", "next"]);
    observed.server.validate(&plain()).admitted();
    let count = |policy| {
        observed.metric(&format!(
            r#"podgate_would_deny_total{{rule="pod-security/run-as-non-root",policy="{policy}"}}"#
        ))
    };
    assert_eq!([count("next"), count("lasting")], [Some(1.0), None]);
    assert!(observed.server.validate(&on_host()).denial().contains("hostPID"));
}

#[test]
fn the_log_names_the_policies_behind_a_patch() {
    let labelling = policy("labels", "privileged") + "  defaults: {labels: {team: a}}\n";
    let server =
        podgate!().file("p.yaml", labelling).serve(&["-p", "p.yaml", "--decision-log", "all"]);
    server.mutate(&plain()).admitted();
    assert_eq!(logged(&server.process, "patched")["mutatedBy"], json!(["labels"]));
}
