//! Load errors point into the expression, and no expression runs away.

use bumpalo::Bump;
use podgate_cel::{Compiler, Evaluation, Inputs, Role};
use podgate_document::{Arena, read_json};

/// Evaluates `expression` after variables `v0`, `v1` and so on, and gives its value or error.
fn outcome(variables: &[String], expression: &str, object: &str) -> String {
    let (arena, documents) = (Bump::new(), Arena::new());
    let mut compiler = Compiler::new(&arena, false);
    let defined = variables
        .iter()
        .enumerate()
        .try_for_each(|(n, source)| compiler.define(&format!("v{n}"), source));
    let program = match defined.and_then(|()| compiler.compile(expression, Role::Variable)) {
        Ok(program) => program,
        Err(error) => return error.message,
    };
    let variables = compiler.finish();
    let inputs = Inputs {
        object: read_json(&documents, object).unwrap(),
        max_steps: 20_000_000,
        ..Inputs::default()
    };
    let evaluation = Evaluation::new(&arena, &variables, inputs);
    evaluation.run(&program).map_or_else(|error| error.to_string(), |value| format!("{value:?}"))
}

/// Variables that each apply `step` to the one before, written `@`.
fn chain(first: &str, step: &str, length: usize) -> Vec<String> {
    let later = (1..length).map(|n| step.replace('@', &format!("variables.v{}", n - 1)));
    [first.to_owned()].into_iter().chain(later).collect()
}

#[test]
fn a_load_error_has_the_offset_of_its_cause() {
    for (source, cause) in [
        ("'é世' == nope", "nope"),
        ("'é'\n  .startWith('a')", "('a')"),
        ("'é世' == 'a' &&\n 'é' )", ")"),
        ("[1, 'é', 2].size() == 3", "'é', 2].size() == 3"),
    ] {
        let error =
            Compiler::new(&Bump::new(), false).compile(source, Role::Condition).unwrap_err();
        assert_eq!(&source[error.offset..], cause, "{error}");
    }
}

#[test]
fn a_condition_must_be_a_boolean() {
    let error = Compiler::new(&Bump::new(), false)
        .compile("object.spec.hostPID", Role::Condition)
        .unwrap_err();
    assert_eq!(error.message, "must evaluate to bool but got dyn");
}

#[test]
fn a_variable_is_evaluated_only_when_read_and_only_once() {
    assert_eq!(outcome(&["1 / 0".into()], "true || variables.v0 == 1", "{}"), "Bool(true)");
    assert_eq!(
        outcome(&chain("1", "@ + @", 50), "variables.v49", "{}"),
        format!("Int({})", 1_i64 << 49)
    );
}

#[test]
fn doubling_runs_out_of_memory() {
    for first in ["dyn('abcdefgh')", "dyn([1])"] {
        let error = outcome(&chain(first, "dyn(@ + @)", 60), "variables.v59", "{}");
        assert!(error.ends_with("memory limit exceeded"), "{first}: {error}");
    }
    assert!(
        outcome(&[], "lists.range(9223372036854775807)", "{}").ends_with("cost limit exceeded")
    );
}

#[test]
fn walking_a_value_with_shared_parts_runs_out_of_steps() {
    let nested = chain("[1]", "[@, @]", 60);
    for walk in ["variables.v59 == variables.v59 || true", "'%s'.format([variables.v59])"] {
        assert!(outcome(&nested, walk, "{}").ends_with("step limit exceeded"), "{walk}");
    }
}

#[test]
fn a_loop_that_costs_nothing_still_runs_out_of_steps() {
    let free = "lists.range(9000).exists_one(a, variables.v0.exists_one(b, false))";
    assert!(outcome(&["lists.range(9000)".into()], free, "{}").ends_with("step limit exceeded"));
}

#[test]
fn deep_nesting_is_refused_and_lesser_nesting_works() {
    for (open, close) in
        [("(", ")"), ("[", "][0]"), ("1 + ", ""), ("dyn(", ")"), ("[1].map(x, ", ")[0]")]
    {
        let nested = |depth: usize| {
            outcome(&[], &format!("{}1{}", open.repeat(depth), close.repeat(depth)), "{}")
        };
        assert!(nested(30).starts_with("Int("), "{open}: {}", nested(30));
        assert!(nested(5000).contains("limit"), "{open}: {}", nested(5000));
    }
    assert!(outcome(&chain("1", "@ + 1", 1000), "1", "{}").contains("nested more than"));
    assert_eq!(outcome(&chain("1", "@ + 1", 140), "variables.v139", "{}"), "Int(140)");
}

#[test]
fn a_large_map_is_not_searched_from_end_to_end() {
    let entries: Vec<_> = (0..50_000).map(|n| format!("\"key-{n}\": {n}")).collect();
    assert_eq!(
        outcome(&[], "object.all(k, object[k] >= 0)", &format!("{{{}}}", entries.join(","))),
        "Bool(true)"
    );
}

#[test]
fn a_pattern_from_the_object_cannot_be_huge() {
    let error = outcome(&[], "'a'.matches(object.p)", r#"{"p": "((a{1000}){1000}){1000}"}"#);
    assert!(error.ends_with("step limit exceeded"), "{error}");
}

#[test]
fn a_long_pattern_from_the_object_is_read_in_one_pass_or_refused() {
    for (pattern, expected) in [
        (format!(r"\x{{{}61}}", "0".repeat(500_000)), "Bool(true)"),
        (format!("[{}", "[:a".repeat(200_000)), "missing closing ]"),
        (r"\pL".repeat(200_000), "memory limit exceeded"),
        ("a".repeat(3_000_000), "step limit exceeded"),
    ] {
        let object = serde_json::json!({"p": pattern}).to_string();
        let found = outcome(&[], "'a'.matches(object.p)", &object);
        assert!(found.contains(expected), "{pattern:.20}: {found:.80}");
    }
}

#[test]
fn reading_a_long_url_or_version_takes_steps() {
    let object = serde_json::json!({"long": "a".repeat(1_000_000)}).to_string();
    let (url, version) = ("url('https://' + object.long)", "semver('1.0.0-' + object.long)");
    for (value, test) in [(url, "@ == @"), (url, "@.getScheme() != ''"), (version, "@ == @")] {
        let each = format!("lists.range(1000).all(n, {})", test.replace('@', "variables.v0"));
        let found = outcome(&[value.into()], &each, &object);
        assert!(found.ends_with("step limit exceeded"), "{value} {test}: {found}");
    }
}

#[test]
fn finding_all_pays_for_reading_ahead() {
    let object = format!(r#"{{"text": "{}"}}"#, "a".repeat(200_000));
    let count =
        |pattern| outcome(&[], &format!("object.text.findAll('{pattern}').size()"), &object);
    assert_eq!(count("a|b"), "Int(200000)");
    assert!(count("a.*b|a").contains("step"), "{}", count("a.*b|a"));
}
