//! SARIF 2.1.0, as code scanning services read it.

use std::collections::BTreeSet;
use std::io::{self, Write};

use foldhash::HashMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Finding, Judged, Outcome, Report, Streamed, printable};
use podgate_input::{Place, STDIN};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

#[derive(Serialize)]
struct Log<Results> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<Results>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<Results> {
    tool: Value,
    column_kind: &'static str,
    invocations: [Value; 1],
    results: Results,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    rule_id: &'a str,
    rule_index: usize,
    level: &'static str,
    message: Message,
    locations: [Location; 1],
    partial_fingerprints: Fingerprints,
    #[serde(skip_serializing_if = "Option::is_none")]
    fixes: Option<[Value; 1]>,
}

#[derive(Serialize)]
struct Fingerprints {
    #[serde(rename = "podgate/v1")]
    own: String,
}

#[derive(Serialize)]
struct Message {
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    #[serde(skip_serializing_if = "Option::is_none")]
    physical_location: Option<Physical>,
    logical_locations: [Logical; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Physical {
    artifact_location: Artifact,
    region: Region,
}

#[derive(Serialize)]
struct Artifact {
    uri: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: usize,
    start_column: usize,
    end_line: usize,
    end_column: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Logical {
    fully_qualified_name: String,
    kind: &'static str,
}

pub fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let ids = report.findings().map(|(_, finding)| &*finding.rule);
    let ids = Vec::from_iter(ids.collect::<BTreeSet<_>>());
    let rules: Vec<_> = ids.iter().map(|id| rule(id)).collect();
    let errors =
        report.problems.iter().map(|it| notification("error", it.to_string(), it.place.as_ref()));
    let unjudged = report.unjudged.iter().map(|it| {
        let text = format!("{} {} is not judged: {}", it.kind, it.name, it.reason);
        notification("note", text, it.place.as_ref())
    });
    let notifications: Vec<_> = errors.chain(unjudged).collect();
    // Findings that are alike in all but their place are numbered.
    let entries =
        report.findings().scan(HashMap::<u64, usize>::default(), |counts, (result, finding)| {
            let hash = finding.identity(result).fingerprint();
            let count = counts.entry(hash).and_modify(|count| *count += 1).or_insert(1);
            Some(entry(result, finding, &ids, format!("{hash:016x}:{count}")))
        });
    let driver = json!({"name": "podgate", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let run = Run {
        tool: json!({"driver": driver}),
        column_kind: "unicodeCodePoints",
        invocations: [json!({
            "executionSuccessful": report.problems.is_empty(),
            "toolExecutionNotifications": notifications,
        })],
        results: Streamed(entries),
    };
    serde_json::to_writer(&mut *out, &Log { schema: SCHEMA, version: "2.1.0", runs: [run] })?;
    writeln!(out)
}

fn rule(id: &str) -> Value {
    let Some(page) = podgate_formats::rule(id) else { return json!({"id": id}) };
    json!({
        "id": id,
        "shortDescription": {"text": page.summary},
        "fullDescription": {"text": page.summary},
        "help": {"text": page.text(), "markdown": page.text()},
    })
}

/// `ids` are those of the run's rules, sorted.
fn entry<'a>(
    result: &Judged,
    finding: &'a Finding,
    ids: &[&str],
    fingerprint: String,
) -> Entry<'a> {
    let name = printable(&[&*result.namespace, &result.kind, &result.name].join("/")).into();
    Entry {
        rule_id: &finding.rule,
        rule_index: ids.partition_point(|&id| id < &*finding.rule),
        level: match finding.outcome() {
            Outcome::Denied => "error",
            Outcome::Warned => "warning",
            Outcome::Audited | Outcome::Waived => "note",
        },
        message: message(&finding.described(result)),
        locations: [Location {
            physical_location: finding.place.as_ref().map(physical),
            logical_locations: [Logical { fully_qualified_name: name, kind: "resource" }],
        }],
        partial_fingerprints: Fingerprints { own: fingerprint },
        fixes: fix(finding).map(|fix| [fix]),
    }
}

fn fix(finding: &Finding) -> Option<Value> {
    let (edit, file) = (finding.edit.as_ref()?, &finding.place.as_ref()?.file);
    let [start, end] =
        [edit.range.start, edit.range.end].map(|offset| file.source.position(offset));
    let region = Region {
        start_line: start.line,
        start_column: start.column,
        end_line: end.line,
        end_column: end.column,
    };
    Some(json!({
        "description": message(&[format!("Set {}", finding.fix.as_ref()?)]),
        "artifactChanges": [{
            "artifactLocation": physical(finding.place.as_ref()?).artifact_location,
            "replacements": [{"deletedRegion": region, "insertedContent": {"text": edit.text}}],
        }],
    }))
}

fn notification(level: &str, text: String, place: Option<&Place>) -> Value {
    let locations = place.iter().map(|place| json!({"physicalLocation": physical(place)}));
    json!({"level": level, "message": message(&[text]), "locations": locations.collect::<Value>()})
}

/// Even in plain text, SARIF reads `{0}` as a placeholder and `[text](target)` as a link.
fn message(lines: &[String]) -> Message {
    let text = lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n");
    Message { text: text.replace('{', "{{").replace('}', "}}").replace("](", "] (") }
}

fn physical(place: &Place) -> Physical {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
    let name = if place.file.name == STDIN { "stdin".into() } else { place.file.portable_name() };
    let scheme = if name.starts_with('/') { "file://" } else { "" };
    let (start, end) = (place.position(), place.end());
    Physical {
        artifact_location: Artifact {
            uri: format!("{scheme}{}", utf8_percent_encode(&name, RESERVED)),
        },
        region: Region {
            start_line: start.line,
            start_column: start.column,
            end_line: end.line,
            end_column: end.column,
        },
    }
}
