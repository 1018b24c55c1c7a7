//! What the server tells of its work. Never a request's body.

use std::time::Instant;

use hyper::StatusCode;
use podgate_engine::{Action, Decision, Phase, Request};

#[derive(Default)]
pub struct Observer {}

impl Observer {
    pub fn decided(
        &self,
        phase: Phase,
        request: &Request<'_>,
        decision: &Decision<'_>,
        patched: bool,
        started: Instant,
    ) {
        let Request { uid, kind, namespace, name, .. } = *request;
        let micros = started.elapsed().as_micros() as u64;
        match decision.findings.iter().find(|finding| finding.action == Action::Deny) {
            Some(finding) => {
                let (rule, policy, user) = (finding.rule, finding.policy, request.user.name);
                tracing::info!(
                    ?phase,
                    uid,
                    kind = kind.name,
                    namespace,
                    name,
                    user,
                    rule,
                    policy,
                    micros,
                    "denied"
                );
            }
            None => tracing::debug!(
                ?phase,
                uid,
                kind = kind.name,
                namespace,
                name,
                patched,
                micros,
                "admitted"
            ),
        }
    }

    pub fn refused(&self, phase: Phase, status: StatusCode, cause: &str) {
        tracing::warn!(?phase, status = status.as_u16(), cause, "refused a request");
    }
}
