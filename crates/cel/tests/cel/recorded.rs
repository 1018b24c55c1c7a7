//! The expressions in `expressions.txt`, and what kube-apiserver makes of each.

use serde_json::{Value, json};

pub const FILE: &str = include_str!("expressions.txt");
pub const ARROW: &str = "  ⇒  ";

/// Each expression with its outcome: a value, `error: ...` when it runs or `refused: ...` when it loads.
pub fn cases() -> impl Iterator<Item = (&'static str, &'static str)> {
    FILE.lines()
        .filter(|line| is_case(line))
        .map(|line| line.split_once(ARROW).unwrap_or((line, "")))
}

pub fn is_case(line: &str) -> bool {
    !line.is_empty() && !line.starts_with('#')
}

/// A condition that always fails, with the expression's value in its error.
pub fn probe(expression: &str) -> String {
    format!("[dyn({expression})].all(it, {{'': true}}['=%s'.format([[it]])])")
}

/// The outcome that a probe's error stands for.
pub fn outcome(error: &str) -> String {
    let value = error.strip_prefix("no such key: =[").and_then(|rest| rest.strip_suffix(']'));
    value.map_or_else(|| format!("error: {}", error.replace('\n', "\\n")), str::to_owned)
}

/// The `object` of every expression.
pub fn pod(name: &str) -> Value {
    let labels: serde_json::Map<_, _> =
        (0..100).map(|n| (format!("k{n}"), json!(n.to_string()))).collect();
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": "default", "labels": labels, "annotations": {"greeting": "héllo, 世界 🙂"}},
        "spec": {
            "hostIPC": true,
            "activeDeadlineSeconds": 30,
            "nodeSelector": {"disk": "ssd", "zone": "a"},
            "containers": [
                {"name": "app", "image": "nginx:1.27", "args": ["b", "a", "b"]},
                {"name": "side", "image": "quay.io/team/side", "securityContext": {"runAsUser": 1000}},
            ],
        },
    })
}

/// podgate may go on to say why a constant argument is invalid.
fn agrees(recorded: &str, found: &str) -> bool {
    found == recorded
        || (recorded.starts_with("refused: invalid") && found.starts_with(&format!("{recorded}: ")))
}

#[track_caller]
pub fn assert_outcomes(found: &[String]) {
    let wrong: Vec<_> = cases()
        .zip(found)
        .filter(|((_, recorded), found)| !agrees(recorded, found))
        .map(|((expression, recorded), found)| {
            format!("{expression}\n  recorded {recorded}\n  found    {found}")
        })
        .collect();
    assert!(wrong.is_empty(), "{} of {} differ:\n{}", wrong.len(), found.len(), wrong.join("\n"));
    assert_eq!(found.len(), cases().count());
}
