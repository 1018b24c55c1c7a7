//! One line of JSON for each decision. A request only appends to a buffer, so that it makes no
//! system call and a stalled reader of the log cannot hold it up.

use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;
use podgate_engine::{Phase, Request};
use serde::Serialize;

use super::{Outcome, Verdict, phase_name};
use crate::mutex::lock;

const FLUSH_INTERVAL: Duration = Duration::from_millis(100);
/// Lines that find the buffer this full are dropped, and counted.
const MAX_BUFFERED_BYTES: usize = 4 << 20;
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

pub struct DecisionLog {
    logged: Logged,
    buffer: Arc<Mutex<Vec<u8>>>,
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
}

impl DecisionLog {
    pub(super) fn start(logged: Logged) -> Self {
        let log = Self { logged, buffer: Arc::default() };
        let buffer = Arc::clone(&log.buffer);
        std::thread::spawn(move || {
            let mut spare = Vec::new();
            loop {
                std::thread::sleep(FLUSH_INTERVAL);
                flush(&buffer, &mut spare);
            }
        });
        log
    }

    /// Returns false if the line had to be dropped.
    pub(super) fn write(
        &self,
        phase: Phase,
        request: &Request<'_>,
        verdict: Verdict,
        findings: &[Outcome<'_>],
        elapsed: Duration,
    ) -> bool {
        match self.logged {
            Logged::Off => return true,
            Logged::Findings if findings.is_empty() => return true,
            Logged::Findings | Logged::All => {}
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
        };
        let mut buffer = lock(&self.buffer);
        let is_written =
            buffer.len() < MAX_BUFFERED_BYTES && serde_json::to_writer(&mut *buffer, &line).is_ok();
        buffer.extend(is_written.then_some(b'\n'));
        is_written
    }

    pub fn flush(&self) {
        flush(&self.buffer, &mut Vec::new());
    }
}

fn flush(buffer: &Mutex<Vec<u8>>, spare: &mut Vec<u8>) {
    // Held across the swap, so that the last flush waits for one that is under way.
    let mut stderr = std::io::stderr().lock();
    std::mem::swap(&mut *lock(buffer), spare);
    // There is nowhere left to report that the log is closed.
    let _ = stderr.write_all(spare);
    spare.clear();
}

fn cut(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]
}
