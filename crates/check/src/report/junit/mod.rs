//! JUnit XML: a suite for each file, or each namespace of a cluster, and a case for each object.

mod xml;

use std::io::{self, Write};

pub use xml::{Case, Fault, FaultKind, Suite, write_suites};

use super::{Finding, Judged, Outcome, Report, Unjudged};
use podgate_input::Problem;

pub(super) fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let groups = report.results.chunk_by(|a, b| suite_name(a) == suite_name(b));
    let judged = groups.map(|group| Suite {
        name: suite_name(&group[0]),
        cases: group.iter().map(case).collect(),
    });
    let suites = Vec::from_iter(
        report
            .problems
            .iter()
            .map(unusable)
            .chain(judged)
            .chain(report.unjudged.iter().map(skipped)),
    );
    write_suites(out, "podgate", &suites)
}

/// A file that could not be used, for a CI system that reads nothing but this report.
pub fn unusable(problem: &Problem) -> Suite<'_> {
    let (message, lines) = (&problem.message, vec![problem.to_string()]);
    let fault = Some(Fault { kind: FaultKind::Error, rule: None, message, lines });
    let case = Case { name: problem.file.clone(), fault, ..Case::default() };
    Suite { name: &problem.file, cases: vec![case] }
}

fn skipped(object: &Unjudged) -> Suite<'_> {
    let fault =
        Fault { kind: FaultKind::Skipped, rule: None, message: &object.reason, lines: Vec::new() };
    let (name, place) = (format!("{} {}", object.kind, object.name), object.place.as_ref());
    Suite {
        name: &object.file,
        cases: vec![Case { name, place, fault: Some(fault), output: Vec::new() }],
    }
}

fn suite_name(result: &Judged) -> &str {
    result.file().unwrap_or(&result.namespace)
}

fn case(result: &Judged) -> Case<'_> {
    let findings = result.distinct_findings();
    let (denials, others) =
        findings.split_at(findings.partition_point(|f| f.outcome() == Outcome::Denied));
    let fault = denials.first().map(|&first| Fault {
        kind: FaultKind::Failure,
        rule: Some(&first.rule),
        message: &first.message,
        lines: described(result, denials),
    });
    let (name, place) = (result.full_title(), result.place.as_ref());
    Case { name, place, fault, output: described(result, others) }
}

fn described(result: &Judged, findings: &[&Finding]) -> Vec<String> {
    let describe = |finding: &&Finding| {
        let at = String::from_iter(finding.place.iter().map(|place| format!("{place}: ")));
        let label = format!("{at}{}[{}]: ", finding.outcome().as_str(), finding.rule);
        let lines = finding.described(result).into_iter().enumerate();
        lines.map(move |(index, line)| [if index == 0 { &label } else { "  " }, &line].concat())
    };
    findings.iter().flat_map(describe).collect()
}
