//! Limits the topology keys of required pod anti-affinity.

use podgate_document::Node;
use podgate_engine::{Answer, Event, Finding, Findings, Rule, View};
use podgate_kubernetes::Pod;
use podgate_kubernetes::words::listed;
use schemars::JsonSchema;
use serde::Deserialize;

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

impl Rule for Settings {
    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        let Some((pod, Event::Create | Event::Update)) = view.pod() else { return Ok(()) };
        if !view.changes(|pod| required_terms(pod).value()) {
            return Ok(());
        }
        // A response names only the first offender, as the API server's plugin does.
        let mut first = None;
        for key in required_terms(&pod).items().map(|term| term.get("topologyKey")) {
            if self.topology_keys.iter().all(|allowed| allowed != key.text()) {
                let finding = view.finding(
                    "anti-affinity/topology-key",
                    key.path(),
                    self.refusal(key.text()),
                );
                let summary = Some(*first.get_or_insert(finding.message));
                let help = Some("use an allowed key, or make the term a preferred one");
                findings.report(Finding { summary, help, ..finding });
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
