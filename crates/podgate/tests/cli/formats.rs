//! What `check` prints, in each format, and how it behaves in a pipeline.

use std::process::Stdio;

use podgate_testbed::{Program, json_lines, pod, podgate};
use serde_json::json;

const FORMATS: [&str; 8] =
    ["text", "concise", "summary", "json", "sarif", "junit", "github", "html"];

const MANIFESTS: &str = "\
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop}
spec: {subdomain: 日本é, hostPID: true, containers: [{name: web, image: nginx}]}
---
apiVersion: v1
kind: Pod
metadata: {name: db}
spec: {containers: [{name: db, image: postgres}]}
";

fn baseline(format: &str) -> String {
    let podgate = podgate!().file("my apps/a,b.yaml", MANIFESTS);
    podgate
        .run(&["check", "--level", "baseline", "--kubernetes-version=1.34", "-o", format, "."])
        .exits(1)
        .stdout
}

#[test]
fn text_marks_the_field_under_wide_characters() {
    let expected = "\
denied[pod-security/host-namespaces]: host namespaces (hostPID=true)
 --> ./my apps/a,b.yaml:4:24
  |
4 | spec: {subdomain: 日本é, hostPID: true, containers: [{name: web, image: nginx}]}
  |                          ^^^^^^^^^^^^^ Pod web, policy level-baseline
  |
  = help: remove this, or set it to false

Judged by level-baseline, as Kubernetes 1.34
2 objects checked: 1 denied, 1 admitted (0 with warnings)
";
    assert_eq!(baseline("text"), expected);
}

#[test]
fn a_very_long_line_is_cut_down_to_the_field() {
    let mut object = pod("shop", "web");
    object["metadata"]["annotations"] = json!({"note": "é".repeat(5000)});
    object["spec"]["hostPID"] = json!(true);
    let output =
        podgate!().stdin(object.to_string()).run(&["check", "--level", "baseline"]).exits(1);
    let lines: Vec<_> = output.stdout.lines().collect();
    assert!(lines[3].starts_with("1 | ...") && lines[3].len() < 200, "{output}");
    assert_eq!(lines[3].find("\"hostPID\""), lines[4].find('^'));
}

#[test]
fn the_summary_counts_by_namespace_and_rule() {
    let expected = "\
NAMESPACE  MEETS       OBJECTS  DENIED  WARNED
shop       privileged        1       1       0
default    baseline          1       0       0

RULE                          NAMESPACES  OBJECTS  DENIED  WARNED
pod-security/host-namespaces           1        1       1       0

Judged by level-baseline, as Kubernetes 1.34
2 objects checked: 1 denied, 1 admitted (0 with warnings)
";
    assert_eq!(baseline("summary"), expected);
}

#[test]
fn sarif_has_the_rule_and_the_true_region() {
    let log: serde_json::Value = serde_json::from_str(&baseline("sarif")).unwrap();
    let run = &log["runs"][0];
    let [result] = run["results"].as_array().unwrap().as_slice() else { panic!("{log}") };
    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!((&result["level"], &result["ruleId"]), (&json!("error"), &rule["id"]));
    assert!(rule["help"]["text"].as_str().unwrap().contains("hostNetwork"));
    assert_eq!(run["columnKind"], "unicodeCodePoints");
    let expected = json!({
        "artifactLocation": {"uri": "my%20apps/a%2Cb.yaml"},
        "region": {"startLine": 4, "startColumn": 24, "endLine": 4, "endColumn": 37},
    });
    assert_eq!(result["locations"][0]["physicalLocation"], expected);
}

#[test]
fn junit_has_a_case_for_each_object() {
    let xml = baseline("junit");
    for part in [
        r#"<testsuite name="./my apps/a,b.yaml" tests="2""#,
        r#"failures="1""#,
        r#"<testcase name="Pod shop/web""#,
        r#"<failure message="host namespaces (hostPID=true)" type="pod-security/host-namespaces">"#,
        r#"<testcase name="Pod default/db" classname="./my apps/a,b.yaml" file="my apps/a,b.yaml" line="6""#,
    ] {
        assert!(xml.contains(part), "{part} is not in {xml}");
    }
}

#[test]
fn github_gets_an_annotation_for_each_finding() {
    let expected = "::error title=pod-security/host-namespaces,file=my apps/a%2Cb.yaml,line=4,endLine=4,\
        col=24,endColumn=36::host namespaces (hostPID=true)%0APod web, policy level-baseline: \
        spec.hostPID%0AHelp: remove this, or set it to false\n\
        Judged by level-baseline, as Kubernetes 1.34\n\
        2 objects checked: 1 denied, 1 admitted (0 with warnings)\n";
    assert_eq!(baseline("github"), expected);
}

