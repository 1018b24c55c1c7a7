//! `podgate check` with the real Helm and Kustomize.

use podgate_testbed::mock::{Mock, Reply};
use podgate_testbed::{Program, podgate, tool};

const BASE: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: web
";

const TEMPLATE: &str = "\
apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}-{{ .Chart.Name }}
spec:
  {{- if .Values.debug }}
  hostPID: true
  {{- end }}
  containers:
  - name: {{ .Chart.Name }}
    image: {{ required \"an image is needed\" .Values.image }}
    securityContext:
      {{- toYaml .Values.security | nindent 6 }}
";

fn podgate() -> Program {
    let folders = ["helm", "kubectl"].map(|name| tool(name).parent().unwrap().to_path_buf());
    podgate!().env("PATH", std::env::join_paths(folders).unwrap()).file(".git/HEAD", "")
}

/// The start of each denial's line, and its end.
fn denials(podgate: &Program, args: &[&str]) -> Vec<String> {
    let output = podgate.run(&[&["check", "--quiet", "-o", "concise"], args].concat());
    assert_eq!((output.code, &*output.stderr), (i32::from(!output.stdout.is_empty()), ""));
    let line = |line: &str| {
        format!("{} {}", line.split(": ").next().unwrap(), line.rsplit(", in ").next().unwrap())
    };
    output.stdout.lines().map(|it| line(it.trim_end_matches(')'))).collect()
}

fn patch(pod: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: web}}\nspec:\n  template:\n    spec:\n      {pod}\n"
    )
}

fn overlays(base: &str) -> Program {
    podgate()
        .file("base/kustomization.yaml", "resources: [web.yaml]")
        .file("base/web.yaml", base)
        .file("dev/kustomization.yaml", "resources: [../base]\nnamePrefix: dev-")
        .file(
            "prod/kustomization.yaml",
            "resources: [../base]\nnamespace: prod\npatches: [{path: patch.yaml}]",
        )
        .file("prod/patch.yaml", patch("containers: [{name: side, image: side}]"))
}

