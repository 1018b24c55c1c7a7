//! No report repeats an `env`, `args` or `command` value, or a Secret's data.

use podgate_testbed::podgate;

const FORMATS: [&str; 8] =
    ["text", "concise", "summary", "json", "sarif", "junit", "github", "html"];
const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: db}\nspec:\n  containers:\n";
const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n";

#[test]
fn no_format_shows_a_secret() {
    let container = |lines: &str| format!("{POD}  - {lines}\n    name: db\n    image: db\n");
    let cases = [
        (container("args: [--password, hunter2]"), 0),
        (container("command: [sh, -c, 'login hunter2']\n    securityContext: {privileged: true}"), 1),
        (container("env: [{name: A, value: hunter2}]"), 0),
        (
            r#"{"apiVersion":"v1","kind":"Pod","metadata":{"name":"db"},"spec":{"hostPID":true,"containers":[{"env":[{"name":"A","value":"hunter2"}],"name":"a","image":"a"}]}}"#.into(),
            1,
        ),
        // Wrong types, and a mistyped key.
        (container("args: hunter2"), 1),
        (container("env: [A=hunter2]"), 1),
        (container("env: {A: hunter2}"), 1),
        (container("env: [{name: A, value: 20222}]"), 1),
        (container("env: [{name: A, valeu: hunter2}]"), 1),
        (container("agrs: [hunter2]"), 1),
        // Syntax errors.
        (container("env:\n    - name: A\n      value: hunter2: x"), 2),
        (container("env:\n    - name: A\n      value: \"hunter2"), 2),
        (container("args: [?hunter2]"), 2),
        (container("args: [*hunter2]"), 2),
        (format!("{SECRET}stringData:\n  key: |\n    begin\n hunter2\n"), 2),
        (format!("{SECRET}data:\n\tkey: hunter2\n"), 2),
        ("{apiVersion: v1, kind: Secrte, metadata: {name: a}, data: {name: hunter2}}".into(), 2),
    ];
    for (text, code) in cases {
        let podgate = podgate!().file("in.yaml", &text);
        for format in FORMATS {
            let output = podgate.run(&["check", "-o", format, "in.yaml"]).exits(code).to_string();
            assert!(!output.contains("hunter2") && !output.contains("20222"), "{text}\n{output}");
        }
    }
}

#[test]
fn the_rest_of_the_line_stays_and_the_mark_and_column_are_true() {
    let pod = format!(
        "{POD}  - {{args: [hunter2], name: a, image: a, securityContext: {{privileged: true}}}}"
    );
    let output = podgate!().stdin(pod).run(&["check", "--level", "baseline"]).exits(1);
    let lines: Vec<_> = output.stdout.lines().collect();
    assert_eq!(lines[1], " --> <stdin>:6:60");
    assert_eq!(
        lines[3],
        "6 |   - {args: [***], name: a, image: a, securityContext: {privileged: true}}"
    );
    assert_eq!(lines[3].find("privileged"), lines[4].find('^'));
}
