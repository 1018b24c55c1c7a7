//! podgate's own kinds as custom resources.

use std::sync::Arc;

use anyhow::{Context, Result};
use kube::api::{ApiResource, DynamicObject, ListParams};
use kube::{Api, Client};
use podgate_engine::policy::API_VERSION;
use podgate_input::{File, printable};
use podgate_kubernetes::Kind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{in_time, plainly};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OwnKind {
    PodPolicy,
    PolicyException,
}

/// What matters of one PodPolicy or PolicyException in a cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct PolicyResource {
    pub kind: OwnKind,
    pub name: String,
    pub uid: String,
    pub resource_version: String,
    pub version: Version,
    pub status: Status,
}

/// A spec as it was at one generation.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Version {
    pub generation: i64,
    #[schemars(with = "serde_json::Map<String, Value>")]
    pub spec: Value,
}

/// Whether podgate has loaded this object.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    /// One condition, `Loaded`.
    pub conditions: Vec<Condition>,
    /// The newest version that loaded. It stays in force while the spec is broken.
    pub last_good: Option<Version>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    pub r#type: String,
    pub status: String,
    pub observed_generation: i64,
    pub last_transition_time: String,
    pub reason: String,
    pub message: String,
}

impl OwnKind {
    pub const ALL: [Self; 2] = [Self::PodPolicy, Self::PolicyException];

    pub fn kind(self) -> Kind<'static> {
        let name = match self {
            Self::PodPolicy => "PodPolicy",
            Self::PolicyException => "PolicyException",
        };
        Kind::new(API_VERSION, name)
    }

    pub fn api(self, client: Client) -> Api<DynamicObject> {
        let kind = self.kind();
        let resource = ApiResource {
            group: kind.group.into(),
            version: kind.version.into(),
            api_version: API_VERSION.into(),
            kind: kind.name.into(),
            plural: kind.conventional_resource(),
        };
        Api::all_with(client, &resource)
    }
}

impl PolicyResource {
    pub fn new(kind: OwnKind, mut object: DynamicObject) -> Self {
        let metadata = object.metadata;
        let generation = metadata.generation.unwrap_or_default();
        let spec = object.data.get_mut("spec").map_or(json!({}), Value::take);
        Self {
            kind,
            name: metadata.name.unwrap_or_default(),
            uid: metadata.uid.unwrap_or_default(),
            resource_version: metadata.resource_version.unwrap_or_default(),
            version: Version { generation, spec },
            status: Status::deserialize(&object.data["status"]).unwrap_or_default(),
        }
    }

    /// Such as `PodPolicy/tenants`.
    pub fn id(&self) -> String {
        format!("{}/{}", self.kind.kind().name, self.name)
    }

    /// One version of it as a policy file, named by its [`id`](Self::id).
    pub fn file(&self, version: &Version) -> Arc<File> {
        let object = json!({
            "apiVersion": API_VERSION,
            "kind": self.kind.kind().name,
            "metadata": {"name": self.name},
            "spec": version.spec,
        });
        File::embedded(&self.id(), format!("{object:#}"))
    }

    /// Why the webhook did not load the current spec, if its status says so.
    fn refusal(&self) -> Option<&str> {
        let refuses = |condition: &&Condition| {
            condition.status == "False" && condition.observed_generation == self.version.generation
        };
        self.status.conditions.iter().find(refuses).map(|condition| condition.message.as_str())
    }
}

/// The cluster's PodPolicies and PolicyExceptions as policy files. One that the webhook has found
/// broken counts as it does there: by its last good version, if it has one.
pub async fn in_force(client: &Client) -> Result<Vec<(OwnKind, Arc<File>)>> {
    let mut files = Vec::new();
    for kind in OwnKind::ALL {
        let listed = in_time(kind.api(client.clone()).list(&ListParams::default())).await?;
        let listed = listed.map_err(plainly).with_context(|| {
            format!("cannot list the cluster's {}", kind.kind().conventional_resource())
        })?;
        for resource in listed.into_iter().map(|object| PolicyResource::new(kind, object)) {
            let version = match resource.refusal() {
                None => Some(&resource.version),
                Some(cause) => {
                    anstream::eprintln!("note: {} is broken: {}", resource.id(), printable(cause));
                    resource.status.last_good.as_ref()
                }
            };
            files.extend(version.map(|version| (kind, resource.file(version))));
        }
    }
    Ok(files)
}
