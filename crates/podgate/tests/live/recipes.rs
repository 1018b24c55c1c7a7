//! podgate among the programs that it is used with: Helm, kustomize, Git, and a CI runner.

use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::Stdio;

use podgate_document::{Arena, Source};
use podgate_testbed::{Output, Program, tool, workspace};
use serde_json::Value;

/// A shell in a scratch copy of the examples, with podgate, helm and kubectl on its PATH.
fn shell() -> Program {
    let programs = [env!("CARGO_BIN_EXE_podgate").into(), tool("helm"), tool("kubectl")];
    let folders = programs.iter().map(|program| program.parent().unwrap().display().to_string());
    let path = Vec::from_iter(folders.chain(std::env::var("PATH"))).join(":");
    let mut shell = Program::new("bash").env("PATH", path).env("REPOSITORY", workspace());
    for home in ["HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"] {
        shell = shell.env(home, shell.path(".home"));
    }
    run(&shell, r#"cp -R "$REPOSITORY/examples" ."#).ok();
    shell
}

fn run(shell: &Program, script: &str) -> Output {
    shell.run(&["-euo", "pipefail", "-c", script])
}

/// Runs the `sh` fence of docs/guides/ci.md that mentions `words`.
fn recipe(shell: &Program, words: &str) -> Output {
    let page = fs::read_to_string(workspace().join("docs/guides/ci.md")).unwrap();
    let mut fences = page.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
    run(shell, fences.find(|fence| fence.contains(words)).expect("a recipe"))
}

fn yaml(path: &Path) -> Value {
    let (arena, source) = (Arena::new(), Source::new(fs::read_to_string(path).unwrap()));
    serde_json::to_value(source.documents(&arena).unwrap()[0].value).unwrap()
}

#[test]
#[ignore = "needs helm and kubectl"]
fn rendered_charts_and_overlays_are_checked() {
    let shell = shell();
    assert!(
        recipe(&shell, "check examples/ci/chart").ok().stdout.contains("chart/templates/pod.yaml:")
    );
    let chart = recipe(&shell, "--set hostNetwork=true").exits(1);
    assert!(chart.stdout.contains("host namespaces (hostNetwork=true)"), "{chart}");
    let overlay = recipe(&shell, "check examples/ci/kustomize").exits(1);
    assert!(overlay.stdout.contains("host namespaces (hostPID=true)"), "{overlay}");
}

#[test]
#[ignore = "needs helm and kubectl"]
fn the_post_renderer_changes_a_release_and_stops_a_denied_one() {
    let shell = shell();
    let rendered = recipe(&shell, "--post-renderer").ok();
    assert!(rendered.stdout.contains("runAsNonRoot: true"), "{rendered}");
    assert!(rendered.stdout.contains("# Source: shop/templates/pod.yaml"), "{rendered}");
    // Helm keeps podgate's words to itself, so the one value that differs has to show the cause.
    let render = "helm template shop examples/ci/chart --post-renderer podgate --set hostNetwork=";
    run(&shell, &format!("{render}false")).ok();
    let denied = run(&shell, &format!("{render}true")).exits(1);
    assert!(denied.stderr.contains("exited with error") && denied.stdout.is_empty(), "{denied}");
}

#[test]
#[ignore = "needs git, helm and kubectl"]
fn git_applies_the_diff_to_give_what_fix_gives() {
    let script = r#"
        cd examples/fixing && git init -q
        sed 's/$/\r/' api.yaml >'on windows.yaml' && printf %s "$(cat api.yaml)" >bare.yaml
        cp -R . ../direct && podgate check --fix --unsafe-fixes ../direct
        podgate check --diff --unsafe-fixes . | git apply
        grep -c RuntimeDefault api.yaml bare.yaml 'on windows.yaml'
        diff -r -x .git . ../direct"#;
    run(&shell(), script).ok();
}

#[test]
#[ignore = "needs helm and kubectl"]
fn the_hooks_pass_over_what_is_no_manifest() {
    let shell = shell().file("settings.json", "// an editor's\n{}").file("ci.yaml", "on: push\n");
    let files = "settings.json ci.yaml examples/fixing/api.yaml";
    let hooks = yaml(&workspace().join(".pre-commit-hooks.yaml"));
    let [check, fix] = [0, 1].map(|index| hooks[index]["entry"].as_str().unwrap());
    let checked = run(&shell, &format!("{check} --level restricted {files}")).exits(1);
    assert!(
        checked.stdout.contains("1 object checked: 1 denied") && checked.stderr.is_empty(),
        "{checked}"
    );
    run(&shell, &format!("{fix} --level restricted --unsafe-fixes {files}")).ok();
    run(&shell, &format!("{check} --level restricted {files}")).ok();
}

#[test]
#[ignore = "needs helm and kubectl"]
fn the_action_annotates_saves_its_reports_and_fails_the_step() {
    let action = yaml(&workspace().join("action.yml"));
    let step = &action["runs"]["steps"][0];
    let given = [
        ("paths", "examples/fixing/api.yaml\n\n  my $(apps)\n"),
        ("level", "restricted"),
        ("args", "--namespace\nshop"),
        ("sarif", "out.sarif"),
        ("html", "out.html"),
    ];
    let mut shell = shell().env("GITHUB_ACTION_PATH", workspace());
    run(&shell, "cp -R examples/quickstart 'my $(apps)'").ok();
    for (variable, expression) in step["env"].as_object().unwrap() {
        let input =
            expression.as_str().unwrap().trim_start_matches("${{ inputs.").trim_end_matches(" }}");
        let default = action["inputs"][input]["default"].as_str().unwrap_or_default();
        shell = shell.env(variable, given.iter().find(|g| g.0 == input).map_or(default, |g| g.1));
    }
    let output = run(&shell, step["run"].as_str().unwrap()).exits(1);
    assert!(output.stdout.starts_with("::error title=pod-security/"), "{output}");
    assert!(output.stdout.contains("file=my $(apps)/web.yaml,line=21"), "{output}");
    assert!(shell.read("out.sarif").contains("shop/Deployment/api"));
    assert!(shell.read("out.html").starts_with("<!doctype html>"));
}

#[test]
#[ignore = "needs script, helm and kubectl"]
fn a_long_run_shows_progress_on_a_terminal_and_clears_it() {
    // `script` gives the command a terminal, and the pipe keeps it waiting.
    let shell = shell().env("TERM", "xterm").env("SHELL", "sh");
    let slow = "mkfifo slow.yaml; exec timeout 60 script -qec 'podgate check slow.yaml' /dev/null";
    let mut command = shell.command(&["-c", slow]);
    let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut terminal, mut shown) = (process.stdout.take().unwrap(), Vec::new());
    while !shown.ends_with(b"0/1 files") {
        shown.push(0);
        terminal.read_exact(shown.last_chunk_mut::<1>().unwrap()).expect("progress is drawn");
    }
    run(&shell, "cat examples/quickstart/report.yaml >slow.yaml").ok();
    let mut rest = String::new();
    terminal.read_to_string(&mut rest).unwrap();
    assert!(process.wait().unwrap().success());
    let after_clearing = rest.rsplit("\u{1b}[2K").next().unwrap();
    let lines = Vec::from_iter(after_clearing.trim().lines());
    assert!(lines[0].starts_with("Judged by the default policy"), "{rest}");
    assert_eq!(lines[1..], ["1 object checked: 0 denied, 1 admitted (0 with warnings)"]);
}