fn chart() -> Program {
    podgate()
        .file("shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
        .file("shop/values.yaml", "kind: Deployment\nimage: web")
        .file("shop/templates/pod.yaml", TEMPLATE)
}

#[test]
#[ignore = "needs helm and kubectl"]
fn a_chart_is_rendered_with_each_set_of_values_and_findings_name_its_template() {
    let podgate = chart().file("envs/a,b.yaml", "debug: true\nsecurity: {privileged: true}");
    assert_eq!(denials(&podgate, &["."]), [""; 0]);

    podgate.file(
        ".podgate.yaml",
        "charts: [{path: shop}, {path: shop, values: ['envs/a,b.yaml'], namespace: dev}]",
    );
    let expected =
        ["7:3", "12:5"].map(|at| format!("shop/templates/pod.yaml:{at} shop with envs/a,b.yaml"));
    for path in
        ["shop", "shop/values.yaml", "shop/templates/pod.yaml", "shop/templates", "envs/a,b.yaml"]
    {
        assert_eq!(denials(&podgate, &[path]), expected, "{path}");
    }
    let report =
        podgate.run(&["check", "-o", "json", "--fix", "--unsafe-fixes", "."]).exits(1).json();
    assert_eq!(
        [&report["results"][0]["namespace"], &report["results"][1]["namespace"]],
        ["default", "dev"]
    );
    assert_eq!(podgate.read("shop/templates/pod.yaml"), TEMPLATE);
}

#[test]
#[ignore = "needs helm and kubectl"]
fn a_baseline_holds_for_a_pod_with_a_random_name() {
    let random = TEMPLATE.replace(".Release.Name", "randAlphaNum 9 | lower");
    let podgate = chart().file("shop/templates/pod.yaml", random).arg("--level=restricted");
    podgate.run(&["check", "--write-baseline", "known.json", "."]).ok();
    assert_eq!(podgate.run(&["check", "--baseline", "known.json", "."]).ok().stderr, "");
}

#[test]
#[ignore = "needs helm and kubectl"]
fn a_subchart_is_rendered_with_its_parent() {
    let parent = "{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [{name: db, alias: store, version: 1.0.0}]}";
    let podgate = chart().file("shop/Chart.yaml", parent);
    let error = podgate.run(&["check", "."]).exits(2).stderr;
    assert!(
        error.contains("lacks the dependencies db; run `helm dependency build shop`"),
        "{error}"
    );

    podgate
        .file("shop/values.yaml", "image: web\nstore: {image: db, debug: true}")
        .file("shop/charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}")
        .file("shop/charts/db/templates/pod.yaml", TEMPLATE);
    assert_eq!(denials(&podgate, &["."]), ["./shop/charts/db/templates/pod.yaml:7:3 shop"]);
    let alone = podgate.run(&["check", "shop/charts/db"]).exits(2).stderr;
    assert!(
        alone.contains("an image is needed") && alone.contains("`charts` in .podgate.yaml"),
        "{alone}"
    );
}

#[test]
#[ignore = "needs helm and kubectl"]
fn nothing_is_fetched_unless_that_is_asked_for() {
    let calls = std::sync::Arc::new(std::sync::atomic::AtomicUsize::new(0));
    let counter = std::sync::Arc::clone(&calls);
    let server = Mock::start(move |_| {
        counter.fetch_add(1, std::sync::atomic::Ordering::SeqCst);
        Reply::new(200).body(podgate_testbed::host_pid_pod("a", "remote"))
    });
    let url = format!("http://{}/a.json", server.address);
    let podgate = chart()
        .file("shop/values.schema.json", format!(r#"{{"$ref": "{url}"}}"#))
        .file("app/kustomization.yaml", format!("resources: ['{url}']"));
    let output = podgate.run(&["check", "."]).exits(2);
    assert!(
        output.stderr.contains("--allow-network") && output.stdout.contains("1 object checked"),
        "{output}"
    );
    assert_eq!(calls.load(std::sync::atomic::Ordering::SeqCst), 0);
    assert_eq!(denials(&podgate, &["app", "--allow-network"]), ["app/kustomization.yaml:1:1 app"]);
}

#[test]
#[ignore = "needs helm and kubectl"]
fn a_finding_is_said_once_at_the_base_or_patch_that_set_the_field() {
    let inline = "resources: [../prod]\npatches:\n- target: {kind: Deployment}\n  patch: |\n    \
        - {op: add, path: /spec/template/spec/hostIPC, value: true}\n";
    let podgate = overlays(&format!("{BASE}        securityContext: {{privileged: true}}\n"))
        .file(
            "prod/patch.yaml",
            patch(
                "containers: [{name: side, image: side, securityContext: {procMount: Unmasked}}]",
            ),
        )
        .file("eu/kustomization.yaml", inline);
    let mut found = denials(&podgate, &["."]);
    found.sort();
    assert_eq!(
        found,
        [
            "./base/web.yaml:12:27 dev and eu",
            "./eu/kustomization.yaml:5:17 eu",
            "./prod/patch.yaml:7:64 eu"
        ]
    );

    // A named file stands for every overlay that it is part of, and a named folder for itself.
    assert_eq!(denials(&podgate, &["base/web.yaml"]).len(), 3);
    assert!(denials(&podgate, &["prod/patch.yaml"]).iter().all(|line| line.ends_with(" eu")));
    assert_eq!(denials(&podgate, &["base"]), ["base/web.yaml:12:27 base"]);
}

#[test]
#[ignore = "needs helm and kubectl"]
fn a_base_is_judged_only_as_its_overlays_leave_it() {
    let podgate = overlays(&format!("{BASE}      hostPID: true\n"))
        .file("prod/patch.yaml", patch("hostPID: false"))
        .file("prod/unused.yaml", patch("hostIPC: true"));
    assert_eq!(denials(&podgate, &[".", "--exclude", "dev"]), [""; 0]);
    let report = podgate.run(&["check", "-o", "json", "prod"]).ok().json();
    assert_eq!(report["unjudged"][0]["file"], "prod/unused.yaml");
}

#[test]
#[ignore = "needs helm and kubectl"]
fn each_overlay_is_judged_in_its_own_namespace_object() {
    let podgate = overlays(BASE);
    for (overlay, level) in [("dev", "restricted"), ("prod", "baseline")] {
        let labels = format!("{{pod-security.kubernetes.io/enforce: {level}}}");
        podgate
            .file(&format!("{overlay}/kustomization.yaml"), "resources: [../base, namespace.yaml]\nnamespace: shop")
            .file(&format!("{overlay}/namespace.yaml"), format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: shop, labels: {labels}}}}}"));
    }
    assert_eq!(denials(&podgate, &["."]), ["./base/web.yaml:10:9 dev"; 4]);
}

#[test]
#[ignore = "needs helm and kubectl"]
fn a_fix_edits_the_base_and_weakens_no_overlay() {
    let tight = patch(
        "securityContext: {runAsNonRoot: true, seccompProfile: {type: Localhost, localhostProfile: a}}",
    );
    let podgate = overlays(BASE).file("prod/patch.yaml", &tight).arg("--level=restricted");
    podgate.run(&["check", "--diff", "--unsafe-fixes", "."]).exits(1);
    assert_eq!(podgate.read("base/web.yaml"), BASE);

    // Only dev is named, but a profile on the container would override prod's own.
    let output = podgate.run(&["check", "--fix", "--unsafe-fixes", "dev"]).exits(1);
    let added = "        securityContext:\n          allowPrivilegeEscalation: false\n          capabilities:\n            drop:\n            - ALL\n          runAsNonRoot: true\n";
    assert_eq!(podgate.read("base/web.yaml"), format!("{BASE}{added}"), "{output}");
    assert_eq!(podgate.read("prod/patch.yaml"), tight);
    assert!(output.stderr.contains("seccompProfile.type` does not suit every overlay"), "{output}");
    assert_eq!(output.stdout.matches("denied[").count(), 1, "{output}");
}

#[test]
#[ignore = "needs helm and kubectl"]
fn a_fix_that_would_break_an_overlay_is_not_written() {
    let guard =
        "- {op: test, path: /spec/template/spec/containers/0, value: {name: web, image: web}}";
    let podgate = overlays(BASE)
        .file(
            "prod/kustomization.yaml",
            "resources: [../base]\npatches: [{path: patch.yaml, target: {kind: Deployment}}]",
        )
        .file("prod/patch.yaml", guard);
    let output = podgate.run(&["check", "--fix", "--unsafe-fixes", "."]).ok();
    assert_eq!(podgate.read("base/web.yaml"), BASE);
    assert!(
        output.stderr.contains("the overlay prod uses this file, and could not be built"),
        "{output}"
    );
}
