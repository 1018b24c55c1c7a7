//! Files are read as kubectl reads them, and errors and values know their place.

use podgate_document::{
    Arena, MAX_DEPTH, Node, Position, ReadErrorKind, Room, Source, Unread, read_json,
    read_json_within, to_yaml,
};

/// Each document as JSON.
fn read(text: &str) -> Vec<String> {
    let source = Source::new(text);
    source.documents(&Arena::new()).unwrap().iter().map(|d| d.value.to_string()).collect()
}

fn refusal(text: &str) -> (ReadErrorKind, usize) {
    let source = Source::new(text);
    let error = source.documents(&Arena::new()).unwrap_err();
    (error.kind, source.position(error.offset).line)
}

fn invalid(problem: &str) -> ReadErrorKind {
    ReadErrorKind::Yaml(problem.into())
}

#[test]
fn scalars_mean_what_they_mean_to_kubectl() {
    let cases = [
        ("[yes, on, y, True, no, Off, N, yEs]", r#"[true,true,true,true,false,false,false,"yEs"]"#),
        ("[0644, 01000, 0o644, 0x50, 8_080, 1e3, 1.0, -0b11]", "[420,512,420,80,8080,1000,1,-3]"),
        ("[089, .5, +1, 1.5e-1, 5.]", "[89,0.5,1,0.15,5]"),
        (
            "[1:30, 2001-01-01, 1e999, 0x, +inf, _1]",
            r#"["1:30","2001-01-01","1e999","0x","+inf","_1"]"#,
        ),
        ("['1', \"yes\", !!str 1, !!int '2', !Ref 3, ~]", r#"["1","yes","1",2,"3",null]"#),
        ("{on: 1, 0x10: 2, empty: }", r#"{"true":1,"16":2,"empty":null}"#),
    ];
    for (yaml, json) in cases {
        assert_eq!(read(yaml), [json], "{yaml}");
    }
}

#[test]
fn tags_mean_what_they_mean_to_kubectl() {
    let cases = [
        ("!!binary aG9zdFBJRA==: true", r#"{"hostPID":true}"#),
        (
            "- !!binary |\n  YW\n  Jj\n- !!binary YR==\n- !!binary /w==",
            "[\"abc\",\"a\",\"\u{fffd}\"]",
        ),
        ("[{!!merge '<<': {a: 1}}, {! '<<': {a: 1}}]", r#"[{"a":1},{"a":1}]"#),
        ("[{!!str <<: 1}, {!Ref <<: 1}, {'<<': 1}]", r#"[{"<<":1},{"<<":1},{"<<":1}]"#),
        ("- !!str\n- !!null\n- ! 1", r#"["",null,"1"]"#),
    ];
    for (yaml, json) in cases {
        assert_eq!(read(yaml), [json], "{yaml}");
    }
    assert_eq!(refusal("\na: !!binary YQ"), (invalid("a `!!binary` value must be base64"), 2));
}

#[test]
fn a_line_break_that_only_kubectl_knows_cannot_hide_a_field() {
    for c in ['\u{85}', '\u{2028}', '\u{2029}'] {
        let problem = format!("kubectl reads U+{:04X} as a line break; remove it", u32::from(c));
        for hiding in [
            "a: 1 # note|hostPID: true",
            "a: 1 # note|hostPID: true\nb: 2",
            "a: 1\n\n# é|hostPID: true\n---\nb: 2",
            "spec:\n  a: >\n    x|  hostPID: true",
            "spec:\n  a: >\n\n    x|  hostPID: true",
            "hostPID: true|",
            "a: 'x|  y'",
        ] {
            assert_eq!(
                refusal(&hiding.replace('|', &c.to_string())).0,
                invalid(&problem),
                "{hiding}"
            );
        }
    }
    assert_eq!(read("a: 'x\u{2028}y' # note\u{2028} \n"), ["{\"a\":\"x\u{2028}y\"}"]);
    // As Go's YAML library writes it.
    assert_eq!(read("a: |\n  x\u{2028}  y\n"), ["{\"a\":\"x\u{2028}y\\n\"}"]);
}

#[test]
fn what_only_kubectl_reads_is_refused_with_the_remedy() {
    assert_eq!(refusal("args: [-f, -]").0, invalid("put this `-` in quotes"));
    assert_eq!(refusal("- {?privileged: true}").0, invalid("put this word in quotes"));
    assert_eq!(refusal("- [[--to], host:]").0, invalid("put this word in quotes, with its `:`"));
    assert_eq!(read("- [a: ]\n- ?b\n- c:]"), [r#"[[{"a":null}],"?b","c:]"]"#]);
    assert_eq!(refusal("a: 'b'# c").0, invalid("put a space before this `#`"));
}

#[test]
fn a_very_long_key_is_written_so_that_it_reads_back() {
    let (arena, key) = (Arena::new(), "k".repeat(2000));
    let json = format!(r#"[{{"{key}":{{"{key}":[1],"{key}2":"a\nb"}},"b":2}}]"#);
    assert_eq!(read(&to_yaml(read_json(&arena, &json).unwrap())), [json]);
}

#[test]
fn the_last_of_a_repeated_key_wins() {
    assert_eq!(read("a: 1\nb: 2\na: 3"), [r#"{"a":3,"b":2}"#]);
    assert_eq!(read(r#"{"a": 1, "b": 2, "\u0061": 3}"#), [r#"{"a":3,"b":2}"#]);
}

#[test]
fn a_merge_overrides_only_the_keys_before_it() {
    let merged =
        read("- &a {x: 1}\n- &b {x: 3}\n- {<<: *a, x: 2}\n- {x: 2, <<: *a}\n- <<: [*a, *b]");
    assert_eq!(merged, [r#"[{"x":1},{"x":3},{"x":2},{"x":1},{"x":1}]"#]);
}

#[test]
fn streams_hold_several_documents_and_empty_ones_are_skipped() {
    let both = [r#"{"a":1}"#, r#"{"b":2}"#];
    assert_eq!(read("---\n# none\n---\r\na: 1\r\n--- # next\nb: 2\n---"), both);
    assert_eq!(read("{\"a\": 1}\n{\"b\": 2}\n"), both);
    assert_eq!(read("{\"a\": 1} null {\"b\": 2}"), both);
    assert_eq!(read("{a: 1,}\n---\n{\"b\": 2}"), both);
    for separator in ["---# next: b\n", "---\u{a0}# next: b\r\n", "---\r\n\u{feff}", "---#\n---\n"]
    {
        assert_eq!(read(&format!("a: 1\n{separator}b: 2")), both, "{separator}");
    }
    assert_eq!(read("%YAML 1.1\n---\na: 1\n---\nb: 2"), both);
}

#[test]
fn a_byte_order_mark_picks_the_encoding() {
    let utf16: Vec<u8> = "\u{feff}é: 1".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(Source::decode(&utf16).text(), "é: 1");
    assert_eq!(Source::decode("\u{feff}é: 1".as_bytes()).text(), "é: 1");
    assert_eq!(refusal("a\0:\0"), (ReadErrorKind::NotText, 1));
}

#[test]
fn errors_name_their_line_and_format() {
    assert!(matches!(refusal("a: 1\n---\nb: 1\n c: 2"), (ReadErrorKind::Yaml(_), 4)));
    assert!(matches!(refusal("{\"a\": 1,\n\"b\" 2 \"c\"}"), (ReadErrorKind::Json(_), 2)));
    assert!(matches!(refusal("a: &a [*a]"), (ReadErrorKind::Yaml(_), 1)));
}

#[test]
fn nesting_and_aliases_are_limited() {
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    assert_eq!(read(&nested(MAX_DEPTH)).len(), 1);
    assert_eq!(refusal(&nested(MAX_DEPTH + 1)).0, ReadErrorKind::TooDeep);
    assert_eq!(refusal(&format!("{{\"a\": {}}}", nested(100_000))).0, ReadErrorKind::TooDeep);
    let through_alias = format!("- &a {}\n- [[*a]]", nested(MAX_DEPTH - 1));
    assert_eq!(refusal(&through_alias).0, ReadErrorKind::TooDeep);

    let doubling: String = (0..40).map(|n| format!("- &a{} [*a{n}, *a{n}]\n", n + 1)).collect();
    assert_eq!(refusal(&format!("- &a0 x\n{doubling}")).0, ReadErrorKind::TooManyAliases);
}

#[test]
fn a_path_leads_to_its_text_or_the_closest_that_is_written() {
    for (text, line, column) in [
        ("a: 1\r\n---\r\né: [{ü: 0, x: true}]\r\n", 3, 12),
        ("{\"a\": 1}\n{\"é\": [{\"ü\": 0,\n  \"x\": true}]}", 3, 3),
    ] {
        let (arena, source) = (Arena::new(), Source::new(text));
        let document = source.documents(&arena).unwrap()[1];
        let list = Node::root(&arena, document.value).get("é");
        let found = document.spans.closest(list.items().next().unwrap().get("x").path()).focus();
        assert_eq!(text[found.clone()].replace('"', ""), "x: true");
        assert_eq!(source.position(found.start), Position { line, column });
        assert_eq!(
            text[document.spans.closest(list.get("no").path()).focus()].replace('"', ""),
            "é"
        );
    }
}

#[test]
fn decoding_points_at_an_unknown_field_and_names_the_nearest() {
    #[derive(Debug, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    #[expect(dead_code)]
    struct Spec {
        level: Option<String>,
        version: Option<String>,
    }
    let (arena, source) = (Arena::new(), Source::new("spec: [{level: a}, {verison: b}]"));
    let spec = Node::root(&arena, source.documents(&arena).unwrap()[0].value).get("spec");
    assert_eq!(
        spec.decode::<Vec<Spec>>().unwrap_err().to_string(),
        "spec[1].verison: unknown field `verison`; the nearest known field is `version`"
    );
}

#[test]
fn columns_count_characters_however_long_the_line() {
    let source = Source::new(format!("é\n{}x", "ü".repeat(3000)));
    assert_eq!(source.position(source.text().len() - 1), Position { line: 2, column: 3001 });
}

#[test]
fn an_unread_list_is_checked_but_kept_as_text() {
    let (arena, unread) = (Arena::new(), Some(Unread { depth: 2, key: "x" }));
    let read = read_json_within(
        &arena,
        r#"{"x": [1], "a": {"x": [2, {}]}, "b": {"x": 3}}"#,
        Room::ANY,
        unread,
    );
    assert_eq!(read.unwrap().to_string(), r#"{"x":[1],"a":{"x":"[2, {}]"},"b":{"x":3}}"#);
    let broken =
        read_json_within(&arena, r#"{"a": {"x": [2, {]}}"#, Room::ANY, unread).unwrap_err();
    assert!(matches!(broken.kind, ReadErrorKind::Json(_)));
}

#[test]
fn a_tree_is_read_only_as_far_as_there_is_room() {
    let (arena, room) = (Arena::new(), Room { values: 6, listed_maps: 2 });
    let read = |text| read_json_within(&arena, text, room, None).map_err(|e| (e.kind, e.offset));
    assert!(read(r#"{"a": [1, 2, 3], "b": 4}"#).is_ok());
    assert_eq!(read("[{}, [{}, {}]]"), Err((ReadErrorKind::TooMany(room), 10)));
    assert_eq!(read("[[1, 2], [3, 4]]"), Err((ReadErrorKind::TooMany(room), 13)));
}

#[test]
fn a_key_of_a_large_map_is_found_where_it_was_last_written() {
    let source = Source::new(String::from_iter((0..150).map(|n| format!("k{}: 1\n", n * 7 % 100))));
    let arena = Arena::new();
    let document = source.documents(&arena).unwrap()[0];
    let line = |key| {
        let spans = document.spans.find(Node::root(&arena, document.value).get(key).path())?;
        Some(source.position(spans.value().start).line)
    };
    let lines = ["k0", "k7", "k50", "k93", "k", "k100", "z"].map(line);
    assert_eq!(lines, [Some(101), Some(102), Some(51), Some(100), None, None, None]);
}
