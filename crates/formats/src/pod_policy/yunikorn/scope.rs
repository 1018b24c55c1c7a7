//! What the configuration and a namespace's annotations ask for in that namespace.

use podgate_document::Value;
use podgate_engine::{Answer, View};
use podgate_kubernetes::Pod;

use super::config::Config;

/// The canonical key, as a label or an annotation, then the legacy label and Spark's.
pub(super) const APP_ID: &str = "yunikorn.apache.org/app-id";
pub(super) const LEGACY_APP_ID: &str = "applicationId";
const SPARK_APP_ID: &str = "spark-app-selector";

pub(super) struct Scope<'c> {
    pub config: &'c Config,
    pub namespace: &'c str,
    /// Whether pods go to YuniKorn.
    pub processes: bool,
    /// Whether they also get its labels.
    pub labels: bool,
}

impl<'c> Scope<'c> {
    pub fn of<'a: 'c>(view: &View<'a>, config: &'c Config) -> Answer<Self> {
        let namespace =
            if view.request.namespace.is_empty() { "default" } else { view.request.namespace };
        let annotations = view.namespace()?.get("metadata").get("annotations");
        let annotated = |key| annotations.find(key).map(|value| value == Value::Str("true"));
        let processes =
            annotated("yunikorn.apache.org/namespace.enableYuniKorn").unwrap_or_else(|| {
                config.process_namespaces.admits(namespace)
                    && !config.bypass_namespaces.matches(namespace)
            });
        let labels =
            annotated("yunikorn.apache.org/namespace.generateAppId").unwrap_or_else(|| {
                config.label_namespaces.admits(namespace)
                    && !config.no_label_namespaces.matches(namespace)
            });
        Ok(Self { config, namespace, processes, labels })
    }

    /// Whether a workload's template, or a running pod, is looked at.
    pub fn includes(&self, pod: &Pod<'_>) -> bool {
        self.processes && (self.labels || has_app_id_label(pod))
    }
}

pub(super) fn has_app_id_label(pod: &Pod<'_>) -> bool {
    let labels = pod.labels().value();
    [APP_ID, LEGACY_APP_ID, SPARK_APP_ID].iter().any(|key| !labels.get(key).text().is_empty())
}
