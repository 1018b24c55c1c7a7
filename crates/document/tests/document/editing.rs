//! Patches apply, rebasing hides normalisation, and written YAML reads back.

use podgate_document::{Arena, Source, diff, read_json, rebase, to_yaml};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

fn any_json() -> impl Strategy<Value = Json> {
    let text = prop_oneof![
        "[a-c~/]{0,2}",
        "[-+._0-9exob:]{0,5}",
        "(yes|n|null|<<|---|name)",
        "[a \n\t#:'\"\\\\é\u{85}\u{2028}{\\[*&!|>%-]{0,6}",
    ];
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        (-2..3).prop_map(Json::from),
        Just(json!(0.25)),
        text.clone().prop_map(Json::from),
    ];
    leaf.prop_recursive(4, 40, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Json::from),
            prop::collection::vec((text.clone(), inner), 0..5).prop_map(Json::from_iter),
        ]
    })
}

fn patch(old: &Json, new: &Json) -> Json {
    let (arena, old, new) = (Arena::new(), old.to_string(), new.to_string());
    json!(diff(&arena, read_json(&arena, &old).unwrap(), read_json(&arena, &new).unwrap()))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_patch_turns_the_old_value_into_the_new(mut old in any_json(), new in any_json()) {
        prop_assert_eq!(patch(&old, &old), json!([]));
        let patch: json_patch::Patch = serde_json::from_value(patch(&old, &new)).unwrap();
        json_patch::patch(&mut old, &patch).unwrap();
        prop_assert_eq!(old, new);
    }

    #[test]
    fn written_yaml_reads_back(value in any_json()) {
        let (arena, text) = (Arena::new(), json!({"value": value}).to_string());
        let value = read_json(&arena, &text).unwrap();
        let source = Source::new(to_yaml(value));
        prop_assert_eq!(source.documents(&arena).unwrap()[0].value, value, "{}", source.text());
    }
}

#[test]
fn an_inserted_item_leaves_its_neighbours_alone() {
    let old = json!([{"name": "a", "x": 1}, {"name": "b"}]);
    let new = json!([{"name": "first"}, {"name": "a", "x": 2}, {"name": "b"}]);
    let expected = json!([
        {"op": "add", "path": "/0", "value": {"name": "first"}},
        {"op": "replace", "path": "/1/x", "value": 2},
    ]);
    assert_eq!(patch(&old, &new), expected);
}

#[test]
fn rebasing_carries_the_changes_but_not_the_normalisation() {
    let arena = Arena::new();
    let [written, before, after, expected] = [
        r#"{"cpu": 0.5, "off": false, "gone": 1, "list": ["own"]}"#,
        r#"{"cpu": "500m", "gone": 1, "list": ["own", "default"], "map": {"default": 1}}"#,
        r#"{"cpu": "500m", "list": ["own", "default", "new"], "map": {"default": 1, "new": 2}}"#,
        r#"{"cpu": 0.5, "off": false, "list": ["own", "new"], "map": {"new": 2}}"#,
    ]
    .map(|text| read_json(&arena, text).unwrap());
    assert_eq!(rebase(&arena, written, before, after), expected);
}
