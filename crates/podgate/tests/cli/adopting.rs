//! What a team needs to adopt `check`: settings, exclusions, baselines, and output that can be read.

use podgate_testbed::{Program, host_pid_pod, json_lines, pod, podgate};
use serde_json::{Value, json};

fn policy(name: &str, spec: Value) -> String {
    json!({"apiVersion": "podgate.dev/v1", "kind": "PodPolicy", "metadata": {"name": name}, "spec": spec}).to_string()
}

fn adding(capabilities: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: web}}\nspec:\n  containers:\n  - name: web\n    image: web\n    \
         securityContext: {{capabilities: {{add: [{capabilities}]}}}}\n"
    )
}

#[test]
fn settings_are_found_upwards_and_flags_win() {
    let settings =
        "policies: [policies]\nexclude: [app/old]\nnamespace: shop\nkubernetesVersion: 1.30\n";
    let podgate = podgate!()
        .file(".podgate.yaml", settings)
        .file(
            "policies/p.yaml",
            policy(
                "team",
                json!({"match": {"namespaces": ["shop"]}, "require": {"labels": ["team"]}}),
            ),
        )
        .file("open.yaml", policy("open", json!({})))
        .file("app/web.yaml", adding(""))
        .file("app/old/web.yaml", adding(""));
    let inside = podgate.current_dir(podgate.path("app"));
    let output = inside.run(&["check", "."]).exits(1);
    assert!(
        output.stdout.contains("Judged by team, as Kubernetes 1.30\n1 object checked: 1 denied"),
        "{output}"
    );

    inside.run(&["check", ".", "-n", "other"]).ok();
    let flags =
        inside.run(&["check", ".", "-p", "../open.yaml", "--kubernetes-version", "1.34"]).ok();
    assert!(flags.stdout.contains("Judged by open, as Kubernetes 1.34"), "{flags}");
    let none = inside.run(&["check", ".", "--no-config"]).ok();
    assert!(
        none.stdout.contains("Judged by the default policy") && none.stdout.contains("2 objects"),
        "{none}"
    );
}

#[test]
fn a_slip_in_the_settings_is_an_error_at_its_line() {
    let slips = [
        ("polices: [p]", "the nearest known field is `policies`"),
        ("level: restriced", "restricted"),
        ("namespace: Shop", "not the name of a namespace"),
        ("exclude: vendor", "expected a sequence"),
        ("charts: [{path: nowhere}]", "this folder has no Chart.yaml"),
    ];
    for (settings, cause) in slips {
        let output = podgate!().file(".podgate.yaml", settings).run(&["check", "."]).exits(2);
        assert!(
            output.stderr.contains(cause) && output.stderr.contains(".podgate.yaml:1:"),
            "{output}"
        );
    }
}

#[test]
fn an_exclusion_holds_however_the_file_is_reached() {
    let podgate = podgate!().file("repo/vendor/a/web.yaml", adding("SYS_ADMIN"));
    podgate.run(&["check", "repo"]).exits(1);
    let whole = podgate.path("repo/vendor");
    for pattern in [
        "vendor",
        "vendor/",
        "repo/vendor/**",
        "./repo/vendor",
        "**/a/*.yaml",
        "*.yaml",
        whole.to_str().unwrap(),
    ] {
        for path in
            [".", "repo", "repo/vendor/a/web.yaml", "./repo/../repo", whole.to_str().unwrap()]
        {
            podgate.run(&["check", "--exclude", pattern, path]).ok();
        }
    }
    podgate.run(&["check", "--exclude", "vendor/**", "repo"]).ok();
    podgate.run(&["check", "--exclude", "vend", "repo"]).exits(1);
}

fn with_baseline() -> Program {
    let podgate = podgate!().file("app/web.yaml", adding("NET_ADMIN")).arg("--level=baseline");
    podgate.run(&["check", ".", "--write-baseline", "known.json"]).ok();
    podgate
}

#[test]
fn a_baseline_survives_moved_lines_and_excuses_nothing_new() {
    let podgate = with_baseline();
    let check = || podgate.run(&["check", ".", "--baseline", "known.json"]);
    podgate.file(
        "app/web.yaml",
        format!(
            "# moved\n{}",
            adding("NET_ADMIN").replace("  - name", "  - {name: a, image: a}\n  - name")
        ),
    );
    assert!(check().ok().stdout.ends_with("; 1 finding in the baseline\n"));
    podgate
        .current_dir(podgate.path("app"))
        .run(&["check", "web.yaml", "--baseline", "../known.json"])
        .ok();

    podgate.file("app/web.yaml", adding("NET_ADMIN, SYS_ADMIN"));
    assert!(check().exits(1).stdout.contains("SYS_ADMIN"));
    podgate.file("app/web.yaml", adding("NET_ADMIN")).file("app/copy.yaml", adding("NET_ADMIN"));
    assert!(check().exits(1).stdout.contains("--> ./app/copy.yaml"));
}

