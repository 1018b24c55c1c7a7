use std::io::{self, Write};

use podgate_engine::Action;
use podgate_input::{Place, Problem};
use podgate_kubernetes::pod_security::Level;
use serde::Serialize;

use super::{Finding, Judged, Report, Streamed};

#[derive(Serialize)]
struct Output<'a, Results> {
    results: Results,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<ErrorRow<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ResultRow<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    api_version: &'a str,
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    level: Option<Level>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pods: Option<usize>,
    findings: Vec<FindingRow<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FindingRow<'a> {
    rule: &'a str,
    policy: &'a str,
    action: Action,
    message: &'a str,
    path: &'a str,
    #[serde(flatten)]
    position: Option<Position>,
    #[serde(skip_serializing_if = "Option::is_none")]
    container: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exception: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seen_in: Option<&'a str>,
}

#[derive(Serialize)]
struct ErrorRow<'a> {
    file: &'a str,
    #[serde(flatten)]
    position: Option<Position>,
    message: &'a str,
}

#[derive(Serialize)]
struct Position {
    line: usize,
    column: usize,
}

pub fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let results = Streamed(report.results.iter().map(result));
    serde_json::to_writer(
        &mut *out,
        &Output { results, errors: report.problems.iter().map(error).collect() },
    )?;
    writeln!(out)
}

fn result(judged: &Judged) -> ResultRow<'_> {
    ResultRow {
        file: judged.file(),
        api_version: &judged.api_version,
        kind: &judged.kind,
        namespace: &judged.namespace,
        name: &judged.name,
        allowed: judged.allowed(),
        level: judged.level,
        pods: judged.pods,
        findings: judged.findings.iter().map(finding).collect(),
    }
}

fn finding(finding: &Finding) -> FindingRow<'_> {
    FindingRow {
        rule: &finding.rule,
        policy: &finding.policy,
        action: finding.action,
        message: &finding.message,
        path: &finding.path,
        position: finding.place.as_ref().map(position),
        container: finding.container.as_deref(),
        help: finding.help.as_deref(),
        fix: finding.fix.as_deref(),
        exception: finding.exception.as_deref(),
        seen_in: finding.seen_in.as_deref(),
    }
}

fn error(problem: &Problem) -> ErrorRow<'_> {
    ErrorRow {
        file: &problem.file,
        position: problem.place.as_ref().map(position),
        message: &problem.message,
    }
}

fn position(place: &Place) -> Position {
    let podgate_document::Position { line, column } = place.position();
    Position { line, column }
}
