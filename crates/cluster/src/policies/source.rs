//! Which of a cluster's resources are taken as policies.

use std::sync::Arc;

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use kube::api::{DynamicObject, ListParams};
use kube::{Api, Client};
use podgate_engine::policy::GROUP;
use podgate_engine::{Format, Role};
use podgate_kubernetes::Kind;
use serde::{Deserialize, Serialize};

use super::{PolicyResource, ResourceKind};
use crate::discovery::{Served, discover};
use crate::{in_time, names, plainly};

/// The flags that take other systems' policies from a cluster.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Deserialize, Serialize)]
#[command(next_help_heading = "Cluster")]
#[serde(default, rename_all = "camelCase")]
pub struct SourceArgs {
    /// Also load this format's policies from the cluster's own resources (repeatable)
    #[arg(long = "cluster-format", value_name = "FORMAT", value_parser = PossibleValuesParser::new(format_names()))]
    pub formats: Vec<String>,
    /// Count those formats' exceptions from this namespace (repeatable) [default: from none]
    #[arg(long = "exception-namespace", value_name = "NAME", requires = "formats", value_parser = names::namespace)]
    pub exception_namespaces: Vec<String>,
}

/// The formats that other systems' resources can hold.
pub fn format_names() -> impl Iterator<Item = &'static str> {
    let is_foreign = |format: &&&dyn Format| {
        !format.kinds().is_empty() && format.kinds().iter().all(|kind| kind.group != GROUP)
    };
    podgate_formats::ALL.iter().filter(is_foreign).map(|format| format.name())
}

/// The format of that name.
pub fn format_named(name: &str) -> Option<&'static dyn Format> {
    podgate_formats::ALL.iter().copied().find(|format| format.name() == name)
}

impl SourceArgs {
    /// The chosen formats' kinds among those that a cluster serves, each in its best version.
    pub fn kinds(&self, served: &[Served]) -> Vec<Arc<ResourceKind>> {
        let claimed = |served: &Served| {
            let kind = Kind::new(&served.resource.api_version, &served.resource.kind);
            self.formats.iter().filter_map(|name| format_named(name)).find_map(|format| {
                let own = format
                    .kinds()
                    .iter()
                    .find(|own| own.group == kind.group && own.claims(kind))?;
                let resource = served.resource.clone();
                Some(Arc::new(ResourceKind {
                    resource,
                    format: Some(format.name()),
                    role: own.role,
                }))
            })
        };
        served.iter().filter(|served| served.is_preferred).filter_map(claimed).collect()
    }

    /// Whoever may write in a namespace could otherwise waive any policy.
    pub(super) fn trusts(&self, resource: &PolicyResource) -> bool {
        resource.kind.role != Role::Exception
            || resource.namespace.is_empty()
            || self.exception_namespaces.contains(&resource.namespace)
    }

    /// Lists the resources of `own` kinds and of the chosen formats, once.
    pub async fn list(
        &self,
        client: &Client,
        own: Vec<Arc<ResourceKind>>,
    ) -> Result<Vec<PolicyResource>> {
        let served = if self.formats.is_empty() { Vec::new() } else { discover(client).await? };
        let mut resources = Vec::new();
        for kind in own.into_iter().chain(self.kinds(&served)) {
            let api = Api::<DynamicObject>::all_with(client.clone(), &kind.resource);
            let listed = in_time(api.list(&ListParams::default())).await?.map_err(plainly);
            let listed = listed
                .with_context(|| format!("cannot list the cluster's {}", kind.resource.plural))?;
            resources.extend(listed.into_iter().map(|object| PolicyResource::new(&kind, object)));
        }
        Ok(resources)
    }
}