#[test]
fn a_baseline_reports_what_no_longer_applies_in_what_was_checked() {
    let podgate = with_baseline().file("other.yaml", adding(""));
    assert_eq!(podgate.run(&["check", "other.yaml", "--baseline", "known.json"]).ok().stderr, "");
    podgate.run(&["check", "other.yaml", "--write-baseline", "known.json"]).ok();
    assert!(podgate.read("known.json").contains("app/web.yaml"), "other files' entries stay");

    let output = podgate
        .file("app/web.yaml", adding(""))
        .run(&["check", ".", "--baseline", "known.json"])
        .ok();
    assert!(
        output
            .stderr
            .contains("pod-security/capabilities on Pod web in app/web.yaml no longer applies"),
        "{output}"
    );
}

#[test]
fn a_baseline_as_the_first_version_wrote_it_is_read() {
    let stored = r#"{"version": 1, "findings": [
  {"file":"app/web.yaml","kind":"Pod","namespace":"default","name":"web","rule":"pod-security/capabilities","policy":"level-baseline","container":"web","field":"spec.containers[].securityContext.capabilities.add[]","detail":"\"NET_ADMIN\""}
]}
"#;
    let podgate = with_baseline();
    assert_eq!(podgate.read("known.json"), stored);
    podgate.file(".podgate.yaml", "baseline: known.json").run(&["check", "."]).ok();
}

#[test]
fn a_manifest_is_not_overwritten_as_a_baseline() {
    let podgate = podgate!().file("web.yaml", adding(""));
    let output = podgate.run(&["check", "--write-baseline", "web.yaml", "."]).exits(2);
    assert!(output.stderr.contains("not a baseline"), "{output}");
    assert_eq!(podgate.read("web.yaml"), adding(""));
}

fn many() -> Program {
    let pods = Vec::from_iter((0..200).map(|number| pod("shop", &format!("web-{number}"))));
    podgate!()
        .file("a.json", host_pid_pod("shop", "agent").to_string())
        .file("b.json", json_lines(&pods))
}

#[test]
fn many_findings_are_grouped_and_denials_come_last() {
    let output = many().run(&["check", "."]).exits(1);
    let headings = output
        .stdout
        .lines()
        .filter(|line| line.starts_with("warning[") || line.starts_with("denied["));
    assert_eq!(
        Vec::from_iter(headings.map(|line| &line[..6])),
        ["warnin", "warnin", "warnin", "warnin", "denied"]
    );
    assert!(
        output.stdout.contains("and 197 more") && output.stdout.lines().count() < 70,
        "{output}"
    );
}

#[test]
fn concise_has_a_line_for_each_finding_and_quiet_only_denials() {
    let denial = "denied[pod-security/host-namespaces]: host namespaces (hostPID=true) (Pod agent, policy default-baseline)\n";
    let all = many().run(&["check", "-o", "concise", "."]).exits(1).stdout;
    assert!(all.lines().count() == 805 && all.ends_with(denial), "{all}");
    let quiet = many().run(&["check", "-o", "concise", "--quiet", "."]).exits(1);
    assert!(
        quiet.stdout.starts_with("./a.json:1:") && quiet.stdout.lines().count() == 1,
        "{quiet}"
    );
    let clean = many().run(&["check", "--quiet", "b.json"]).ok();
    assert_eq!((&*clean.stdout, &*clean.stderr), ("", ""));
}

#[test]
fn a_waived_finding_is_counted_and_an_expired_exception_is_named() {
    let exception = |name: &str, expires| {
        let spec = json!({"rules": ["pod-security/*"], "match": {"namespaces": [name]}, "reason": "metrics", "expires": expires});
        json!({"apiVersion": "podgate.dev/v1", "kind": "PolicyException", "metadata": {"name": name}, "spec": spec})
    };
    let podgate = podgate!()
        .file(
            "p.json",
            json_lines(&[exception("new", "2999-01-01"), exception("old", "2001-01-01")]),
        )
        .stdin(json_lines(&[host_pid_pod("new", "waived"), host_pid_pod("old", "denied")]));
    let run = |format| {
        podgate.run(&["check", "--level", "baseline", "-p", "p.json", "-o", format]).exits(1)
    };
    let text = run("text").stdout;
    assert!(!text.contains("Pod waived") && text.ends_with("; 1 finding waived\n"), "{text}");
    assert!(text.contains("note: The exception old expired on 2001-01-01: metrics"), "{text}");
    assert_eq!(run("sarif").json()["runs"][0]["results"].as_array().unwrap().len(), 1);

    let results = &run("json").json()["results"];
    let [waived, denied] = [0, 1].map(|index| &results[index]["findings"][0]);
    assert_eq!(
        [&waived["exceptionReason"], &waived["exceptionExpires"]],
        ["metrics", "2999-01-01T00:00:00Z"]
    );
    assert_eq!(denied["expiredException"], "old");
}

