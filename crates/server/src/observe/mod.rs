//! What the server tells of its work. Never a request's body.

mod catalog;
mod decision_log;
mod endpoint;
mod log;
mod metrics;

use std::time::Instant;

pub use catalog::MetricInfo;
pub use decision_log::Logged;
pub use endpoint::serve_metrics;
use hyper::StatusCode;
pub use log::Log;
pub use metrics::{Metrics, metrics};
use podgate_engine::{Action, Decision, Finding, LOOK_UP_FAILED, Phase};
use podgate_kubernetes::Request;
use serde::Serialize;

/// A decision's kinds of finding past this many are neither logged nor counted.
const MAX_OUTCOMES: usize = 64;

pub struct Observer {
    pub metrics: Metrics,
    logged: Logged,
}

/// The gravest thing that a decision did.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Admitted,
    Patched,
    Warned,
    /// Denied only because a look-up failed.
    Error,
    Denied,
}

/// A finding without its message, which can quote the object.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Outcome<'a> {
    rule: &'a str,
    policy: &'a str,
    action: Action,
    #[serde(skip_serializing_if = "Option::is_none")]
    exception: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    would_deny: bool,
}

impl Observer {
    pub fn new(logged: Logged) -> Self {
        Self { metrics: Metrics::new(), logged }
    }

    pub fn decided(
        &self,
        phase: Phase,
        request: &Request<'_>,
        decision: &Decision<'_>,
        patched: bool,
        started: Instant,
    ) {
        let elapsed = started.elapsed();
        let is_offence = |it: &Finding| it.action == Action::Deny && it.rule != LOOK_UP_FAILED;
        let verdict = match decision.findings.iter().map(|finding| finding.action).max() {
            Some(Action::Deny) if decision.findings.iter().any(is_offence) => Verdict::Denied,
            Some(Action::Deny) => Verdict::Error,
            Some(Action::Warn) => Verdict::Warned,
            _ if patched => Verdict::Patched,
            _ => Verdict::Admitted,
        };
        let outcomes = outcomes(decision);
        self.metrics.decided(phase, verdict, &outcomes, elapsed);
        let mutated_by = || if patched { decision.changed_by() } else { Vec::new() };
        if !self.logged.write(phase, request, verdict, &outcomes, mutated_by, elapsed) {
            self.metrics.dropped_log_lines.inc();
        }
    }

    pub fn refused(&self, phase: Phase, status: StatusCode, cause: &str) {
        let (phase, status) = (phase_name(phase), status.as_u16());
        self.metrics.refusals.get_or_create(&[("code", status)]).inc();
        tracing::warn!(phase, status, cause, "refused a request");
    }
}

impl Verdict {
    const ALL: [Self; 5] = [Self::Admitted, Self::Patched, Self::Warned, Self::Error, Self::Denied];

    fn as_str(self) -> &'static str {
        match self {
            Self::Admitted => "admitted",
            Self::Patched => "patched",
            Self::Warned => "warned",
            Self::Error => "error",
            Self::Denied => "denied",
        }
    }
}

fn phase_name(phase: Phase) -> &'static str {
    if phase == Phase::Mutate { "mutate" } else { "validate" }
}

/// Each kind of finding once, however many containers share it.
fn outcomes<'a>(decision: &Decision<'a>) -> Vec<Outcome<'a>> {
    let mut outcomes = Vec::with_capacity(decision.findings.len().min(8));
    for finding in &decision.findings {
        let (rule, policy) = (finding.rule, finding.policy);
        let outcome = Outcome {
            rule,
            policy,
            action: finding.action,
            exception: finding.exception,
            would_deny: finding.would_deny,
        };
        if outcomes.len() < MAX_OUTCOMES && !outcomes.iter().rev().any(|seen| *seen == outcome) {
            outcomes.push(outcome);
        }
    }
    outcomes
}
