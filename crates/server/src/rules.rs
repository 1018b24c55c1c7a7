//! Keeping the webhooks' rules in line with what the loaded policies must be called for.
//!
//! The chart leaves the `rules` of some webhooks out, and podgate fills them in. Any replica adds
//! what it needs. Only the leader removes, and not often, so replicas that differ settle down.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use podgate_cluster::coverage::{wanted, wants_more_than_pods};
use podgate_cluster::discovery::{Served, discover};
use podgate_engine::{Phase, PolicySet};
use podgate_kubernetes::{NAME_LABEL, Operation, glob};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::configurations::{Configuration, Configurations, KINDS};
use crate::policies::Sets;
use crate::webhook::Webhook;
use crate::{Milestone, Replica, needs_cluster};

const PHASES: [(Phase, &str); 2] = [(Phase::Mutate, "mutate"), (Phase::Validate, "validate")];
/// The webhooks whose rules the chart states, for the same namespaces as the derived ones.
const STATED: [&str; 3] = ["mutate.podgate.dev", "validate.podgate.dev", "status.podgate.dev"];
const PAUSE: Duration = Duration::from_millis(250);
/// A resource whose CRD is new is called for within this time.
const INTERVAL: Duration = Duration::from_secs(5);
const REMOVAL_INTERVAL: Duration = Duration::from_secs(15);

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct RulesArgs {
    /// Keep the derived rules in the webhook configurations of this name current
    #[arg(long, value_name = "NAME")]
    webhook_rules: Option<String>,
    /// Derive no rule for these resources, such as pods/exec (repeatable)
    #[arg(long, value_name = "RESOURCE", value_delimiter = ',', requires = "webhook_rules")]
    never_call_for: Vec<String>,
}

/// One operation on one version of a resource.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Call {
    group: String,
    resource: String,
    version: String,
    operation: String,
}

type Calls = BTreeSet<Call>;

struct Keeper {
    replica: Replica,
    webhook: Arc<Webhook>,
    configurations: Configurations,
    never: Vec<String>,
    next_removal: Instant,
}

impl RulesArgs {
    /// The milestone is the webhooks being called for all that the first policies need.
    pub(super) fn start(
        &self,
        sets: Sets,
        webhook: &Arc<Webhook>,
        replica: Option<&Replica>,
    ) -> Result<Milestone> {
        let registered = Milestone::default();
        let Some(name) = &self.webhook_rules else {
            let _ = registered.set(());
            return Ok(registered);
        };
        let replica = replica.with_context(|| needs_cluster("--webhook-rules"))?.clone();
        let keeper = Keeper {
            configurations: Configurations::watch(&replica.client, name),
            replica,
            webhook: Arc::clone(webhook),
            never: self.never_call_for.clone(),
            next_removal: Instant::now(),
        };
        tokio::spawn(keeper.run(sets, registered.clone()));
        Ok(registered)
    }
}

impl Keeper {
    async fn run(mut self, mut sets: Sets, registered: Milestone) {
        loop {
            let set = sets.borrow_and_update().clone();
            if let (Some(set), Some(configurations)) = (set, self.configurations.current()) {
                match self.tend(&set, configurations).await {
                    Ok(true) => _ = registered.set(()),
                    Ok(false) => {}
                    Err(error) => {
                        tracing::warn!(%error, "cannot discover the resources that policies match")
                    }
                }
                sleep(PAUSE).await;
            }
            tokio::select! {
                Ok(()) = sets.changed() => {}
                () = self.configurations.changed() => {}
                () = sleep(INTERVAL) => {}
            }
        }
    }

