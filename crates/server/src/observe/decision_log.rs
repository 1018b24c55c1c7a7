//! One line of JSON for each decision.

use std::time::Duration;

use jiff::Timestamp;
use podgate_engine::Phase;
use podgate_kubernetes::Request;
use serde::Serialize;

use super::{Outcome, Verdict, log, phase_name};

/// Longer than any valid name. Mutation sees names before the API server has checked them.
const MAX_TEXT_BYTES: usize = 512;

/// Which decisions are logged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Logged {
    Off,
    /// Those that deny, warn, audit or use an exception
    Findings,
    All,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    timestamp: Timestamp,
    level: &'static str,
    message: &'static str,
    phase: &'static str,
    uid: &'a str,
    operation: &'static str,
    kind: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    subresource: &'a str,
    namespace: &'a str,
    name: &'a str,
    user: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    dry_run: bool,
    micros: u64,
    findings: &'a [Outcome<'a>],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    mutated_by: Vec<&'a str>,
}

impl Logged {
    /// Returns false if the line had to be dropped.
    pub(super) fn write<'a>(
        self,
        phase: Phase,
        request: &Request<'_>,
        verdict: Verdict,
        findings: &[Outcome<'_>],
        mutated_by: impl FnOnce() -> Vec<&'a str>,
        elapsed: Duration,
    ) -> bool {
        match self {
            Self::Off => return true,
            Self::Findings if findings.is_empty() => return true,
            Self::Findings | Self::All => {}
        }
        // A controller's pod has no name yet while it is mutated.
        let name = match request.name {
            "" => request.object.get("metadata").get("generateName").text(),
            name => name,
        };
        let line = Line {
            timestamp: Timestamp::now(),
            level: "INFO",
            message: verdict.as_str(),
            phase: phase_name(phase),
            uid: cut(request.uid),
            operation: request.operation.as_str(),
            kind: cut(request.kind.name),
            subresource: cut(request.subresource),
            namespace: cut(request.namespace),
            name: cut(name),
            user: cut(request.user.name),
            dry_run: request.dry_run,
            micros: elapsed.as_micros() as u64,
            findings,
            mutated_by: mutated_by(),
        };
        log::append(|buffer| {
            serde_json::to_writer(&mut *buffer, &line).expect("a line serialises to memory");
            buffer.push(b'\n');
        })
    }
}

fn cut(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]
}
