use super::{answer, compile};
use crate::Dialect;

/// `r` applies `step` to `start` two to the power of `doublings` times.
fn repeated(step: &str, doublings: usize, start: &str) -> String {
    let functions = (1..=doublings).map(|n| format!("f{n}(x) := f{0}(f{0}(x))\n", n - 1));
    format!("f0(x) := {step}\n{}r := f{doublings}({start})", String::from_iter(functions))
}

#[test]
fn an_evaluation_that_runs_out_says_of_what() {
    let chain =
        String::from_iter((0..500).map(|n| format!("a{n} if {{ some x in [1]; a{} }}\n", n + 1)));
    let cases = [
        ("n := numbers.range(1, 999)\nr if n[_] + n[_] + n[_] < 0".into(), "too many steps"),
        ("r := numbers.range(1, 1000000000000)".into(), "too much memory"),
        (r#"r := net.cidr_expand("::/0")"#.into(), "too m"),
        (repeated(r#"concat("", [x, x])"#, 6, r#""a""#), "too m"),
        (repeated("x * x", 6, "11"), "too much memory"),
        (repeated("[x, x]", 6, "1"), "too m"),
        (repeated("[x]", 12, "1"), "nested too deeply"),
        (format!("{chain}a500 := true\nr := a0"), "nested too deeply"),
    ];
    for (rules, cause) in cases {
        let found = answer(&rules, Dialect::V1);
        assert!(
            found.starts_with("error: ") && found.contains(cause),
            "{rules:.200}: {found:.200}"
        );
    }
}

#[test]
fn a_module_too_deep_to_read_is_refused() {
    let nested = |open: &str, close: &str, depth| {
        format!("r := {}1{}", open.repeat(depth), close.repeat(depth))
    };
    for rules in [
        nested("[", "]", 5000),
        nested("1 + ", "", 5000),
        nested("[a | ", ", 1]", 40),
        nested("-", "", 5000),
    ] {
        let refusal = compile(&rules, Dialect::V1).unwrap_err();
        assert!(refusal.message.contains("nested too deeply"), "{rules:.20}: {refusal}");
    }
}

#[test]
fn no_cut_of_a_recorded_case_panics() {
    for case in include_str!("v1.txt").split("\n\n") {
        let rules = case.split("\n=> ").next().unwrap();
        for (end, _) in rules.char_indices() {
            assert!(!answer(&rules[..end], Dialect::V1).is_empty());
        }
    }
}
