//! Editing text in place.

use podgate_document::{Arena, Refusal, RefusalKind, Source, Value, to_yaml};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn try_edit(text: &str, wanted: &str) -> Result<String, Refusal> {
    let (arena, source, wanted) = (Arena::new(), Source::new(text), Source::new(wanted));
    let document = source.documents(&arena).unwrap()[0];
    let splice = source.edit(&arena, document, wanted.documents(&arena).unwrap()[0].value)?;
    Ok(source.spliced(&[splice]))
}

/// Editing `text` to mean what `expected` means gives just that text, with either line ending.
#[track_caller]
fn becomes(text: &str, expected: &str) {
    assert_eq!(try_edit(text, expected).as_deref(), Ok(expected));
    if text.contains('\n') {
        let edited = try_edit(&text.replace('\n', "\r\n"), expected);
        assert_eq!(edited, Ok(expected.replace('\n', "\r\n")));
    }
}

#[test]
fn additions_follow_the_indentation_around_them() {
    becomes("a:\n  b:\n  - 1\n", "a:\n  b:\n  - 1\n  c:\n    d:\n    - x: 1\n      z: 2\n");
    becomes(
        "a:\n    b:\n      - 1\n",
        "a:\n    b:\n      - 1\n    c:\n        d:\n          - x\n",
    );
    becomes("a:\n-   b: 1\n-   b: 2", "a:\n-   b: 1\n    c: 1\n-   b: 2\n    c: 2");
    becomes("  a:\n    b: 1\n", "  a:\n    b: 1\n    c: 2\n  d: 3\n");
    becomes("a:\n- name: b\n", "a:\n- name: first\n  c: 1\n- name: b\n");
    becomes("a:\n- 'b' # why\n\nc: 1\n", "a:\n- 'b' # why\n- 'd'\n\nc: 1\n");
    becomes("a:\n  b:\nc: 1\n", "a:\n  b:\n  d: 1\nc: 1\n");
}

#[test]
fn an_edit_must_read_back_beside_the_tag_of_its_document() {
    becomes("--- !a\nb: 1\n", "--- !a\nb: 1\nc: 2\n");
    assert_eq!(try_edit("!\n! :", "a:").unwrap_err().kind, RefusalKind::Layout);
}

#[test]
fn a_document_is_edited_after_any_separator() {
    for separator in ["---\n", "---# next\n", "---\n\u{feff}"] {
        let text = |rest| Source::new(format!("a: 1\n{separator}b: 2\nc:\n  d: 3\n{rest}"));
        let (arena, source, wanted) = (Arena::new(), text(""), text("  e: 4\n"));
        let [old, new] = [&source, &wanted].map(|source| source.documents(&arena).unwrap()[1]);
        let splice = source.edit(&arena, old, new.value).unwrap();
        assert_eq!(source.spliced(&[splice]), wanted.text());
    }
}

#[test]
fn comments_stay_with_what_they_are_about() {
    becomes(
        "a:\n  b: 1 # one\n  # c: 2\n# next\nd: 1\n",
        "a:\n  b: 1 # one\n  # c: 2\n  e: 3\n# next\nd: 1\n",
    );
    becomes("a: {} # empty\nb: 1\n", "a: # empty\n  c: 1\nb: 1\n");
    becomes("a: # unset\n  # c: 0\nb: 1\n", "a: # unset\n  c: 1\n  # c: 0\nb: 1\n");
    becomes("a: 1\nb: 2 # two\nc: 3\n", "a: 1\n# two\nc: 3\n");
    becomes("a: 1\nb: # two\n  c: '# no' # three\n  d: 4\ne: 5\n", "a: 1\n# two\n# three\ne: 5\n");
    becomes("a: 1\nb: | # two\n  # text\ne: 5\n", "a: 1\n# two\ne: 5\n");
}

#[test]
fn scalars_keep_their_quotes() {
    becomes("a: 'x' # c\nb: \"x\"\nc: x\nd: x\n", "a: 'it''s' # c\nb: \"z\"\nc: z\nd: \"true\"\n");
    becomes("a: [x, z]\n", "a: [\"x,\", z]\n");
    becomes("a: >-\n  long\n  text\nb: 1\n", "a: short\nb: 1\n");
    becomes("a:\nb: ~\n", "a: 1\nb: 2\n");
}

#[test]
fn empty_values_are_filled_and_emptied() {
    becomes("a:\n  {}\nb: null\nc: []\n", "a:\n  x: 1\nb:\n  x: 1\nc:\n- x\n");
    becomes("a:\n  b: 1\nc: 1\n", "a: {}\nc: 1\n");
    becomes("a:\n  b: 1\n  c: 1\n", "a:\n  d: 1\n");
    becomes("a: 1\nb: 1\nb: 2\n", "a: 1\n");
}

#[test]
fn block_scalars_keep_their_value() {
    becomes("a:\n  b: |\n    text\n\nc: 1\n", "a:\n  b: |\n    text\n  d: 1\n\nc: 1\n");
    becomes("a:\n  b: |+\n    text\n\nc: 1\n", "a:\n  d: 1\n  b: |+\n    text\n\nc: 1\n");
    becomes("a:\n- b: |\n    text", "a:\n- d: 1\n  b: |\n    text");
}

