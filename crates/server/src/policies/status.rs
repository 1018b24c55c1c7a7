//! Telling each resource what came of it.

use std::time::{Duration, Instant};

use foldhash::HashSet;
use jiff::Timestamp;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams};
use kube::{Api, Client, ResourceExt};
use podgate_cluster::policies::{Condition, LastGood, Outcome, PolicyResource, Status, Version};
use podgate_cluster::{FIELD_MANAGER, attempt, post_params};
use podgate_document::{Arena, read_json};
use podgate_engine::Format;
use podgate_kubernetes::Kind;
use serde_json::{Value, json};
use tokio::sync::watch::Receiver;
use tokio::time::sleep;

use crate::Replica;

/// Bounds the rate of writes, should replicas without a Lease disagree.
const PAUSE: Duration = Duration::from_millis(500);
const RETRY: Duration = Duration::from_secs(5);
/// Companion objects are not watched, so they are applied again this often.
const REAPPLY: Duration = Duration::from_secs(300);

/// What should be written for one resource.
#[derive(Clone)]
pub struct Report {
    resource: PolicyResource,
    /// None if its status already says so.
    status: Option<Value>,
    companions: Vec<Value>,
}

impl Report {
    /// For one of podgate's own kinds. `missing` names the permissions that it lacks.
    pub fn own(
        resource: &PolicyResource,
        outcome: &Outcome,
        last_good: Option<Version>,
        missing: &[&str],
    ) -> Option<Self> {
        let old = resource.own_status();
        let condition = |kind: &str, holds: bool, reason: &str, message| {
            let status = if holds { "True" } else { "False" };
            let unchanged =
                old.conditions.iter().find(|old| old.r#type == kind && old.status == status);
            Condition {
                r#type: kind.into(),
                status: status.into(),
                observed_generation: resource.version.generation,
                last_transition_time: match unchanged {
                    Some(old) => old.last_transition_time.clone(),
                    None => format!("{:.0}", Timestamp::now()),
                },
                reason: reason.into(),
                message,
            }
        };
        let fault = outcome.fault();
        let mut conditions =
            vec![condition("Loaded", fault.is_none(), outcome.reason(), fault.unwrap_or_default())];
        if !missing.is_empty() {
            conditions.push(condition("Permitted", false, "MissingPermission", missing.join("; ")));
        }
        let last_good = last_good.map(|Version { generation, document }| LastGood {
            generation,
            spec: document.get("spec").cloned().unwrap_or(json!({})),
        });
        let status = Status { conditions, last_good };
        (status != old).then(|| Self {
            resource: resource.clone(),
            status: Some(json!(status)),
            companions: Vec::new(),
        })
    }

    /// For a format whose own controller podgate replaces.
    pub fn replacing(
        format: &dyn Format,
        resource: &PolicyResource,
        outcome: &Outcome,
    ) -> Option<Self> {
        let (arena, text) = (Arena::new(), resource.version.document.to_string());
        let written = format.companions(read_json(&arena, &text).ok()?, outcome.fault().as_deref());
        let status = written.status.filter(|status| *status != resource.status);
        Some(Self { resource: resource.clone(), status, companions: written.objects })
    }

    /// `applied` holds the companions that need no writing. A status waits for its companions.
    async fn write(self, client: &Client, applied: &mut HashSet<Value>) -> Option<()> {
        for object in self.companions {
            if !applied.contains(&object) {
                attempt("apply an object for a policy", apply(client, &object)).await?;
                applied.insert(object);
            }
        }
        let PolicyResource { kind, namespace, name, resource_version, .. } = self.resource;
        let mut object =
            DynamicObject::new(&name, &kind.resource).data(json!({"status": self.status?}));
        object.metadata.resource_version = Some(resource_version);
        let (api, params) = (api(client, &namespace, &kind.resource), post_params());
        attempt("write a policy's status", api.replace_status(&name, &params, &object))
            .await
            .map(drop)
    }
}

fn api(client: &Client, namespace: &str, resource: &ApiResource) -> Api<DynamicObject> {
    match namespace {
        "" => Api::all_with(client.clone(), resource),
        namespace => Api::namespaced_with(client.clone(), namespace, resource),
    }
}

async fn apply(client: &Client, object: &Value) -> kube::Result<DynamicObject> {
    let [api_version, kind] =
        ["apiVersion", "kind"].map(|key| object[key].as_str().unwrap_or_default());
    let kind = Kind::new(api_version, kind);
    let resource =
        ApiResource::from_gvk(&GroupVersionKind::gvk(kind.group, kind.version, kind.name));
    let object: DynamicObject =
        serde_json::from_value(object.clone()).map_err(kube::Error::SerdeError)?;
    let api = api(client, &object.namespace().unwrap_or_default(), &resource);
    api.patch(
        &object.name_any(),
        &PatchParams::apply(FIELD_MANAGER).force(),
        &Patch::Apply(&object),
    )
    .await
}

/// Writes the reports that are due, whenever this replica leads.
pub async fn keep_written(mut replica: Replica, mut reports: Receiver<Vec<Report>>) {
    let (mut applied, mut since) = (HashSet::default(), Instant::now());
    loop {
        let due = reports.borrow_and_update().clone();
        if since.elapsed() > REAPPLY {
            (applied, since) = (HashSet::default(), Instant::now());
        }
        applied.retain(|object| due.iter().any(|report| report.companions.contains(object)));
        for report in due.into_iter().filter(|_| replica.is_leader()) {
            report.write(&replica.client, &mut applied).await;
        }
        sleep(PAUSE).await;
        tokio::select! {
            Ok(()) = reports.changed() => {}
            () = replica.leadership_changed() => {}
            () = sleep(RETRY) => {}
        }
    }
}
