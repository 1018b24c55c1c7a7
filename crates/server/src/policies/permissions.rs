//! Finding the permissions that the loaded policies need and podgate lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SelfSubjectAccessReview};
use kube::api::PostParams;
use kube::{Api, Client};
use podgate_cluster::discovery::{Served, discover};
use podgate_cluster::{in_time, plainly};
use podgate_engine::{LookUp, PolicySet, Target};
use prometheus_client::metrics::gauge::Gauge;
use serde_json::json;
use tokio::sync::watch::Sender;
use tokio::time::sleep;

use super::Sets;

const RECHECK_IF_MISSING: Duration = Duration::from_secs(5);
const RECHECK: Duration = Duration::from_secs(60);

/// A policy's name, and a sentence that gives a rule to grant.
pub type Missing = BTreeSet<(String, String)>;

/// An RBAC rule.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Grant<'a> {
    group: &'a str,
    resource: &'a str,
    namespace: Option<&'a str>,
    names: &'a [String],
    verbs: &'a [&'a str],
}

pub async fn keep_checked(client: Client, mut sets: Sets, missing: Sender<Missing>, gauge: Gauge) {
    loop {
        let set = sets.borrow_and_update().clone();
        if let Some(set) = set {
            match find_missing(&client, &set).await {
                Ok(found) if found == *missing.borrow() => {}
                Ok(found) => {
                    for (policy, error) in found.difference(&missing.borrow()) {
                        tracing::error!(policy, error, "a permission is missing");
                    }
                    gauge.set(found.len() as i64);
                    missing.send_replace(found);
                }
                Err(error) => tracing::warn!(%error, "cannot check podgate's permissions"),
            }
        }
        let wait = if missing.borrow().is_empty() { RECHECK } else { RECHECK_IF_MISSING };
        tokio::select! {
            Ok(()) = sets.changed() => {}
            () = sleep(wait) => {}
        }
    }
}

async fn find_missing(client: &Client, set: &PolicySet) -> Result<Missing> {
    let rules = || set.compiled().iter().filter(|rule| !rule.needs.predicts_api_server);
    let looks_up = rules().any(|rule| !rule.needs.look_ups.is_empty());
    let served = if looks_up { discover(client).await? } else { Vec::new() };
    let mut needed = BTreeMap::<Grant, BTreeSet<&str>>::new();
    for rule in rules() {
        let reads =
            rule.needs.look_ups.iter().filter_map(|look_up| Grant::to_read(look_up, &served, set));
        for grant in reads.chain(rule.needs.asks_authorizer.then_some(Grant::ACCESS_REVIEWS)) {
            needed.entry(grant).or_default().insert(&rule.policy.name);
        }
    }
    let mut missing = Missing::new();
    for (grant, policies) in needed {
        if !grant.is_held(client).await? {
            missing.extend(policies.into_iter().map(|policy| (policy.into(), grant.advice())));
        }
    }
    Ok(missing)
}

impl<'a> Grant<'a> {
    const ACCESS_REVIEWS: Self = Self {
        group: "authorization.k8s.io",
        resource: "subjectaccessreviews",
        namespace: None,
        names: &[],
        verbs: &["create"],
    };

    /// None if the cluster has no such kind, or the policies' files hold objects of it.
    fn to_read(look_up: &'a LookUp, served: &'a [Served], set: &PolicySet) -> Option<Self> {
        let mut resources = served.iter().map(|served| &served.resource);
        let found = resources.find(|own| match &look_up.target {
            Target::Kind { group, kind } => own.group == *group && own.kind == *kind,
            Target::Resource { group, resource } => own.group == *group && own.plural == *resource,
            Target::Pods => false,
        })?;
        let is_given = set.loaded().has_kind(&found.group, &found.kind);
        (!is_given).then_some(Self {
            group: &found.group,
            resource: &found.plural,
            namespace: look_up.namespace.as_deref(),
            names: &look_up.names,
            verbs: if look_up.watches { &["get", "list", "watch"] } else { &["get"] },
        })
    }

    async fn is_held(&self, client: &Client) -> Result<bool> {
        let api = Api::all(client.clone());
        for &verb in self.verbs {
            let mut review = SelfSubjectAccessReview::default();
            review.spec.resource_attributes = Some(ResourceAttributes {
                verb: Some(verb.into()),
                group: Some(self.group.into()),
                resource: Some(self.resource.into()),
                namespace: self.namespace.map(Into::into),
                name: self.names.first().cloned(),
                ..Default::default()
            });
            let answer =
                in_time(api.create(&PostParams::default(), &review)).await?.map_err(plainly)?;
            if !answer.status.is_some_and(|status| status.allowed) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn advice(&self) -> String {
        let mut rule =
            json!({"apiGroups": [self.group], "resources": [self.resource], "verbs": self.verbs});
        if !self.names.is_empty() {
            rule["resourceNames"] = json!(self.names);
        }
        let place = self.namespace.map(|name| format!(" in namespace {name}")).unwrap_or_default();
        format!("grant podgate this rule{place}, such as in the chart's rbac.extraRules: {rule}")
    }
}
