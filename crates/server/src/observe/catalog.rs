//! A registry that can list its metrics. Prometheus's text leaves out those with no series.

use prometheus_client::metrics::MetricType;
use prometheus_client::registry::{Metric, Registry};

const PREFIX: &str = "podgate";

/// A metric, as the manual's reference shows it.
#[derive(Debug)]
pub struct MetricInfo {
    /// As a query names it, such as `podgate_decisions_total`.
    pub name: String,
    /// Such as `counter`.
    pub kind: String,
    /// What it measures, with its labels, in Markdown.
    pub help: &'static str,
}

pub(super) struct Catalog {
    pub registry: Registry,
    pub described: Vec<MetricInfo>,
}

impl Default for Catalog {
    fn default() -> Self {
        Self { registry: Registry::with_prefix(PREFIX), described: Vec::new() }
    }
}

impl Catalog {
    pub fn register(&mut self, name: &str, help: &'static str, metric: impl Metric) {
        let kind = metric.metric_type();
        let suffix = match kind {
            MetricType::Counter => "_total",
            MetricType::Info => "_info",
            _ => "",
        };
        let (full_name, kind) = (format!("{PREFIX}_{name}{suffix}"), kind.as_str().into());
        self.described.push(MetricInfo { name: full_name, kind, help });
        self.registry.register(name, help, metric);
    }

    pub fn add<M: Metric + Clone + Default>(&mut self, name: &str, help: &'static str) -> M {
        let metric = M::default();
        self.register(name, help, metric.clone());
        metric
    }
}
