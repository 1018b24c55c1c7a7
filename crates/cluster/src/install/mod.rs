//! Finding the podgate that is installed in a cluster, and the policies that it enforces.

mod load;
mod state;

use anyhow::{Context, Result, bail};
use k8s_openapi::api::admissionregistration::v1::{
    ValidatingWebhook, ValidatingWebhookConfiguration,
};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::ListParams;
use kube::{Api, Client, ResourceExt};
use podgate_kubernetes::NAME_LABEL;

pub use self::load::{InForce, LoadArgs};
pub use self::state::{PolicyLine, SavedFile, State};
use crate::{in_time, plainly};

/// The name of the pod with which `podgate status` tries the webhook, in a dry run.
pub const PROBE_POD: &str = "podgate-status-probe";
/// How the webhook's refusal of that pod starts.
pub const PROBE_ANSWER: &str = "the call reached podgate";
const LABEL: &str = "app.kubernetes.io/name=podgate";
const WEBHOOK: &str = "validate.podgate.dev";

/// One release of the chart.
pub struct Install {
    /// The name of its Deployment and of its webhook configurations.
    pub name: String,
    /// Where its replicas run.
    pub namespace: String,
    /// Its validating webhooks, the one for pods first.
    pub webhooks: Vec<ValidatingWebhook>,
}

/// What a search for the install came to.
pub enum Found {
    /// The cluster calls this one.
    Installed(Install),
    /// The cluster calls no podgate.
    Absent,
    /// This user may not look. Holds the API server's words.
    Forbidden(String),
}

impl Install {
    /// Looks for podgate's ValidatingWebhookConfiguration. `name` chooses among several.
    pub async fn find(client: &Client, name: Option<&str>) -> Result<Found> {
        let api = Api::<ValidatingWebhookConfiguration>::all(client.clone());
        let listed = match in_time(api.list(&ListParams::default().labels(LABEL))).await? {
            Err(kube::Error::Api(status)) if status.code == 403 => {
                return Ok(Found::Forbidden(status.message));
            }
            listed => listed.map_err(plainly).context("cannot reach the cluster")?,
        };
        let mut all: Vec<_> = listed.into_iter().filter_map(Self::of).collect();
        all.retain(|install| name.is_none_or(|name| install.name == name));
        match (all.len(), name) {
            (0, Some(name)) => bail!("the cluster calls no podgate named {name}"),
            (0 | 1, _) => Ok(all.pop().map_or(Found::Absent, Found::Installed)),
            _ => {
                let names: Vec<_> = all.iter().map(|install| &*install.name).collect();
                bail!(
                    "podgate is installed as {}: choose one with --install",
                    names.join(" and as ")
                )
            }
        }
    }

    fn of(configuration: ValidatingWebhookConfiguration) -> Option<Self> {
        let (name, mut webhooks) = (configuration.name_any(), configuration.webhooks?);
        webhooks.sort_by_key(|webhook| webhook.name != WEBHOOK);
        let namespace = webhooks.first()?.client_config.service.as_ref()?.namespace.clone();
        Some(Self { name, namespace, webhooks })
    }

    /// The namespaces that the webhooks are never called for.
    pub fn excluded_namespaces(&self) -> Vec<String> {
        let selector = self.webhooks.first().and_then(|webhook| webhook.namespace_selector.clone());
        let terms = selector.and_then(|selector| selector.match_expressions).into_iter().flatten();
        let by_name = terms.filter(|term| term.key == NAME_LABEL && term.operator == "NotIn");
        by_name.flat_map(|term| term.values.unwrap_or_default()).collect()
    }

    /// What its leader last recorded. None if no replica has loaded its policies yet.
    pub async fn state(&self, client: &Client) -> Result<Option<State>> {
        let (api, name) = (
            Api::<ConfigMap>::namespaced(client.clone(), &self.namespace),
            format!("{}-state", self.name),
        );
        let map = in_time(api.get_opt(&name)).await?.map_err(plainly);
        State::of(
            &map.context("cannot read the policies that the webhook enforces")?.unwrap_or_default(),
        )
    }
}
