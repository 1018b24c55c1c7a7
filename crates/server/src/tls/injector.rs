//! Keeping podgate's CAs in its webhook configurations. Any replica adds the ones that it needs.
//! The leader removes others only after a while, since a replica on its way out may need them.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio::sync::watch::Receiver;
use tokio::time::sleep;

use super::identity::{certificates_in, certificates_only};
use crate::configurations::Configurations;
use crate::{Milestone, Replica};

const INTERVAL: Duration = Duration::from_secs(1);

pub struct Injector {
    pub replica: Replica,
    pub overlap: Duration,
    configurations: Configurations,
    /// When CAs that are not ours may be removed. None while there are none.
    removal: Option<Instant>,
}

impl Injector {
    pub fn new(replica: &Replica, configuration: &str, overlap: Duration) -> Self {
        let configurations = Configurations::watch(&replica.client, configuration);
        Self { replica: replica.clone(), overlap, configurations, removal: None }
    }

    /// Publishes each bundle that comes. The milestone is the first one being in place.
    pub async fn follow(mut self, mut bundles: Receiver<String>, trusted: Milestone) {
        loop {
            let bundle = bundles.borrow_and_update().clone();
            if self.publish(&bundle).await {
                let _ = trusted.set(());
            }
            tokio::select! {
                Ok(()) = bundles.changed() => {}
                () = self.due() => {}
            }
        }
    }

    /// Waits until there may be something to publish.
    pub async fn due(&mut self) {
        tokio::select! {
            () = self.configurations.changed() => {}
            () = self.replica.leadership_changed() => {}
            () = sleep(INTERVAL) => {}
        }
    }

    /// For the last step of a rotation, which has done its own waiting.
    pub fn remove_others_now(&mut self) {
        self.removal = Some(Instant::now());
    }

    /// Returns whether every webhook already trusts all of `bundle`.
    pub async fn publish(&mut self, bundle: &str) -> bool {
        let Some(configurations) = self.configurations.current() else { return false };
        let removes =
            self.replica.is_leader() && self.removal.is_some_and(|at| at <= Instant::now());
        let (mut is_published, mut has_others) = (true, false);
        for configuration in configurations.iter().flatten() {
            let mut changes = Vec::new();
            for webhook in configuration.webhooks() {
                let held = held_by(webhook);
                let joined = join(&held, bundle);
                is_published &= joined == held;
                has_others |= joined != bundle;
                let wanted = if removes { bundle } else { &joined };
                if wanted != held {
                    let config = json!({"caBundle": BASE64_STANDARD.encode(wanted)});
                    changes.push(json!({"name": webhook["name"], "clientConfig": config}));
                }
            }
            if !changes.is_empty() {
                configuration.patch("write a webhook's caBundle", changes).await;
            }
        }
        self.removal = has_others.then(|| self.removal.unwrap_or(Instant::now() + self.overlap));
        is_published
    }
}

fn held_by(webhook: &Value) -> String {
    let encoded = webhook["clientConfig"]["caBundle"].as_str().unwrap_or_default();
    String::from_utf8_lossy(&BASE64_STANDARD.decode(encoded).unwrap_or_default()).into()
}

/// The certificates of `held`, and then those of `bundle` that it lacks.
fn join(held: &str, bundle: &str) -> String {
    let held = certificates_only(held);
    let missing: String =
        certificates_in(bundle).into_iter().filter(|ca| !held.contains(ca)).collect();
    held + &missing
}
