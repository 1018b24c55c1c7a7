//! Asks the YuniKorn scheduler whether it would accept a configuration.

use std::time::Duration;

use anyhow::Context;
use podgate_engine::facts::{Answer, Scheduler, Unanswered};
use serde::Deserialize;

use super::DecisionFacts;
use super::memo::Memo;
use super::reply::body_within;

/// Well inside a webhook's timeout, so that a hung scheduler blocks no change.
const TIMEOUT: Duration = Duration::from_secs(3);
const MAX_ANSWER_BYTES: usize = 1 << 20;
const MAX_CHECKS: usize = 8;

pub struct SchedulerClient {
    /// By address and configuration.
    objections: Memo<(String, String), Option<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Verdict {
    allowed: bool,
    reason: String,
}

impl SchedulerClient {
    pub fn new() -> Self {
        Self { objections: Memo::new("the YuniKorn scheduler", MAX_CHECKS, Duration::ZERO) }
    }
}

impl Scheduler for DecisionFacts<'_> {
    fn objection(&self, address: &str, queues: &str) -> Answer<Option<String>> {
        let Some(client) = &self.world.scheduler else { return Ok(None) };
        let key = (address.to_owned(), queues.to_owned());
        let answer = client.objections.get(self, &key, || {
            let (address, queues) = key.clone();
            async move { ask(&address, queues).await.map_err(|error| format!("{error:#}")) }
        });
        answer.or_else(|unanswered| match unanswered {
            Unanswered::Pending => Err(Unanswered::Pending),
            Unanswered::Failed(error) => {
                tracing::warn!(error, "the YuniKorn scheduler did not check a configuration");
                Ok(None)
            }
        })
    }
}

async fn ask(address: &str, queues: String) -> anyhow::Result<Option<String>> {
    // The scheduler speaks plain HTTP inside the cluster: no proxy, and no trusted roots to load.
    let client = reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .tls_certs_only([])
        .timeout(TIMEOUT)
        .build()?;
    let request = client.post(format!("http://{address}/ws/v1/validate-conf"));
    let response = request.header("content-type", "application/json").body(queues).send().await?;
    anyhow::ensure!(response.status().is_success(), "it answered {}", response.status());
    let body = body_within(response, MAX_ANSWER_BYTES).await?.context("its answer is too large")?;
    Ok(match serde_json::from_slice(&body)? {
        Verdict { allowed: true, .. } => None,
        Verdict { reason, .. } if reason.is_empty() => {
            Some("the YuniKorn scheduler refuses this configuration".into())
        }
        Verdict { reason, .. } => Some(reason),
    })
}
