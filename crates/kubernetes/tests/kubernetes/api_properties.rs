//! What the API server's steps promise for any input, however wrong.

use podgate_document::{Arena, Node, Value, read_json};
use podgate_kubernetes::api::{Schema, type_errors};
use podgate_kubernetes::{Quantity, Release};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRng};
use serde_json::json;

use crate::steps::{prepared_for_create, with_builtin_plugins, with_defaults};

const KINDS: [(&str, &str); 9] = [
    ("v1", "Pod"),
    ("v1", "ReplicationController"),
    ("v1", "Service"),
    ("v1", "Secret"),
    ("apps/v1", "StatefulSet"),
    ("apps/v1", "DaemonSet"),
    ("extensions/v1beta1", "Deployment"),
    ("batch/v1", "Job"),
    ("batch/v1", "CronJob"),
];

/// Mostly follows the schema down, and puts anything at all at the leaves.
fn junk(rng: &mut TestRng, place: Schema) -> serde_json::Value {
    let follows = rng.random_ratio(7, 8) && !place.is_opaque();
    if let Some(item) = place.item().filter(|_| follows) {
        return (0..rng.random_range(0..3)).map(|_| junk(rng, item)).collect();
    }
    if follows && place.accepts(Value::Map(&[])) {
        let names: Vec<_> =
            place.field_names().chain(["cpu"]).filter(|_| rng.random_ratio(1, 2)).collect();
        return names
            .into_iter()
            .map(|name| (name, place.field(name).map_or(json!([0]), |field| junk(rng, field))))
            .collect();
    }
    let mut leaves = json!([null, true, false, 0, -1, 0.5, "", "1Gi", "é", [], [1], {}, {"x": 1}]);
    leaves[rng.random_range(0..13_usize)].take()
}

/// Whether every list that has items is still there, with at least as many.
fn keeps_lists(before: Value<'_>, after: Value<'_>) -> bool {
    let moved = ["stringData", "data", "sessionAffinityConfig", "apiVersion", "kind"];
    before.items().len() <= after.items().len()
        && before.items().iter().zip(after.items()).all(|(&old, &new)| keeps_lists(old, new))
        && before
            .entries()
            .iter()
            .all(|&(key, old)| moved.contains(&key) || keeps_lists(old, after.get(key)))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn steps_are_idempotent_and_keep_lists(
        text in prop::sample::select(&KINDS).prop_perturb(|(version, kind), mut rng| {
            let schema = Schema::of(version, kind).unwrap().in_release(Release::NEWEST);
            let mut object = json!({"apiVersion": version, "kind": kind});
            for name in schema.field_names().filter(|name| !["apiVersion", "kind"].contains(name)) {
                object[name] = junk(&mut rng, schema.field(name).unwrap());
            }
            object.to_string()
        })
    ) {
        let arena = Arena::new();
        let written = read_json(&arena, &text).unwrap();
        let defaulted = with_defaults(&arena, written);
        prop_assert_eq!(with_defaults(&arena, defaulted), defaulted);
        prop_assert!(keeps_lists(written, defaulted));

        let admitted = with_builtin_plugins(&arena, defaulted);
        prop_assert_eq!(with_builtin_plugins(&arena, admitted), admitted);
        prop_assert!(keeps_lists(defaulted, admitted));

        let created = prepared_for_create(&arena, admitted);
        prop_assert_eq!(prepared_for_create(&arena, created), created);

        let errors = |object| type_errors(Node::root(&arena, object)).len();
        prop_assert!(written.get("kind").text() != "Pod" || errors(defaulted) >= errors(written));
    }

    #[test]
    fn a_printed_quantity_reads_back(text in "[+-]?[0-9]{1,12}(\\.[0-9]{0,12})?([numkM]|[KMGTPE]i|e-?[0-9]{1,9})?") {
        let quantity = Quantity::parse(&text).unwrap();
        prop_assert_eq!(Quantity::parse(&quantity.to_string()).unwrap(), quantity);
    }
}
