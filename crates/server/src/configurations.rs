//! podgate's two webhook configurations. One that is gone is never made again: podgate is being
//! uninstalled, or has been switched off in an emergency.

use kube::api::{DynamicObject, Patch};
use kube::{Client, ResourceExt};
use podgate_cluster::world::Collection;
use podgate_cluster::world::watch::Watch;
use podgate_cluster::{attempt, patch_params};
use podgate_kubernetes::Kind;
use serde_json::{Value, json};

/// In the order of their phases.
pub const KINDS: [&str; 2] = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

pub struct Configurations {
    client: Client,
    watches: [Watch; 2],
}

pub struct Configuration {
    client: Client,
    collection: Collection,
    object: DynamicObject,
}

impl Configurations {
    pub fn watch(client: &Client, name: &str) -> Self {
        let watches = KINDS.map(|kind| {
            let kind = Kind::new("admissionregistration.k8s.io/v1", kind);
            Watch::of_one(client.clone(), Collection::new(kind, ""), name)
        });
        Self { client: client.clone(), watches }
    }

    /// Each one that exists, once both have been read.
    pub fn current(&self) -> Option<[Option<Configuration>; 2]> {
        let [mutating, validating] = self.watches.each_ref().map(|watch| {
            let (client, collection) = (self.client.clone(), watch.collection.clone());
            Some(watch.typed()?.pop().map(|object| Configuration { client, collection, object }))
        });
        Some([mutating?, validating?])
    }

    pub async fn changed(&mut self) {
        let [mutating, validating] = &mut self.watches;
        tokio::select! {
            () = mutating.changed() => {}
            () = validating.changed() => {}
        }
    }
}

impl Configuration {
    pub fn webhooks(&self) -> &[Value] {
        self.object.data["webhooks"].as_array().map_or(&[], Vec::as_slice)
    }

    /// Sets the given fields of the webhooks of these names, unless it has changed since it was read.
    pub async fn patch(&self, what: &str, webhooks: Vec<Value>) {
        let metadata = json!({"resourceVersion": self.object.resource_version()});
        let patch = Patch::Strategic(json!({"metadata": metadata, "webhooks": webhooks}));
        let write = async {
            let api = self.collection.api(self.client.clone()).await?;
            api.patch(&self.object.name_any(), &patch_params(), &patch).await
        };
        attempt(what, write).await;
    }
}
