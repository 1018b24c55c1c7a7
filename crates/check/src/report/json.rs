use std::io::{self, Write};

use podgate_engine::{Action, Timestamp};
use podgate_input::{Place, Problem};
use podgate_kubernetes::pod_security::Level;
use serde::Serialize;

use super::{Finding, Judged, Report, Streamed, Text, Unjudged};

#[derive(Serialize)]
struct Output<'a, Results> {
    results: Results,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unjudged: Vec<UnjudgedRow<'a>>,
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
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    rendered_by: &'a [Text],
    findings: Vec<FindingRow<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    baselined: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FindingRow<'a> {
    rule: &'a str,
    policy: &'a str,
    action: Action,
    message: &'a str,
    path: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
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
    expired_exception: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exception_reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exception_expires: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seen_in: Option<&'a str>,
}

#[derive(Serialize)]
struct UnjudgedRow<'a> {
    file: &'a str,
    #[serde(flatten)]
    position: Option<Position>,
    kind: &'a str,
    name: &'a str,
    reason: &'a str,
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
    let results = Streamed(report.results.iter().map(|it| result(report, it)));
    serde_json::to_writer(
        &mut *out,
        &Output {
            results,
            unjudged: report.unjudged.iter().map(unjudged).collect(),
            errors: report.problems.iter().map(error).collect(),
        },
    )?;
    writeln!(out)
}

fn result<'a>(report: &'a Report, judged: &'a Judged) -> ResultRow<'a> {
    ResultRow {
        file: judged.file(),
        api_version: &judged.api_version,
        kind: &judged.kind,
        namespace: &judged.namespace,
        name: &judged.name,
        allowed: judged.allowed(),
        level: judged.level,
        pods: judged.pods,
        rendered_by: &judged.rendered_by,
        findings: judged.findings.iter().map(|it| finding(report, judged, it)).collect(),
        baselined: Some(judged.baselined).filter(|&count| count > 0),
    }
}

fn finding<'a>(report: &'a Report, judged: &Judged, finding: &'a Finding) -> FindingRow<'a> {
    let waiver = report.waiver(finding);
    let file = finding.place.as_ref().map(|place| place.file.name.as_str());
    FindingRow {
        rule: &finding.rule,
        policy: &finding.policy,
        action: finding.action,
        message: &finding.message,
        path: &finding.path,
        file: file.filter(|_| !judged.rendered_by.is_empty() || file != judged.file()),
        position: finding.place.as_ref().map(position),
        container: finding.container.as_deref(),
        help: finding.help.as_deref(),
        fix: finding.fix.as_deref(),
        exception: finding.exception.as_deref(),
        expired_exception: finding.expired.as_deref(),
        exception_reason: waiver.map(|waiver| &*waiver.reason),
        exception_expires: waiver.and_then(|waiver| waiver.expires),
        seen_in: finding.seen_in.as_deref(),
    }
}

fn unjudged(object: &Unjudged) -> UnjudgedRow<'_> {
    let Unjudged { file, kind, name, reason, place, .. } = object;
    UnjudgedRow { file, position: place.as_ref().map(position), kind, name, reason }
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
