//! JUnit XML: a suite for each file, or each namespace of a cluster, and a case for each object.

use std::io::{self, Write};

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Finding, Judged, Outcome, Report, printable};
use crate::input::Problem;

pub fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let mut junit = quick_junit::Report::new("podgate");
    junit.add_test_suites(report.problems.iter().map(|p| suite(&p.file, [unreadable(p)])));
    let groups = report.results.chunk_by(|a, b| suite_name(a) == suite_name(b));
    junit.add_test_suites(groups.map(|group| suite(suite_name(&group[0]), group.iter().map(case))));
    let mut xml = Vec::new();
    // Through a buffer, because the library's error would hide that a pipe was closed.
    junit.serialize(&mut xml).map_err(io::Error::other)?;
    out.write_all(&xml)
}

fn suite_name(result: &Judged) -> &str {
    result.file().unwrap_or(&result.namespace)
}

fn suite(name: &str, cases: impl IntoIterator<Item = TestCase>) -> TestSuite {
    let mut suite = TestSuite::new(printable(name));
    for mut case in cases {
        case.set_classname(suite.name.as_str());
        suite.add_test_case(case);
    }
    suite
}

fn case(result: &Judged) -> TestCase {
    let findings = result.distinct_findings();
    let (denials, others) =
        findings.split_at(findings.partition_point(|f| f.outcome() == Outcome::Denied));
    let mut status = TestCaseStatus::success();
    if let [first, ..] = denials {
        status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_type(printable(&first.rule)).set_message(printable(&first.message));
        status.set_description(described(result, denials));
    }
    let mut case = TestCase::new(printable(&result.full_title()), status);
    if !others.is_empty() {
        case.set_system_out(described(result, others));
    }
    if let Some(place) = &result.place {
        case.extra.insert("file".into(), printable(&place.file.portable_name()).into());
        case.extra.insert("line".into(), place.position().line.to_string().into());
    }
    case
}

fn described(result: &Judged, findings: &[&Finding]) -> String {
    let describe = |finding: &&Finding| {
        let at = finding.place.iter().map(|place| format!("{place}: "));
        let label =
            format!("{}{}[{}]", at.collect::<String>(), finding.outcome().as_str(), finding.rule);
        let lines = finding.described(result);
        let lines: Vec<_> = lines.iter().map(|line| printable(line)).collect();
        format!("{}: {}\n", printable(&label), lines.join("\n  "))
    };
    findings.iter().map(describe).collect()
}

fn unreadable(problem: &Problem) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status
        .set_message(printable(&problem.message))
        .set_description(printable(&problem.to_string()));
    TestCase::new(printable(&problem.file), status)
}
