//! Kyverno's public policy library, and its CLI as the judge.

mod judge;
mod language;
mod library;

use podgate_testbed::{Program, conformance, podgate};

/// A scratch folder that holds the library as `kyverno`.
fn unpacked() -> Program {
    let tar = Program::new("tar");
    tar.arg(conformance("kyverno.tar.gz")).run(&["-xzf"]).ok();
    tar
}

#[test]
#[ignore = "needs the conformance data: run scripts/test-conformance"]
fn every_suite_of_the_library_passes() {
    let library = unpacked();
    let output = podgate!().current_dir(library.path("kyverno")).run(&["test", "-o", "junit"]);
    let failures: Vec<_> = output
        .stdout
        .lines()
        .filter(|line| line.contains("<failure") || line.contains("<error"))
        .collect();
    assert!(output.code == 0, "{}\n{}", failures.join("\n"), output.stderr);
    assert_eq!(output.stdout.matches("<testsuite ").count(), 464);
    assert_eq!(output.stdout.matches("<testcase ").count(), 4_772);
}
