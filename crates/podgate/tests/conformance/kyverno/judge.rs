//! Asks Kyverno's CLI and podgate the same, and lists where they differ.

use std::collections::{BTreeMap, BTreeSet};

use podgate_document::{Arena, Node, Source, read_json, to_yaml};
use podgate_engine::{Offline, Origin, Phase, Timestamp};
use podgate_formats::kyverno::offline::{Policies, World};
use podgate_kubernetes::Request;
use podgate_testbed::{Program, Review, tool};
use serde_json::Value;

/// By policy, rule and object's name: the result, and a failure's message.
type Results = BTreeMap<[String; 3], (String, String)>;

pub fn documents(text: &str) -> Vec<Value> {
    let (arena, source) = (Arena::new(), Source::new(text));
    let documents = source.documents(&arena).unwrap_or_default();
    documents.iter().map(|document| serde_json::to_value(document.value).unwrap()).collect()
}

fn open<'a>(arena: &'a Arena, value: impl ToString) -> podgate_document::Value<'a> {
    read_json(arena, arena.str(&value.to_string())).unwrap()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

/// The CLI's results, and the objects that it changed.
fn ask_kyverno(policies: &[Value], objects: &[Value]) -> (Results, BTreeMap<String, Value>) {
    let arena = Arena::new();
    let yaml = |all: &[Value]| {
        all.iter().map(|one| format!("---\n{}", to_yaml(open(&arena, one)))).collect::<String>()
    };
    let cli = Program::new(tool("kyverno"))
        .file("policies.yaml", yaml(policies))
        .file("objects.yaml", yaml(objects))
        .file("out/.keep", "");
    let output = cli.run(&[
        "apply",
        "policies.yaml",
        "-r",
        "objects.yaml",
        "-o",
        "out",
        "--policy-report",
        "--output-format",
        "json",
    ]);
    let reports = output
        .stdout
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(&line[line.find("{\"kind\"")?..]).ok());
    let results = reports
        .flat_map(|report| report["results"].as_array().cloned().unwrap_or_default())
        .map(|result| {
            let key =
                [&result["policy"], &result["rule"], &result["resources"][0]["name"]].map(text);
            (key, (text(&result["result"]), text(&result["message"])))
        });
    let changed = objects.iter().filter_map(|object| {
        let name = text(&object["metadata"]["name"]);
        let written =
            std::fs::read_to_string(cli.path(&format!("out/{name}-mutated.yaml"))).ok()?;
        Some((name, documents(&written).pop().filter(|object| object["kind"].is_string())?))
    });
    let results: Results = results.map(comparable).collect();
    assert!(output.stderr.is_empty() || !results.is_empty(), "{output}");
    (results, changed.collect())
}

/// Errors are worded differently, and the CEL kinds have no rules.
fn comparable(
    ([policy, rule, name], (result, message)): ([String; 3], (String, String)),
) -> ([String; 3], (String, String)) {
    let policy = policy.rsplit('/').next().unwrap_or_default().into();
    let rule = if rule == "evaluation" { String::new() } else { rule };
    let message = if result == "fail" { message } else { String::new() };
    ([policy, rule, name], (result, message))
}

/// Each disagreement, and how many results there are. `words_differ` names the policies whose
/// messages are not compared.
pub fn compare(
    policies: &[Value],
    objects: &[Value],
    words_differ: impl Fn(&str) -> bool,
) -> (Vec<String>, usize) {
    let (theirs, changed) = ask_kyverno(policies, objects);
    let arena = Arena::new();
    let definitions: Vec<_> = policies.iter().map(|policy| open(&arena, policy)).collect();
    let compiled = Policies::compile(&Vec::from_iter(
        definitions.iter().map(|&policy| Node::root(&arena, policy)),
    ));
    let compiled = compiled.unwrap_or_else(|(_, invalid)| panic!("{invalid}"));
    let (mut ours, mut differences) = (Results::new(), Vec::new());
    for object in objects {
        let (name, submitted) = (text(&object["metadata"]["name"]), open(&arena, object));
        let results = compiled.run(&arena, World::default(), submitted);
        if let Some((last, expected)) = results
            .last()
            .zip(changed.get(&name))
            .filter(|(last, expected)| last.object != open(&arena, expected))
        {
            let changes = podgate_document::diff(&arena, open(&arena, expected), last.object);
            differences.push(format!(
                "{} on {name}: podgate's object needs {}",
                last.policy,
                serde_json::json!(changes)
            ));
        }
        ours.extend(results.iter().map(|result| {
            let key = [result.policy, result.rule.unwrap_or_default(), &name].map(String::from);
            comparable((
                key,
                (format!("{:?}", result.status).to_lowercase(), result.message.into()),
            ))
        }));
    }
    for key in ours.keys().chain(theirs.keys()).collect::<BTreeSet<_>>() {
        let (ours, theirs) = (ours.get(key), theirs.get(key));
        if ours != theirs
            && !(words_differ(&key[0])
                && ours.map(|result| &result.0) == theirs.map(|result| &result.0))
        {
            differences.push(format!("{key:?}: podgate {ours:?}, Kyverno {theirs:?}"));
        }
    }
    differences.extend(compare_admission(&arena, &definitions, objects, &theirs));
    (differences, theirs.len())
}

/// The engine must find a fault exactly where the CLI does, for what Kyverno's filters let through.
fn compare_admission<'a>(
    arena: &'a Arena,
    definitions: &[podgate_document::Value<'a>],
    objects: &[Value],
    theirs: &Results,
) -> Vec<String> {
    let policies = podgate_formats::load(arena, definitions, &Default::default()).unwrap();
    let facts = Offline { policies: &policies, now: Timestamp::now() };
    let differences =
        objects.iter().filter(|object| object["kind"] != "ReplicaSet").filter_map(|object| {
            let request =
                Request::from_review(Node::root(arena, open(arena, Review::create(object))))
                    .unwrap();
            let decision =
                policies.admit(arena, &request, Phase::Both, Origin::Webhook, &facts).unwrap();
            let found: BTreeSet<_> = decision
                .findings
                .iter()
                .filter(|finding| finding.rule.starts_with("kyverno/"))
                .map(|finding| finding.policy)
                .collect();
            let faults = theirs.iter().filter(|([.., name], (result, _))| {
                name == request.name && matches!(&**result, "fail" | "error")
            });
            let expected: BTreeSet<_> = faults.map(|([policy, ..], _)| policy.as_str()).collect();
            let odd: Vec<_> = found.symmetric_difference(&expected).collect();
            let is_malformed =
                decision.findings.iter().any(|finding| finding.rule.starts_with("request/"));
            (!odd.is_empty() && !is_malformed)
                .then(|| format!("the webhook differs on {} for {odd:?}", request.name))
        });
    differences.collect()
}

#[track_caller]
pub fn assert_none(differences: &[String]) {
    let shown = &differences[..differences.len().min(60)];
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), shown.join("\n"));
}
