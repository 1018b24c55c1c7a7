//! Limits the topology keys of required pod anti-affinity.

use podgate_document::Node;
use podgate_kubernetes::Pod;
use podgate_kubernetes::words::listed;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Entry, Rule, Stage};
use crate::Finding;
use crate::context::{Context, Event};
use crate::facts::Answer;
use crate::policy::Input;

/// Keeps one pod from claiming a whole zone or region for itself.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Settings {
    /// The keys that required pod anti-affinity may use. By default, only the host name.
    #[serde(default = "host_name")]
    topology_keys: Vec<String>,
}

fn host_name() -> Vec<String> {
    vec!["kubernetes.io/hostname".into()]
}

pub(super) fn load(input: &mut Input<'_>) -> Vec<Entry> {
    input.entries(Stage::Scheduling, |spec| spec.anti_affinity.clone())
}

impl Rule for Settings {
    fn validate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        let Some((pod, Event::Create | Event::Update)) = cx.pod() else { return Ok(()) };
        if !cx.changes(|pod| required_terms(pod).value()) {
            return Ok(());
        }
        // A response names only the first offender, as the API server's plugin does.
        let mut first = None;
        for key in required_terms(&pod).items().map(|term| term.get("topologyKey")) {
            if self.topology_keys.iter().all(|allowed| allowed != key.text()) {
                let finding =
                    cx.finding("anti-affinity/topology-key", key.path(), self.refusal(key.text()));
                let summary = Some(*first.get_or_insert(finding.message));
                let help = Some("use an allowed key, or make the term a preferred one");
                cx.report(Finding { summary, help, ..finding });
            }
        }
        Ok(())
    }
}

impl Settings {
    fn refusal(&self, key: &str) -> String {
        let allowed = match self.topology_keys.as_slice() {
            [] => "no key is".into(),
            [only] => format!("only key {only} is"),
            several => format!("only keys {} are", listed(several)),
        };
        format!(
            "affinity.PodAntiAffinity.RequiredDuringScheduling has TopologyKey {key} but {allowed} allowed"
        )
    }
}

fn required_terms<'a>(pod: &Pod<'a>) -> Node<'a> {
    pod.spec
        .get("affinity")
        .get("podAntiAffinity")
        .get("requiredDuringSchedulingIgnoredDuringExecution")
}
