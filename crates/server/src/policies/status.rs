//! Telling each resource what came of it.

use std::time::Duration;

use jiff::Timestamp;
use kube::Client;
use kube::api::{DynamicObject, ObjectMeta};
use kube::core::TypeMeta;
use podgate_engine::policy::API_VERSION;
use serde_json::json;
use tokio::sync::watch::Receiver;
use tokio::time::sleep;

use super::resolve::Standing;
use crate::Replica;
use podgate_cluster::policies::{Condition, PolicyResource, Status, Version};
use podgate_cluster::{attempt, post_params};

/// Bounds the rate of writes, should replicas without a Lease disagree.
const PAUSE: Duration = Duration::from_millis(500);
const RETRY: Duration = Duration::from_secs(5);

/// A resource with the status that it should have.
#[derive(Clone)]
pub struct Report(PolicyResource);

impl Report {
    /// None if the status already says so.
    pub fn if_news(
        resource: &PolicyResource,
        standing: &Standing,
        last_good: Option<&Version>,
    ) -> Option<Self> {
        let status = if *standing == Standing::Loaded { "True" } else { "False" };
        let unchanged = resource.status.conditions.iter().find(|old| old.status == status);
        let condition = Condition {
            r#type: "Loaded".into(),
            status: status.into(),
            observed_generation: resource.version.generation,
            last_transition_time: match unchanged {
                Some(old) => old.last_transition_time.clone(),
                None => format!("{:.0}", Timestamp::now()),
            },
            reason: standing.reason().into(),
            message: standing.fault().unwrap_or_default(),
        };
        let status = Status { conditions: vec![condition], last_good: last_good.cloned() };
        (status != resource.status).then(|| Self(PolicyResource { status, ..resource.clone() }))
    }

    async fn write(self, client: Client) -> kube::Result<DynamicObject> {
        let PolicyResource { kind, name, resource_version, status, .. } = self.0;
        let object = DynamicObject {
            types: Some(TypeMeta {
                api_version: API_VERSION.into(),
                kind: kind.kind().name.into(),
            }),
            metadata: ObjectMeta {
                name: Some(name.clone()),
                resource_version: Some(resource_version),
                ..Default::default()
            },
            data: json!({"status": status}),
        };
        kind.api(client).replace_status(&name, &post_params(), &object).await
    }
}

/// Writes the reports that are due, whenever this replica leads.
pub async fn keep_written(mut replica: Replica, mut reports: Receiver<Vec<Report>>) {
    loop {
        let due = reports.borrow_and_update().clone();
        for report in due.into_iter().filter(|_| replica.is_leader()) {
            attempt("write a policy's status", report.write(replica.client.clone())).await;
        }
        sleep(PAUSE).await;
        tokio::select! {
            Ok(()) = reports.changed() => {}
            () = replica.leadership_changed() => {}
            () = sleep(RETRY) => {}
        }
    }
}
