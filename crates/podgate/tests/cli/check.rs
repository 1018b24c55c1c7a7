//! `podgate check` and `podgate mutate` on files, folders and standard input.

use podgate_testbed::{Program, podgate};
use serde_json::json;

const PRIVILEGED: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers:
        - name: web
          image: nginx
          securityContext:
            privileged: yes
";
const BARE: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: bare}\nspec: {containers: [{name: a, image: a}]}\n";
const FIXING: &str = "{apiVersion: podgate.dev/v1, kind: PodPolicy, metadata: {name: fix},
    spec: {podSecurity: {level: restricted, fix: true}}}";

/// The names of the objects that a check of `path` judges.
fn judged(podgate: &Program, path: &str) -> Vec<String> {
    let report = podgate.run(&["check", "-o", "json", path]).json();
    report["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| result["name"].as_str().unwrap().into())
        .collect()
}

#[test]
fn a_finding_has_its_rule_path_line_and_column() {
    let podgate = podgate!().file("web.yaml", PRIVILEGED);
    let report = podgate
        .run(&["check", "web.yaml", "--level", "baseline", "-n", "shop", "-o", "json"])
        .exits(1)
        .json();
    let expected = json!({"results": [{
        "file": "web.yaml", "apiVersion": "apps/v1", "kind": "Deployment", "namespace": "shop", "name": "web",
        "allowed": false, "level": "privileged",
        "findings": [{
            "rule": "pod-security/privileged", "policy": "level-baseline", "action": "deny",
            "message": r#"privileged (container "web" must not set securityContext.privileged=true)"#,
            "path": "spec.template.spec.containers[0].securityContext.privileged", "line": 11, "column": 13,
            "container": "web", "help": "remove this, and add only the capabilities needed",
        }],
    }]});
    assert_eq!(report, expected);

    let text = podgate.run(&["check", "web.yaml"]).exits(1).stdout;
    assert!(text.contains("web.yaml:11:13") && text.contains("privileged: yes"), "{text}");
}

#[test]
fn containers_that_an_alias_misplaces_are_denied() {
    let aliased = PRIVILEGED.replace("    spec:", "    spec: &pod") + "  spec: *pod\n";
    let run =
        podgate!().file("web.yaml", aliased).run(&["check", "--level", "privileged", "web.yaml"]);
    assert!(run.exits(1).stdout.contains("containers belong in `spec.template.spec`"));
}

#[test]
fn a_kind_in_the_wrong_case_is_an_input_error() {
    let podgate = podgate!().file("web.yaml", PRIVILEGED.replace("Deployment", "deployment"));
    let output = podgate.run(&["check", "web.yaml"]).exits(2);
    assert!(output.stderr.contains("no such kind; did you mean `Deployment`?"), "{output}");
    assert!(output.stderr.contains("web.yaml:2:"), "{output}");
}

#[test]
fn the_default_policy_applies_only_when_no_other_is_given() {
    let podgate =
        podgate!().stdin(BARE).file("empty.yaml", FIXING.replace("restricted", "privileged"));
    assert!(
        podgate.run(&["check", "-"]).ok().stdout.contains("warning[pod-security/run-as-non-root]")
    );
    assert!(
        !podgate.run(&["check", "-", "--level", "baseline:v1.24"]).ok().stdout.contains("warning[")
    );
    podgate.stdin(PRIVILEGED).run(&["check", "-", "-p", "empty.yaml"]).ok();
}

#[test]
fn a_policy_path_that_holds_nothing_is_an_error() {
    let output = podgate!()
        .file("policies/notes.txt", "")
        .stdin(PRIVILEGED)
        .run(&["check", "-", "-p", "policies"]);
    assert!(output.exits(2).stderr.contains("policies: holds no policy or object"));
}

#[test]
fn a_folder_is_searched_for_kubernetes_objects_that_git_does_not_ignore() {
    let podgate = podgate!()
        .file("app/.gitignore", "build/\n")
        .file("app/build/web.yaml", PRIVILEGED)
        .file("app/.deploy/bare.YML", BARE)
        .file("app/notes.yaml", "apiVersion: v2\nname: app\n")
        .file("app/list.yaml", "- not\n- kubernetes\n")
        .file("app/tsconfig.json", "{\n  // a comment\n  \"strict\": true\n}\n")
        .file("app/service.yaml", "{apiVersion: v1, kind: Service, metadata: {name: s}}");
    podgate.run(&["check", "app"]).ok();
    assert_eq!(judged(&podgate, "app"), ["bare"]);
    assert!(
        podgate.run(&["check", "app/notes.yaml"]).exits(2).stderr.contains("`kind` is not set")
    );
    assert!(podgate.run(&["check", "app/service.yaml"]).ok().stderr.contains("no workloads found"));
}

#[test]
fn one_unreadable_document_hides_no_other() {
    let podgate = podgate!()
        .file("app/a.yaml", format!("kind: [\n---\n{BARE}"))
        .file("app/b.yaml", PRIVILEGED);
    let output = podgate.run(&["check", "app", "missing.yaml"]).exits(2);
    assert!(
        output.stderr.contains("invalid YAML") && output.stderr.contains("app/a.yaml:"),
        "{output}"
    );
    assert!(output.stderr.contains("missing.yaml: No such file"), "{output}");
    assert_eq!(judged(&podgate, "app"), ["bare", "web"]);
}

#[test]
fn mutate_prints_every_object_and_settles() {
    let list = json!({"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {"name": "a"}, "spec": {"containers": [{"name": "a"}]}}]});
    let service = "apiVersion: v1\nkind: Service\nmetadata:\n  name: \"on\"\n";
    let podgate = podgate!().file("fix.yaml", FIXING).stdin(format!("{service}---\n{list}"));

    let objects = podgate.run(&["mutate", "-p", "fix.yaml", "-o", "json"]).ok().json_lines();
    assert_eq!(objects[1]["kind"], "Pod");
    assert_eq!(objects[1]["spec"]["containers"][0]["securityContext"]["runAsNonRoot"], true);

    let once = podgate.run(&["mutate", "-p", "fix.yaml"]).ok().stdout;
    assert!(once.starts_with(service), "{once}");
    assert_eq!(podgate.stdin(&once).run(&["mutate", "-p", "fix.yaml"]).ok().stdout, once);
}

#[test]
fn mutate_keeps_a_template_whole_with_its_placeholders() {
    let template = "{apiVersion: template.openshift.io/v1, kind: Template, parameters: [{name: IMAGE, value: a}],
        objects: [{apiVersion: v1, kind: Pod, spec: {containers: [{name: a, image: '${IMAGE}'}]}}]}";
    let output = podgate!()
        .file("fix.yaml", FIXING)
        .stdin(template)
        .run(&["mutate", "-p", "fix.yaml", "-o", "json"]);
    let container = &output.ok().json()["objects"][0]["spec"]["containers"][0];
    assert_eq!(
        (&container["image"], &container["securityContext"]["runAsNonRoot"]),
        (&json!("${IMAGE}"), &json!(true))
    );
}

#[test]
fn mutate_tells_of_a_denial_on_standard_error() {
    let output = podgate!().stdin(PRIVILEGED).run(&["mutate", "-"]).exits(1);
    assert!(
        output.stdout.contains("privileged: true")
            && output.stderr.contains("pod-security/privileged"),
        "{output}"
    );
}