    /// Returns whether nothing was missing.
    async fn tend(
        &mut self,
        set: &PolicySet,
        configurations: [Option<Configuration>; 2],
    ) -> Result<bool> {
        for (kind, configuration) in KINDS.into_iter().zip(&configurations) {
            let present = &self.webhook.observer.metrics.configurations_present;
            present.get_or_create(&[("kind", kind)]).set(configuration.is_some().into());
        }
        let served = if wants_more_than_pods(set) {
            discover(&self.replica.client).await?
        } else {
            Vec::new()
        };
        let removes = self.replica.is_leader() && self.next_removal <= Instant::now();
        let mut is_complete = true;
        for (phase, configuration) in PHASES.into_iter().zip(configurations) {
            let Some(configuration) = configuration else { continue };
            let mut changes = Vec::new();
            for (name, needed) in self.needed(set, &served, phase, configuration.webhooks()) {
                let Some(webhook) = configuration.webhooks().iter().find(|own| own["name"] == name)
                else {
                    continue;
                };
                let held = calls_of(webhook);
                is_complete &= needed.is_subset(&held);
                let wanted = if removes { needed } else { &needed | &held };
                if !held.is_subset(&wanted) {
                    self.next_removal = Instant::now() + REMOVAL_INTERVAL;
                }
                if wanted != held {
                    tracing::info!(
                        webhook = name,
                        calls = wanted.len(),
                        "changing a webhook's rules"
                    );
                    changes.push(json!({"name": name, "rules": rules_for(&wanted)}));
                }
            }
            if !changes.is_empty() {
                configuration.patch("write a webhook's rules", changes).await;
            }
        }
        Ok(is_complete)
    }

    /// For each derived webhook of a phase, the calls that no stated rule covers.
    fn needed(
        &self,
        set: &PolicySet,
        served: &[Served],
        (phase, word): (Phase, &str),
        webhooks: &[Value],
    ) -> [(String, Calls); 2] {
        let stated =
            webhooks.iter().filter(|webhook| STATED.iter().any(|name| webhook["name"] == *name));
        let stated: Vec<_> = stated.flat_map(calls_of).collect();
        let mut needed =
            ["policies", "system"].map(|name| (format!("{name}.{word}.podgate.dev"), Calls::new()));
        for want in wanted(set, served).filter(|want| !self.never.contains(&want.path)) {
            let has_object = matches!(want.operation, Operation::Create | Operation::Update);
            if ![phase, Phase::Both].contains(&want.phase)
                || (phase == Phase::Mutate && !has_object)
            {
                continue;
            }
            let call = Call {
                group: want.served.resource.group.clone(),
                resource: want.path,
                version: want.served.resource.version.clone(),
                operation: want.operation.as_str().into(),
            };
            if !is_covered_at_home(&call, want.namespaces, webhooks) {
                needed[usize::from(want.is_system)].1.insert(call);
            }
        }
        needed.iter_mut().for_each(|(_, calls)| {
            calls.retain(|call| !stated.iter().any(|rule| rule.covers(call)))
        });
        needed
    }
}

impl Call {
    /// In any version, since the API server converts a request for a webhook.
    fn covers(&self, other: &Self) -> bool {
        self.resource == other.resource
            && glob::matches(&self.group, &other.group)
            && glob::matches(&self.operation, &other.operation)
    }
}

/// Whether a rule for one namespace is served by a webhook for that namespace, as YuniKorn's is.
fn is_covered_at_home(call: &Call, namespaces: &[String], webhooks: &[Value]) -> bool {
    let [namespace] = namespaces else { return false };
    webhooks.iter().any(|webhook| {
        webhook["namespaceSelector"]["matchLabels"][NAME_LABEL] == *namespace
            && calls_of(webhook).iter().any(|stated| stated.covers(call))
    })
}

fn calls_of(webhook: &Value) -> Calls {
    fn texts(list: &Value) -> impl Iterator<Item = String> + Clone {
        list.as_array().into_iter().flatten().filter_map(|item| Some(item.as_str()?.to_owned()))
    }
    let mut calls = Calls::new();
    for rule in webhook["rules"].as_array().into_iter().flatten() {
        for group in texts(&rule["apiGroups"]) {
            for resource in texts(&rule["resources"]) {
                for version in texts(&rule["apiVersions"]) {
                    calls.extend(texts(&rule["operations"]).map(|operation| Call {
                        group: group.clone(),
                        resource: resource.clone(),
                        version: version.clone(),
                        operation,
                    }));
                }
            }
        }
    }
    calls
}

/// One rule for all the resources that share a group, a version and their operations.
fn rules_for(calls: &Calls) -> Vec<Value> {
    let mut operations = BTreeMap::<_, Vec<_>>::new();
    for Call { group, resource, version, operation } in calls {
        operations.entry((group, version, resource)).or_default().push(operation);
    }
    let mut resources = BTreeMap::<_, Vec<_>>::new();
    for ((group, version, resource), operations) in operations {
        resources.entry((group, version, operations)).or_default().push(resource);
    }
    let rules = resources.into_iter().map(|((group, version, operations), resources)| {
        json!({"apiGroups": [group], "apiVersions": [version], "operations": operations, "resources": resources})
    });
    rules.collect()
}