#[test]
fn a_report_for_a_machine_tells_of_a_file_that_could_not_be_read() {
    let podgate = podgate!()
        .file("good.yaml", MANIFESTS)
        .file("bad.yaml", "{kind: Pod, metadata: {}, spec: [1\n");
    for format in ["json", "sarif", "junit", "github", "html"] {
        let output = podgate.run(&["check", "-o", format, "."]).exits(2);
        assert!(
            output.stdout.contains("invalid YAML") && output.stdout.contains("hostPID"),
            "{output}"
        );
    }
}

#[test]
fn the_page_shows_no_lines_but_those_that_lead_to_a_finding() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  containers:\n  - name: web\n    \
        env: [{name: PASSWORD, value: hunter2}]\n    securityContext:\n      privileged: true\n";
    let page = podgate!().stdin(pod).run(&["check", "-o", "html"]).exits(1).stdout;
    assert!(page.contains("\"  - name: web\"") && page.contains("\"privileged: true\""));
    assert!(!page.contains("hunter2"));
}

#[test]
fn users_text_stays_text() {
    const HOSTILE: &str = "x\u{1b}[2J\u{9b}\u{202e}\r\n::add-mask::y%0A</script><!--]]>[a](b){0}";
    let mut object = pod(HOSTILE, HOSTILE);
    object["spec"]["containers"][0] =
        json!({"name": HOSTILE, "securityContext": {"privileged": true}});
    let name = "x\u{1b}[2J\n::add-mask::y";
    let podgate = podgate!().file(&format!("{name}.json"), object.to_string());
    podgate.file(&format!("{name}.yaml"), "{kind: Pod, metadata: {}, spec: [1");
    let runs = FORMATS.iter().filter(|&&format| format != "json").map(|format| ["-o", format]);
    for args in runs.chain([["--diff", "--unsafe-fixes"]]) {
        let output = podgate.run(&[&["check", "."], &args[..]].concat()).exits(2);
        let all = format!("{}{}", output.stdout, output.stderr);
        let steers = |c: char| (c.is_control() && c != '\n' && c != '\t') || c == '\u{202e}';
        assert!(!all.contains(steers), "{args:?}: {all:?}");
        assert!(all.lines().all(|line| !line.trim_start().starts_with("::add-mask")), "{output}");
        let absent: &[&str] = match args[1] {
            "github" => &["y%0A<"],
            "junit" => &["</script>", "<!--", "]]>"],
            "html" => &["</script><!--"],
            "sarif" => &["[a](b){{", "] (b){0}"],
            _ => &[],
        };
        assert!(absent.iter().all(|text| !output.stdout.contains(text)), "{output}");
    }
}

#[test]
fn colour_is_for_terminals_and_never_under_no_color() {
    let is_coloured = |podgate: &Program| podgate.run(&["check"]).stdout.contains('\u{1b}');
    let podgate = podgate!().stdin(MANIFESTS).env("NO_COLOR", "").env("CLICOLOR_FORCE", "");
    let forced = podgate.env("CLICOLOR_FORCE", "1");
    assert!(!is_coloured(&podgate));
    assert!(is_coloured(&forced));
    assert!(!is_coloured(&forced.env("NO_COLOR", "1")));
}

#[test]
fn a_closed_pipe_ends_a_command_quietly_with_its_verdict() {
    let pods: Vec<_> = (0..300).map(|number| pod("shop", &format!("web-{number}"))).collect();
    let podgate = podgate!().file("pods.json", json_lines(&pods));
    let checks =
        FORMATS.map(|format| (vec!["check", "--level=restricted", "pods.json", "-o", format], 1));
    let others = [(vec!["mutate", "pods.json"], 0), (vec!["completions", "bash"], 0)];
    for (args, code) in checks.into_iter().chain(others) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = podgate.command(&args).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(code), &b""[..]), "{args:?}");
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(
            podgate!().run(&["completions", shell]).ok().stdout.contains("unsafe-fixes"),
            "{shell}"
        );
    }
    let script = podgate!().run(&["completions", "bash"]).stdout;
    let complete = r#"source done.bash; COMP_WORDS=(podgate check --uns); COMP_CWORD=2
        _podgate podgate --uns check; echo "${COMPREPLY[@]}""#;
    let output = Program::new("bash").file("done.bash", script).run(&["-c", complete]);
    assert_eq!(output.stdout, "--unsafe-fixes\n", "{output}");
}
