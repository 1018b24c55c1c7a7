//! The messages that a template's Rego gives in podgate, and in `opa`.

use podgate_document::{Arena, Node, read_json};
use podgate_formats::gatekeeper::Gator;
use podgate_testbed::gatekeeper::constraint;
use podgate_testbed::{Program, tool};
use serde_json::{Value, json};

/// Asserts that both give the same messages for each request. Returns how many there were.
#[track_caller]
pub fn assert_same_messages(template: &Value, parameters: &Value, requests: &[Value]) -> usize {
    let kind = template["spec"]["crd"]["spec"]["names"]["kind"].as_str().unwrap();
    let texts = [template, &constraint(kind, "it", json!({"parameters": parameters}))]
        .map(Value::to_string);
    let arena = Arena::new();
    let node = |text: &str| Node::root(&arena, read_json(&arena, arena.str(text)).unwrap());
    let gator = Gator::load(node(&texts[0]), node(&texts[1]), &[]).unwrap();

    let target = &template["spec"]["targets"][0];
    let source = if target["rego"].is_string() { target } else { &target["code"][0]["source"] };
    let mut count = 0;
    for (request, theirs) in requests.iter().zip(ask(source, parameters, requests)) {
        let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
        let ours = gator.messages(node(&review.to_string()), &[]).unwrap();
        let only_ours: Vec<_> =
            ours.iter().filter(|it| !theirs.iter().any(|other| other == *it)).collect();
        let only_theirs: Vec<_> = theirs.iter().filter(|it| !ours.contains(&it.as_str())).collect();
        assert!(
            ours == theirs,
            "{kind} with {parameters:.300}\npodgate: {only_ours:#?}\nopa: {only_theirs:#?}\n{request}"
        );
        count += ours.len();
    }
    count
}

/// One run answers for all requests, unless one of them ends it with an error.
fn ask(source: &Value, parameters: &Value, requests: &[Value]) -> Vec<Vec<String>> {
    let rego = source["rego"].as_str().unwrap();
    let package = rego.lines().find_map(|line| line.trim().strip_prefix("package ")).unwrap();
    let parameters = if parameters.is_null() { &json!({}) } else { parameters };
    let inputs =
        Vec::from_iter(requests.iter().map(|it| json!({"review": it, "parameters": parameters})));
    let opa = Program::new(tool("opa"))
        .file("rego/main.rego", rego)
        .file("input.json", json!(inputs).to_string());
    for (index, library) in source["libs"].as_array().into_iter().flatten().enumerate() {
        opa.file(&format!("rego/{index}.rego"), library.as_str().unwrap());
    }
    let query = format!(
        r#"[messages | one := input[_]
            found := {{[r.msg, object.get(r, "details", {{}})] | data.{package}.violation[r] with input as one}}
            messages := sort([message | message := found[_][0]])]"#
    );
    let dialect = if source["version"] == "v1" { "--v1-compatible" } else { "--v0-compatible" };
    let mut answer = opa.run(&["eval", dialect, "-d", "rego", "-i", "input.json", &query]).json();
    let error = &answer["errors"][0];
    match (error["code"].as_str(), requests) {
        (None, _) => {
            serde_json::from_value(answer["result"][0]["expressions"][0]["value"].take()).unwrap()
        }
        (Some(code @ "eval_conflict_error"), [_]) => {
            vec![vec![format!("{code}: {}", error["message"].as_str().unwrap())]]
        }
        (Some("eval_conflict_error"), _) => requests
            .chunks(requests.len().div_ceil(4))
            .flat_map(|part| ask(source, parameters, part))
            .collect(),
        _ => panic!("{error:#}"),
    }
}