#[test]
fn sarif_s_fingerprints_survive_moved_lines_and_its_fixes_apply() {
    let results = |text: &str| {
        let log = podgate!().file("web.yaml", text).run(&["check", "-o", "sarif", "."]).ok().json();
        log["runs"][0]["results"].as_array().unwrap().clone()
    };
    let prints = |results: &[Value]| {
        Vec::from_iter(results.iter().map(|it| it["partialFingerprints"].to_string()))
    };
    let (before, after) = (results(&adding("")), results(&format!("# moved\n{}", adding(""))));
    assert_eq!(prints(&before), prints(&after));
    assert_ne!(prints(&before)[0], prints(&before)[1]);

    let replacement = &before[0]["fixes"][0]["artifactChanges"][0]["replacements"][0];
    let at = |key: &str| replacement["deletedRegion"][key].as_u64().unwrap() as usize - 1;
    let mut lines = Vec::from_iter(adding("").lines().map(String::from));
    let inserted = replacement["insertedContent"]["text"].as_str().unwrap();
    lines[at("startLine")].replace_range(at("startColumn")..at("endColumn"), inserted);
    assert_eq!(prints(&results(&lines.join("\n"))), prints(&before[1..]));
}

#[test]
fn cel_policies_with_one_message_are_told_apart() {
    let cel = |name: &str| {
        let head =
            format!("apiVersion: admissionregistration.k8s.io/v1, metadata: {{name: {name}}}");
        let rule = "{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}";
        format!(
            "{{{head}, kind: ValidatingAdmissionPolicy, spec: {{matchConstraints: {{resourceRules: [{rule}]}}, validations: [{{expression: 'false', message: 'no'}}]}}}}\n---\n\
             {{{head}, kind: ValidatingAdmissionPolicyBinding, spec: {{policyName: {name}, validationActions: [Deny]}}}}\n---\n"
        )
    };
    let podgate = podgate!().file("p.yaml", cel("limits") + &cel("owner")).stdin(adding(""));
    let summary = podgate.run(&["check", "-p", "p.yaml", "-o", "summary"]).exits(1).stdout;
    assert!(
        summary.contains("cel/validation (limits)") && summary.contains("cel/validation (owner)"),
        "{summary}"
    );
}

#[test]
fn require_names_each_offending_container() {
    let require = json!({"labels": ["team"], "annotations": ["example.com/owner"], "requests": ["cpu"], "limits": ["memory"], "probes": ["readiness"], "serviceAccount": true});
    let podgate = podgate!().file("p.yaml", policy("basics", json!({"require": require})));
    let findings = |pod: &Value| {
        let report =
            podgate.stdin(pod.to_string()).run(&["check", "-p", "p.yaml", "-o", "json"]).json();
        let findings = report["results"][0]["findings"].as_array().unwrap().iter();
        Vec::from_iter(findings.map(|it| {
            format!("{} {}", it["rule"].as_str().unwrap(), it["container"].as_str().unwrap_or("-"))
        }))
    };
    let mut web = pod("shop", "web");
    let good = json!({"name": "good", "image": "a", "resources": {"limits": {"cpu": 1, "memory": "1Gi"}}, "readinessProbe": {"tcpSocket": {"port": 1}}});
    web["spec"] = json!({"initContainers": [{"name": "init", "image": "a"}], "containers": [good, {"name": "bad", "image": "a"}]});
    let expected = [
        "require/labels -",
        "require/annotations -",
        "require/requests init",
        "require/limits init",
        "require/requests bad",
        "require/limits bad",
        "require/probes bad",
        "require/service-account -",
    ];
    assert_eq!(findings(&web), expected);

    web["metadata"] =
        json!({"name": "web", "labels": {"team": "a"}, "annotations": {"example.com/owner": "a"}});
    web["spec"] = json!({"serviceAccountName": "web", "restartPolicy": "Never", "resources": good["resources"], "containers": [{"name": "job", "image": "a"}]});
    web["spec"]["resources"]["requests"] = json!({"cpu": 1});
    assert_eq!(findings(&web), [""; 0]);

    let typo = podgate.file("p.yaml", policy("basics", json!({"require": {"limits": ["memroy"]}})));
    assert!(
        typo.run(&["check", "-p", "p.yaml", "."])
            .exits(2)
            .stderr
            .contains("`memroy` is not a resource")
    );
}
