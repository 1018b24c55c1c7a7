//! What an install's webhooks are called for.

use anyhow::Result;
use k8s_openapi::api::admissionregistration::v1::{
    MutatingWebhookConfiguration, RuleWithOperations, ValidatingWebhook,
};
use kube::{Api, Client};
use podgate_cluster::install::Install;
use podgate_cluster::{in_time, plainly};
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Webhook {
    name: String,
    failure_policy: Option<String>,
    rules: Vec<RuleWithOperations>,
}

pub async fn mutating(client: &Client, install: &Install) -> Result<Vec<Webhook>> {
    let api = Api::<MutatingWebhookConfiguration>::all(client.clone());
    let webhooks =
        in_time(api.get(&install.name)).await?.map_err(plainly)?.webhooks.into_iter().flatten();
    Ok(webhooks
        .map(|w| Webhook {
            name: w.name,
            failure_policy: w.failure_policy,
            rules: w.rules.unwrap_or_default(),
        })
        .collect())
}

impl Webhook {
    pub fn validating(webhook: &ValidatingWebhook) -> Self {
        let ValidatingWebhook { name, failure_policy, rules, .. } = webhook.clone();
        Self { name, failure_policy, rules: rules.unwrap_or_default() }
    }

    pub fn is_called(&self) -> bool {
        !self.rules.is_empty()
    }

    /// One for each rule, with the webhook named in the first.
    pub fn rows(&self) -> impl Iterator<Item = [String; 4]> {
        let if_down =
            if self.failure_policy.as_deref() == Some("Ignore") { "admit" } else { "refuse" };
        self.rules.iter().enumerate().map(move |(index, rule)| {
            let [operations, resources, groups] =
                [&rule.operations, &rule.resources, &rule.api_groups]
                    .map(|list| list.as_deref().unwrap_or_default().join(", "));
            let [name, if_down] = if index == 0 { [&self.name, if_down] } else { ["", ""] };
            let resources =
                if groups.is_empty() { resources } else { format!("{resources} ({groups})") };
            [name.into(), if_down.into(), operations, resources]
        })
    }
}
