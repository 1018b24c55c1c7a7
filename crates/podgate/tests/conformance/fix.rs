//! `check --fix` on other projects' manifests.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use podgate_document::{Arena, Change, Source, Step, diff};
use podgate_testbed::{Output, Program, conformance, files_under, podgate};

/// Each file's bytes, by its path from `root`.
fn snapshot(root: &Path) -> BTreeMap<String, Vec<u8>> {
    let name = |path: &Path| path.strip_prefix(root).unwrap().display().to_string();
    files_under(root).iter().map(|path| (name(path), fs::read(path).unwrap())).collect()
}

fn check(podgate: &Program, more: &[&str]) -> Output {
    podgate.run(&[&["check", "--level", "restricted", "-o", "json", "."], more].concat()).exits(1)
}

fn findings(output: &Output) -> usize {
    let results = output.json()["results"].take();
    results.as_array().unwrap().iter().map(|r| r["findings"].as_array().unwrap().len()).sum()
}

/// Whether the new text is the old one with additions only, apart from `{}` and the like, which
/// give way to what fills them. Comments, quotes, order and layout are all in that.
fn only_adds(old: &str, new: &str) -> bool {
    let mut new = new.chars();
    let kept = old.replace(" {}", "").replace(" []", "").replace(" null", "");
    kept.chars().all(|wanted| new.any(|c| c == wanted))
}

fn comments(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| Some(&line[line.find('#')?..])).collect()
}

#[test]
#[ignore = "needs the conformance data"]
fn most_findings_are_fixed_and_nothing_else_changes() {
    let originals = snapshot(&conformance("manifests"));
    let podgate =
        originals.iter().fold(podgate!(), |podgate, (name, bytes)| podgate.file(name, bytes));
    let before = findings(&check(&podgate, &[]));
    let output = check(&podgate, &["--fix", "--unsafe-fixes"]);
    let left = findings(&output);
    println!("{left} of {before} findings are left; {}", output.stderr);
    assert!(left * 4 <= before, "{left} of {before} findings are left");

    let fixed = snapshot(&podgate.path(""));
    assert!(fixed.keys().eq(originals.keys()));
    for (name, bytes) in &fixed {
        let (arena, old, new) =
            (Arena::new(), Source::decode(&originals[name]), Source::decode(bytes));
        assert_eq!(comments(new.text()), comments(old.text()), "{name}");
        assert!(only_adds(old.text(), new.text()), "{name} lost text");
        let (olds, news) = (old.documents(&arena).unwrap(), new.documents(&arena).unwrap());
        assert_eq!(olds.len(), news.len(), "{name}");
        for (old, new) in olds.iter().zip(&news) {
            for change in diff(&arena, old.value, new.value) {
                let fills =
                    matches!(change, Change::Add(..)) || old.value.at(change.path()).is_null();
                let is_security = change.path().steps().contains(&Step::Key("securityContext"));
                assert!(fills && is_security, "{name}: {change:?}");
            }
        }
    }

    let again = check(&podgate, &["--fix", "--unsafe-fixes"]);
    assert_eq!(again.stderr, "0 fixes made in 0 files\n");
    assert!(snapshot(&podgate.path("")) == fixed, "a second run changed something");
}
