//! Reading and writing the ConfigMap that records the policies in force.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::Api;
use kube::api::Patch;
use podgate_cluster::install::{SavedFile, State};
use podgate_cluster::{attempt, cause, in_time, patch_params};
use podgate_document::{Arena, Value};
use podgate_input::File;
use tokio::sync::watch::Receiver;
use tokio::time::sleep;

use crate::Replica;
use crate::webhook::Webhook;

const PAUSE: Duration = Duration::from_millis(500);
/// The record is compared this often, in case it has been emptied or a write has failed.
const RECHECK: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Record {
    replica: Replica,
    api: Api<ConfigMap>,
    name: String,
}

impl Record {
    pub fn new(replica: &Replica, name: &str) -> Self {
        let api = Api::namespaced(replica.client.clone(), &replica.namespace);
        Self { replica: replica.clone(), api, name: name.into() }
    }

    /// Waits for the API server, since to start without the record could enforce less.
    pub async fn read(&self) -> Option<State> {
        loop {
            let error = match in_time(self.api.get_opt(&self.name)).await {
                Ok(Ok(map)) => {
                    let state = State::of(&map?);
                    return state.inspect_err(|error| tracing::error!(%error)).ok()?;
                }
                Ok(Err(error)) => cause(error),
                Err(late) => late.to_string(),
            };
            tracing::warn!(error, "cannot read the recorded policies; trying again");
            sleep(PAUSE * 4).await;
        }
    }

    /// Stores each state that comes, whenever this replica leads.
    pub async fn keep_written(
        mut self,
        mut states: Receiver<Option<State>>,
        webhook: Arc<Webhook>,
    ) {
        loop {
            let state = states.borrow_and_update().clone();
            if let Some(mut state) = state.filter(|_| self.replica.is_leader()) {
                let expiry = webhook
                    .observer
                    .metrics
                    .certificate_expiry
                    .get(&[("certificate", "serving")])
                    .map(|gauge| gauge.get());
                state.certificate_expires =
                    expiry.and_then(|second| Timestamp::from_second(second).ok());
                attempt("record the policies in force", self.write(&state)).await;
            }
            sleep(PAUSE).await;
            tokio::select! {
                Ok(()) = states.changed() => {}
                () = self.replica.leadership_changed() => {}
                () = sleep(RECHECK) => {}
            }
        }
    }

    async fn write(&self, state: &State) -> kube::Result<()> {
        let stored = State::of(&self.api.get(&self.name).await?).ok().flatten();
        if stored.as_ref() != Some(state) {
            let patch = state.patch().map_err(|error| kube::Error::Service(error.into()))?;
            self.api.patch(&self.name, &patch_params(), &Patch::Merge(patch)).await?;
        }
        Ok(())
    }
}

/// The files as they are recorded. A Secret among them is left out: others may read the record.
pub fn saved(files: &[Arc<File>]) -> Vec<SavedFile> {
    fn is_secret(object: Value<'_>) -> bool {
        object.get("kind").text() == "Secret"
            || object.get("items").items().iter().any(|&item| is_secret(item))
    }
    let without_secrets = |file: &Arc<File>| {
        let (arena, text) = (Arena::new(), file.source.text());
        let documents = file.source.parts().into_iter().filter(|_| text.contains("Secret"));
        let documents =
            documents.flat_map(|part| file.source.read(&arena, part).unwrap_or_default());
        let (secrets, rest): (Vec<_>, Vec<_>) =
            documents.map(|d| d.value).partition(|&d| is_secret(d));
        if secrets.is_empty() {
            return Some(SavedFile::new(file));
        }
        let items = secrets
            .iter()
            .flat_map(|list| list.get("items").items())
            .filter(|&&item| !is_secret(item));
        let kept: Vec<_> =
            rest.iter().chain(items).filter_map(|d| serde_json::to_string(d).ok()).collect();
        (!kept.is_empty()).then(|| SavedFile::new(&File::embedded(&file.name, kept.join("\n"))))
    };
    files.iter().filter_map(without_secrets).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_secret_is_recorded() {
        let text = "kind: Secret\ndata: {a: made-up}\n---\nkind: PodPolicy\n---
kind: List\nitems: [{kind: Secret, data: {b: made-up}}, {kind: Namespace}]";
        let recorded = format!("{:?}", saved(&[File::embedded("a", text)]));
        assert!(recorded.contains("PodPolicy") && recorded.contains("Namespace"), "{recorded}");
        assert!(!recorded.contains("made-up"), "{recorded}");
    }
}
