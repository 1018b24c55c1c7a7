//! Parsing, printing and rewriting of references, on worked cases and on generated ones.

use std::sync::LazyLock;

use crate::support::{Policies, create, pod, pod_policy};
use podgate_document::{Arena, read_json};
use podgate_engine::LoadOptions;
use podgate_kubernetes::api;
use podgate_kubernetes::image::{InvalidReference, Reference};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use regex::Regex;
use serde_json::json;

#[test]
fn names_are_normalised_as_runtimes_do() {
    for (written, registry, path, tag) in [
        ("nginx", "docker.io", "library/nginx", "latest"),
        ("me/app:1", "docker.io", "me/app", "1"),
        ("localhost:5000/x", "localhost:5000", "x", "latest"),
        ("localhost/x", "localhost", "x", "latest"),
        ("localhost:5000", "docker.io", "library/localhost", "5000"),
        ("my.app:1", "docker.io", "library/my.app", "1"),
        ("Foo/bar", "Foo", "bar", "latest"),
        ("index.docker.io/nginx:V_1.0-a", "docker.io", "library/nginx", "V_1.0-a"),
        ("docker.io/a/b/c", "docker.io", "a/b/c", "latest"),
        ("[::1]:5000/a__b---c", "[::1]:5000", "a__b---c", "latest"),
    ] {
        let image = Reference::parse(written).unwrap();
        let parts = (image.registry(), image.path(), image.effective_tag());
        assert_eq!(parts, (registry, path, Some(tag)), "{written}");
    }
}

#[test]
fn a_digest_alone_means_no_tag() {
    for digest in [("sha256", 64), ("sha384", 96), ("sha512", 128)] {
        let digest = format!("{}:{}", digest.0, "a".repeat(digest.1));
        let written = format!("r.example:5000/app@{digest}");
        let image = Reference::parse(&written).unwrap();
        assert_eq!((image.effective_tag(), image.digest), (None, Some(&*digest)));
    }
}

#[test]
fn what_a_runtime_refuses_is_refused() {
    use InvalidReference::*;
    let malformed = [
        "",
        " ",
        "nginx ",
        "nginx\n",
        "nginx:",
        ":1",
        "a::1",
        "a//b",
        "/a",
        "a/",
        "a..b",
        "a___b",
        "a-.b",
        "a:.1",
        "-r.io/a",
        "r..io/a",
        "r.io./a",
        "r.io:/a",
        "r.io:x/a",
        "r.io/../a",
        "https://r.io/a",
        "é",
        "${IMAGE_1:-a b}/a",
    ];
    let others = [
        ("r.io/App".into(), Uppercase),
        ("Nginx".into(), Uppercase),
        ("a".repeat(64), ImageId),
        ("z".repeat(248), TooLong),
        (format!("a:{}", "1".repeat(129)), Format),
        ("a@sha256:abc".into(), Digest),
        ("r.io@evil.test/a".into(), Digest),
        (format!("a@sha256:{}", "A".repeat(64)), Digest),
        (format!("a@md5:{}", "a".repeat(32)), Digest),
    ];
    for (written, error) in malformed.map(|text| (text.into(), Format)).into_iter().chain(others) {
        let written: String = written;
        assert_eq!(Reference::parse(&written), Err(error), "{written:?}");
    }
    assert!(Reference::parse(&"z".repeat(247)).is_ok());
}

/// The answers are kube-apiserver 1.34's.
#[test]
fn only_a_valid_latest_image_is_always_pulled() {
    let (z, digest) = (|length| "z".repeat(length), format!("sha256:{}", "a".repeat(64)));
    for (image, expected) in [
        ("nginx".into(), "Always"),
        ("r.io:5000/a".into(), "Always"),
        ("a_b.c/d".into(), "Always"),
        (format!("a:latest@{digest}"), "Always"),
        (z(247), "Always"),
        (format!("r.io/{}", z(255)), "Always"),
        ("nginx:1".into(), "IfNotPresent"),
        ("Nginx".into(), "IfNotPresent"),
        ("a_b.c:1/d".into(), "IfNotPresent"),
        ("a_b.c/d:latest@sha256:a".into(), "IfNotPresent"),
        (format!("a@{digest}"), "IfNotPresent"),
        ("a".repeat(64), "IfNotPresent"),
        (z(248), "IfNotPresent"),
        (format!("me/{}", z(253)), "IfNotPresent"),
    ] {
        let pod = pod(&format!("{{containers: [{{name: a, image: '{image}'}}]}}")).to_string();
        let arena = Arena::new();
        let defaulted =
            json!(api::with_defaults(&arena, Default::default(), read_json(&arena, &pod).unwrap()));
        assert_eq!(defaulted["spec"]["containers"][0]["imagePullPolicy"], expected, "{image}");
    }
}

