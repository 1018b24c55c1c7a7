//! Which resources a cluster serves.

use anyhow::Result;
use kube::Client;
use kube::api::{ApiResource, GroupVersionKind};
use kube::core::discovery::v2::{APIGroupDiscovery, APIResourceDiscovery, APISubresourceDiscovery};

use crate::{in_time, plainly};

/// One resource in one version.
#[derive(Clone, Debug, PartialEq)]
pub struct Served {
    /// Its group, version, kind and plural.
    pub resource: ApiResource,
    /// Whether its objects live in namespaces.
    pub is_namespaced: bool,
    /// Whether no better version of it is served.
    pub is_preferred: bool,
    /// Such as `list` and `create`.
    pub verbs: Vec<String>,
    /// Such as `status` and `exec`.
    pub subresources: Vec<APISubresourceDiscovery>,
    /// Such as `deploy`, which kubectl accepts for its name.
    pub short_names: Vec<String>,
}

impl Served {
    /// Whether it has this verb.
    pub fn allows(&self, verb: &str) -> bool {
        self.verbs.iter().any(|own| own == verb)
    }

    fn new(group: &str, version: &str, found: APIResourceDiscovery) -> Option<Self> {
        let kind = GroupVersionKind::gvk(group, version, &found.response_kind?.kind?);
        Some(Self {
            resource: ApiResource::from_gvk_with_plural(&kind, &found.resource?),
            is_namespaced: found.scope.as_deref() == Some("Namespaced"),
            is_preferred: false,
            verbs: found.verbs,
            subresources: found.subresources,
            short_names: found.short_names,
        })
    }
}

/// Every resource, in two calls that any user may make. An extension server that is down hides
/// only its own.
pub async fn discover(client: &Client) -> Result<Vec<Served>> {
    let core = client.list_core_api_versions_aggregated();
    let both = async { tokio::try_join!(core, client.list_api_groups_aggregated()) };
    let (core, others) = in_time(both).await?.map_err(plainly)?;
    Ok(core.items.into_iter().chain(others.items).flat_map(resources_of).collect())
}

/// The API server lists a group's versions from the best down.
fn resources_of(group: APIGroupDiscovery) -> Vec<Served> {
    let name = group.metadata.and_then(|metadata| metadata.name).unwrap_or_default();
    let mut all = Vec::<Served>::new();
    for listed in group.versions {
        let version = listed.version.unwrap_or_default();
        for served in listed.resources.into_iter().filter_map(|r| Served::new(&name, &version, r)) {
            let is_preferred =
                all.iter().all(|other| other.resource.plural != served.resource.plural);
            all.push(Served { is_preferred, ..served });
        }
    }
    all
}