#[test]
fn flow_collections_stay_flow() {
    becomes("a: {b: 1} # c\n", "a: {b: 1, c: {d: [x]}} # c\n");
    becomes("a: { b: 1 }\nc: [\"x\"]\n", "a: { b: 1, c: 2 }\nc: [\"x\", \"z\"]\n");
    becomes("a: {b: 1, c: 2, d: 3}\n", "a: {c: 2}\n");
    becomes("a: [{name: b}]\n", "a: [{name: a}, {name: b}]\n");
}

#[test]
fn json_stays_json() {
    becomes(r#"{"a":{"b":1},"c":{}}"#, r#"{"a":{"b":1,"d":["x"]},"c":{"e":"z"}}"#);
    becomes(r#"{"a": 1, "b": 2}"#, r#"{"a": 1, "c": "x"}"#);
    becomes(
        "{\n\t\"a\": {},\n\t\"b\": 1\n}\n",
        "{\n\t\"a\": {\n\t\t\"c\": 1\n\t},\n\t\"b\": 1,\n\t\"d\": [\n\t\t\"x\"\n\t]\n}\n",
    );
    becomes("{\n  \"a\": 1,\n  \"b\": 2\n}\n", "{\n  \"a\": 1\n}\n");
}

#[test]
fn kyaml_stays_kyaml() {
    becomes(
        "---\n{\n  kind: \"Pod\",\n  a: [{\n    b: 1, # one\n  }],\n}\n",
        "---\n{\n  kind: \"Pod\",\n  a: [{\n    b: 1, # one\n    c: {\n      d: \"x\",\n    },\n  }],\n}\n",
    );
}

#[test]
fn other_documents_are_left_alone() {
    let edited = try_edit("# top\n---\na: 1\n# end\n---\nb:   2\n", "{a: 1, c: 3}");
    assert_eq!(edited.unwrap(), "# top\n---\na: 1\n# end\nc: 3\n---\nb:   2\n");
    assert_eq!(try_edit("{\"a\":1}\n{\"a\":1}\n", "a: 2").unwrap(), "{\"a\":2}\n{\"a\":1}\n");
}

#[test]
fn an_edit_may_not_spread_through_an_anchor() {
    let refused = |text, wanted| try_edit(text, wanted).unwrap_err().kind;
    let through = |path: &str| RefusalKind::Anchor(path.into());
    let aliased = "a: &x\n  k: 1\nb: *x\n";
    assert_eq!(refused(aliased, "{a: {k: 2}, b: {k: 1}}"), through("b.k"));
    assert_eq!(refused(aliased, "{a: {k: 1, j: 2}, b: {k: 1}}"), through("b.j"));
    assert_eq!(refused(aliased, "{a: {k: 1}, b: {k: 2}}"), through("b"));
    let merged = "a: &x\n  k: 1\nb:\n  <<: *x\n";
    assert_eq!(refused(merged, "{a: {k: 1}, b: {k: 2}}"), through("b.k"));
    assert_eq!(refused(merged, "{a: {k: 1, j: 2}, b: {k: 1}}"), through("b.j"));
}

#[test]
fn anchors_that_an_edit_does_not_reach_are_no_obstacle() {
    becomes("a: &unused\n  k: 1\n", "a: &unused\n  k: 1\n  j: 2\n");
    becomes(
        "a: &x {k: 1}\nb:\n  <<: *x\n  c: *x\n",
        "a: &x {k: 1}\nb:\n  <<: *x\n  c: *x\n  d: 1\n",
    );
    becomes("a: &x {k: 1}\nb:\n- <<: *x\n", "a: &x {k: 1}\nb:\n- d: 1\n  <<: *x\n");
}

fn objects() -> impl Strategy<Value = serde_json::Value> {
    let scalars = prop_oneof![
        Just(serde_json::Value::Null),
        any::<bool>().prop_map(Into::into),
        (0..3).prop_map(Into::into),
        "[ab:,'\" é\n\\[-]{0,4}".prop_map(Into::into),
    ];
    let map = |values| {
        prop::collection::btree_map("[abc]", values, 0..4).prop_map(|m| serde_json::json!(m))
    };
    let values = scalars.prop_recursive(3, 16, 3, move |inner| {
        prop_oneof![prop::collection::vec(inner.clone(), 0..4).prop_map(Into::into), map(inner)]
    });
    map(values.boxed()).prop_map(|mut object| {
        object["kind"] = "Test".into();
        object
    })
}

/// `text` with a comment after each line that can take one.
fn commented(text: &str) -> String {
    text.lines().enumerate().map(|(number, line)| format!("{line} #{number}.\n")).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_value_can_become_any_other_and_no_comment_is_lost(old in objects(), new in objects()) {
        let (arena, json) = (Arena::new(), Source::new(old.to_string()));
        let value: Value<'_> = json.documents(&arena).unwrap()[0].value;
        let (yaml, pretty) = (to_yaml(value), format!("{old:#}"));
        let mut texts = vec![old.to_string(), commented(&pretty), pretty.clone(), yaml.clone()];
        texts.extend((!yaml.contains('|')).then(|| commented(&yaml)));
        for text in texts {
            let edited = try_edit(&text, &new.to_string());
            prop_assert!(edited.is_ok(), "{text}\n{edited:?}");
            let edited = edited.unwrap();
            prop_assert_eq!(edited.matches('#').count(), text.matches('#').count(), "{}\n{}", text, edited);
            if text.starts_with('{') && !text.contains('#') {
                prop_assert_eq!(&serde_json::from_str::<serde_json::Value>(&edited).unwrap(), &new);
            }
        }
    }
}