/// The grammar once more, in another form.
static GRAMMAR: LazyLock<Regex> = LazyLock::new(|| {
    let label = "[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?";
    let host = format!(r"({label}(\.{label})*|\[[a-fA-F0-9:]+\])(:[0-9]+)?");
    let part = r"[a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*";
    let version = "(:[a-zA-Z0-9_][a-zA-Z0-9_.-]{0,127})?(@sha256:[a-f0-9]{64})?";
    Regex::new(&format!("^{host}/{part}(/{part})*{version}$")).unwrap()
});

fn near_references() -> impl Strategy<Value = String> {
    let pieces =
        ["a", "b1", "7", "Z", "/", "/", ".", ":", "-", "_", "localhost", "docker.io/", "[::1]"];
    let name = prop::collection::vec(select(pieces.to_vec()), 1..8).prop_map(|name| name.concat());
    (name, "(@sha256:[a-f0-9]{63,64})?").prop_map(|(name, digest)| name + &digest)
}

/// From so few parts that sources, targets and images often lie under one another.
fn names(segments: std::ops::Range<usize>) -> impl Strategy<Value = String> {
    let path = prop::collection::vec(select(vec!["/x", "/y", "/library"]), segments);
    (select(vec!["docker.io", "a.test", "A.test", "b.test:5000"]), path)
        .prop_map(|(host, path)| host.to_owned() + &path.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn parsing_follows_the_grammar_and_printing_is_stable(text in near_references()) {
        let first = text.split_once('/').map_or("", |(first, _)| first);
        let has_host = first == "localhost" || first.contains(['.', ':', 'Z']);
        let full = if has_host { text.clone() } else { format!("docker.io/{text}") };
        let parsed = Reference::parse(&text);
        prop_assert_eq!(parsed.is_ok(), GRAMMAR.is_match(&full));
        if let Ok(image) = parsed {
            let printed = image.to_string();
            prop_assert_eq!(Reference::parse(&printed), Ok(image));
        }
    }

    #[test]
    fn any_text_is_parsed_without_a_panic(text in "\\PC{0,12}") {
        prop_assert!(text.is_ascii() || Reference::parse(&text).is_err());
    }

    #[test]
    fn rewriting_keeps_the_version_and_is_idempotent(
        policies in prop::collection::vec(prop::collection::vec((names(0..3), names(0..3)), 1..4), 1..3),
        name in names(1..5),
        version in "(:v[0-9])?(@sha256:[a-f0-9]{64})?",
    ) {
        let policy = |(index, rules): (usize, &Vec<(String, String)>)| {
            let rules: Vec<_> = rules.iter().map(|(from, to)| json!({"from": from, "to": to})).collect();
            pod_policy(&format!("p{index}"), &json!({"images": {"rewrite": rules}}).to_string())
        };
        let text: String = policies.iter().enumerate().map(policy).collect();
        let policies = match Policies::try_load(&text, &LoadOptions::default()) {
            Ok(policies) => policies,
            Err(error) => {
                prop_assert!(error.contains("two places") || error.contains("circle"), "{error}");
                return Ok(());
            }
        };
        let written = name + &version;
        let once = policies.review(&create(&pod(&format!("{{containers: [{{name: a, image: '{written}'}}]}}"))));
        if once.allowed {
            let before = Reference::parse(&written).unwrap();
            let after = Reference::parse(once.object["spec"]["containers"][0]["image"].as_str().unwrap()).unwrap();
            prop_assert_eq!((after.tag, after.digest), (before.tag, before.digest));
            policies.review(&create(&once.object)).assert_allowed().assert_unpatched();
        } else {
            once.assert_denied("cannot be rewritten");
        }
    }
}
