//! A policy that is far too costly, or makes no sense, ends in a message.

use proptest::prelude::*;
use serde_json::json;

use super::{WEB, policy, says};
use crate::support::{Policies, create, pod};

#[test]
fn a_value_that_doubles_again_and_again_is_stopped() {
    for doubling in [" | [@, @]", " | join('', [@, @])"] {
        let message = format!("{{{{ request.object.kind{} }}}}", doubling.repeat(40));
        Policies::load(&policy(&says(&message)))
            .review(&create(&pod(WEB)))
            .assert_denied("too large");
    }
    let copies = "{op: copy, from: /spec, path: /spec/a}, {op: copy, from: /spec, path: /spec/b}, "
        .repeat(40);
    Policies::load(&policy(&format!("mutate: {{patchesJson6902: '[{copies}]'}}")))
        .review(&create(&pod(WEB)))
        .assert_denied("too large");
}

#[test]
fn a_loop_that_copies_a_long_list_in_each_turn_is_stopped() {
    let patch = "{spec: {tolerations: '{{ request.object.spec.tolerations[::-1] }}'}}";
    let rule = format!(
        "mutate: {{foreach: [{{list: request.object.spec.tolerations, patchStrategicMerge: {patch}}}]}}"
    );
    let mut long = pod(WEB);
    long["spec"]["tolerations"] = json!(vec![json!({}); 5_000]);
    Policies::load(&policy(&rule))
        .review(&create(&long))
        .assert_denied("the policy took more than");
}

#[test]
fn loops_within_loops_are_stopped() {
    let list = format!("list: \"split('{}', '')\"", "a".repeat(1000));
    let innermost = format!("{{{list}, foreach: []}}");
    let rule = format!(
        "validate: {{foreach: [{{{list}, foreach: [{{{list}, foreach: [{innermost}]}}]}}]}}"
    );
    Policies::load(&policy(&rule))
        .review(&create(&pod(WEB)))
        .assert_denied("more than 10000000 steps");
}

#[test]
fn deep_expressions_and_long_chains_of_entries_are_refused() {
    for (count, cause) in [(100, "64 levels"), (10_000, "250 operators")] {
        let error = Policies::load_error(&policy(&says(&format!(
            "{{{{ {}request }}}}",
            "!".repeat(count)
        ))));
        assert!(error.contains(cause), "{error:.300}");
    }
    let entries: Vec<_> = (1..100)
        .map(|n| json!({"name": format!("c{n}"), "variable": {"jmesPath": format!("c{}", n - 1)}}))
        .collect();
    let rule = format!("context: {}, {}", json!(entries), says("{{ c99 }}"));
    Policies::load(&policy(&rule))
        .review(&create(&pod(WEB)))
        .assert_denied("too many context entries");
}

/// Pieces of variables, references, patterns, anchors, kinds, URLs, selectors and JMESPath.
const PIECES: &[&str] = &[
    "{{",
    "}}",
    "{",
    "}",
    "\\",
    "-",
    "@",
    "'",
    "\"",
    "`",
    " ",
    "$(",
    ")",
    "(",
    "./",
    "../",
    "/",
    "=",
    "!",
    "<",
    "|",
    "&",
    "*",
    "?",
    ",",
    ".",
    ":",
    "[",
    "]",
    "1",
    "0",
    "Gi",
    "é",
    "\u{f0000}",
    "X",
    "+",
    "~1",
    " in ",
    "request.object",
    "spec.containers",
    "images",
    "element",
    "split(",
    "add(",
    "random(",
    "truncate(",
    "time_parse(",
    "semver_compare(",
    "regex_replace_all(",
    "'a'",
    "`1`",
    "`-1e300`",
    "v1",
    "Pod",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// `PROPTEST_CASES` makes it run for longer.
    #[test]
    fn any_text_in_any_field_gives_a_verdict_or_a_load_error(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..10)) {
        let text = pieces.concat();
        let patch = json!([{"op": "add", "path": text, "value": 1}, {"op": "remove", "path": format!("/spec/{text}")}]).to_string();
        let url = format!("/api/v1/configmaps?labelSelector={text}");
        for rule in [
            json!({"validate": {"message": text, "pattern": {"spec": {&text: text, "containers": [{"image": text}]}}}}),
            json!({"validate": {"deny": {"conditions": [{"key": format!("{{{{ {text} }}}}"), "operator": "AnyIn", "value": "1-5"}]}}}),
            json!({"validate": {"deny": {"conditions": [{"key": [1], "operator": "AnyNotIn", "value": text}]}}}),
            json!({"validate": {"foreach": [{"list": text, "deny": {}}]}, "exclude": {"resources": {"kinds": [text]}}}),
            json!({"validate": {"message": "{{ c }}", "deny": {}}, "context": [{"name": "c", "apiCall": {"urlPath": url}}]}),
            json!({"mutate": {"patchStrategicMerge": {"spec": {"containers": [{&text: text}]}}}}),
            json!({"mutate": {"patchesJson6902": patch}}),
        ] {
            let rule = rule.to_string();
            let text = policy(&rule[1..rule.len() - 1]) + super::look_ups::OBJECTS;
            match Policies::try_load(&text, &Default::default()) {
                Ok(policies) => prop_assert!(policies.review(&create(&pod(WEB))).response["allowed"].is_boolean()),
                Err(error) => prop_assert!(error.contains("ClusterPolicy `p`: rule `r`"), "{error}"),
            }
        }
    }
}
