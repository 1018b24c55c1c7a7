//! Rego beside `opa`.

mod programs;

use std::fs;

use podgate_testbed::gatekeeper::template;
use podgate_testbed::{Program, Review, pod, seed, tool, workspace};
use serde_json::Value;

use self::programs::Programs;
use crate::support::opa::assert_same_messages;

#[test]
#[ignore = "needs opa"]
fn generated_programs_give_the_answers_of_opa() {
    let request = Review::create(&pod("team", "web")).request;
    for round in 0..8 {
        let (rego, parameters) = Programs::new(seed() + round).module(500);
        let messages = assert_same_messages(
            &template("Generated", "v1", &rego),
            &parameters,
            std::slice::from_ref(&request),
        );
        assert!(messages > 150, "only {messages} programs had a value");
    }
}

#[test]
#[ignore = "needs opa"]
fn opa_still_gives_the_recorded_answers() {
    let folder = workspace().join("crates/rego/src/tests");
    let opa = Program::new(tool("opa")).arg("--input").arg(folder.join("input.json"));
    let files =
        [("v0.txt", "\n\n", "\n=> "), ("v1.txt", "\n\n", "\n=> "), ("builtins.txt", "\n", "  => ")];
    for (name, separator, arrow) in files {
        let text = fs::read_to_string(folder.join(name)).unwrap();
        for (program, recorded) in text.split(separator).filter_map(|case| case.split_once(arrow)) {
            let head = if name == "builtins.txt" { "r := " } else { "" };
            let dialect = if name == "v0.txt" { "--v0-compatible" } else { "--v1-compatible" };
            let opa = opa.file("t.rego", format!("package t\n{head}{program}\n"));
            let output =
                opa.run(&["eval", dialect, "-d", "t.rego", r#"sprintf("%v", [[data.t.r]])"#]);
            let answer = wording(&serde_json::from_str(&output.stdout).unwrap_or_default());
            assert_eq!(Some(&*answer), recorded.lines().next(), "{program}");
        }
    }
}

fn wording(answer: &Value) -> String {
    let error = &answer["errors"][0];
    match (answer["result"][0]["expressions"][0]["value"].as_str(), error["code"].as_str()) {
        (Some(list), _) => list[1..list.len() - 1].into(),
        (_, Some("eval_conflict_error")) => {
            format!("error: {}", error["message"].as_str().unwrap())
        }
        _ if answer.is_object() && error.is_null() => "undefined".into(),
        _ => "refused".into(),
    }
}
