//! Programs with OPA's recorded answers, and the limits of an evaluation.
//!
//! A case is the rules of `package t`, then `=>` and what OPA gives for `r` on `input.json`. Where
//! podgate answers otherwise, a line `podgate:` says how. The live tests ask OPA again.

mod limits;

use podgate_document::{Arena, read_json};

use crate::print::Text;
use crate::{Dialect, NoData, Program, Runtime};

const STEPS: u64 = 3_000_000;

fn compile(rules: &str, dialect: Dialect) -> Result<Program, crate::CompileError> {
    Program::compile(&[&format!("package t\n{rules}\n")], dialect, "r")
}

fn answer(rules: &str, dialect: Dialect) -> String {
    let program = match compile(rules, dialect) {
        Ok(program) => program,
        Err(error) => return format!("refused: {error}"),
    };
    let arena = Arena::new();
    let input = read_json(&arena, include_str!("input.json")).unwrap();
    let runtime = Runtime::new(&arena, STEPS);
    let printed = program.evaluate(&runtime, input, &NoData).and_then(|value| {
        let mut text = Text::new(&runtime);
        value.map(|value| text.rego(value).map(|()| text.text)).transpose()
    });
    printed
        .map_or_else(|error| format!("error: {error}"), |text| text.unwrap_or("undefined".into()))
}

fn assert_answers<'c>(cases: impl Iterator<Item = (String, &'c str)>, dialect: Dialect) {
    let (mut count, mut wrong) = (0, String::new());
    for (rules, recorded) in cases {
        let expected = recorded.trim_end().rsplit("\npodgate: ").next().unwrap();
        let found = answer(&rules, dialect);
        if found != expected && !(expected == "refused" && found.starts_with("refused: ")) {
            wrong += &format!("{rules}\n  expected {expected}\n  found    {found}\n\n");
        }
        count += 1;
    }
    assert!(count > 50 && wrong.is_empty(), "{wrong}");
}

fn programs(file: &str) -> impl Iterator<Item = (String, &str)> {
    let cases = file.split("\n\n").map(|case| case.split_once("\n=> ").unwrap());
    cases.map(|(rules, recorded)| (rules.into(), recorded))
}

#[test]
fn v0_constructs_give_the_answers_of_opa() {
    assert_answers(programs(include_str!("v0.txt")), Dialect::V0);
}

#[test]
fn v1_constructs_give_the_answers_of_opa() {
    assert_answers(programs(include_str!("v1.txt")), Dialect::V1);
}

#[test]
fn builtins_give_the_answers_of_opa() {
    let lines = include_str!("builtins.txt").lines().filter(|line| !line.starts_with('#'));
    let cases = lines.map(|line| line.split_once("  => ").unwrap());
    assert_answers(cases.map(|(value, recorded)| (format!("r := {value}"), recorded)), Dialect::V1);
}

#[test]
fn every_builtin_has_a_recorded_case() {
    let cases = [include_str!("builtins.txt"), include_str!("v0.txt")].concat();
    let names = crate::builtins::all().map(|builtin| builtin.name);
    let untested =
        |name: &&str| !name.starts_with("internal.") && !cases.contains(&format!("{name}("));
    assert_eq!(names.filter(untested).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_refusal_names_its_line_and_cause() {
    let refusals = [
        ("r { http.send({}) }", "line 2: http.send is not supported"),
        (
            "\nr { startwith(\"a\", \"b\") }",
            "line 3: the function startwith is undefined or not supported; did you mean startswith?",
        ),
        ("r { crypto.md5(\"a\") }", "the function crypto.md5 is undefined or not supported"),
        ("r {\n  x > 1\n}", "line 3: var x is unsafe"),
        ("r { 1 in [1] }", "`in`, which needs `import future.keywords.in` or Rego v1"),
        ("r = [x |\n x := input[_]\n x >\n]", "line 5: expected a value, found `]`"),
        ("r { upper(1) }", "argument 1 of upper must be a string, not a number"),
        ("a { r }\nr { a }", "is recursive"),
        ("s = 1", "there is no rule named r"),
    ];
    for (rules, cause) in refusals {
        let refusal = compile(rules, Dialect::V0).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{rules}: {refusal}");
    }
}
