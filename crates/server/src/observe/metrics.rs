//! Prometheus metrics. Labels come from podgate and its policies, never from a request.

use std::hash::BuildHasher;
use std::sync::atomic::Ordering;
use std::sync::{PoisonError, RwLock};
use std::time::Duration;

use foldhash::HashMap;
use podgate_engine::Phase;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::{Metric, Registry};

use super::{Outcome, Verdict, phase_name};
use podgate_cluster::world::{failed_look_ups, watch};

/// Policies come and go, so past this many series of a metric the rest count as `other`.
const MAX_SERIES: usize = 2000;
const PHASES: [Phase; 2] = [Phase::Mutate, Phase::Validate];
const BUCKET_SECONDS: [f64; 14] =
    [25e-6, 50e-6, 1e-4, 25e-5, 5e-4, 1e-3, 25e-4, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0];

type Labels<V, const N: usize> = [(&'static str, V); N];

pub struct Metrics {
    registry: Registry,
    /// By phase, then verdict. Their series are made once, to spare each request the look-up.
    decisions: [[Counter; 4]; 2],
    durations: [Histogram; 2],
    findings: Tally<3>,
    exception_uses: Tally<1>,
    would_deny: Tally<2>,
    failing_watches: Gauge,
    failed_look_ups: Family<Labels<&'static str, 1>, Counter>,
    pub(super) refusals: Family<Labels<u16, 1>, Counter>,
    pub(super) dropped_log_lines: Counter,
    pub reloads: Family<Labels<&'static str, 1>, Counter>,
    pub broken_policies: Family<Labels<String, 1>, Gauge>,
    pub exception_expiry: Family<Labels<String, 1>, Gauge>,
    pub certificate_expiry: Family<Labels<&'static str, 1>, Gauge>,
    pub is_leader: Gauge,
    pub missing_permissions: Gauge,
    pub configurations_present: Family<Labels<&'static str, 1>, Gauge>,
}

impl Metrics {
    pub(super) fn new() -> Self {
        let mut registry = Registry::with_prefix("podgate");
        let version = Info::new([("version", env!("CARGO_PKG_VERSION"))]);
        registry.register("build", "The running version", version);
        let all = &mut registry;
        let decisions: Family<Labels<&str, 2>, Counter> =
            add(all, "decisions", "Admission requests decided");
        let durations = Family::<Labels<&str, 1>, Histogram>::new_with_constructor(|| {
            Histogram::new(BUCKET_SECONDS)
        });
        let help = "From a request's last byte to its decision";
        all.register("decision_duration_seconds", help, durations.clone());
        let decided = |phase, verdict: Verdict| {
            let labels = [("phase", phase_name(phase)), ("verdict", verdict.as_str())];
            decisions.get_or_create_owned(&labels)
        };
        let reloads: Family<_, _> = add(all, "policy_reloads", "Changes of policies");
        for result in ["success", "failure"] {
            reloads.get_or_create_owned(&[("result", result)]);
        }
        Self {
            decisions: PHASES.map(|phase| Verdict::ALL.map(|verdict| decided(phase, verdict))),
            durations: PHASES
                .map(|phase| durations.get_or_create_owned(&[("phase", phase_name(phase))])),
            findings: Tally::new(add(all, "findings", "Decisions in which a rule objected")),
            exception_uses: Tally::new(add(
                all,
                "exception_uses",
                "Decisions in which an exception waived a rule",
            )),
            failing_watches: add(all, "failing_watches", "Watches that have lost the API server"),
            refusals: add(all, "refused_requests", "Requests answered with an HTTP error"),
            dropped_log_lines: add(
                all,
                "dropped_log_lines",
                "Decisions that the log had no room for",
            ),
            reloads,
            broken_policies: add(all, "policy_broken", "1 for each source that does not load"),
            exception_expiry: add(
                all,
                "exception_expiry_timestamp_seconds",
                "When an exception stops applying",
            ),
            certificate_expiry: add(
                all,
                "certificate_expiry_timestamp_seconds",
                "When the serving certificate and its CA expire",
            ),
            is_leader: add(all, "leader", "1 on the replica that writes certificates and statuses"),
            missing_permissions: add(
                all,
                "missing_permissions",
                "Rules that policies need granted",
            ),
            configurations_present: add(
                all,
                "webhook_configuration_present",
                "0 once it has been deleted",
            ),
            failed_look_ups: add(
                all,
                "failed_look_ups",
                "Questions to other servers that got no answer",
            ),
            would_deny: Tally::new(add(
                all,
                "would_deny",
                "Decisions that a rule would deny, were it enforced",
            )),
            registry,
        }
    }

    pub(super) fn decided(
        &self,
        phase: Phase,
        verdict: Verdict,
        outcomes: &[Outcome<'_>],
        elapsed: Duration,
    ) {
        let phase = usize::from(phase != Phase::Mutate);
        self.decisions[phase][verdict as usize].inc();
        self.durations[phase].observe(elapsed.as_secs_f64());
        for (index, outcome) in outcomes.iter().enumerate() {
            let Outcome { rule, policy, action, exception, would_deny } = *outcome;
            if would_deny {
                self.would_deny.count([("rule", rule), ("policy", policy)]);
            }
            let action = if exception.is_some() { "excepted" } else { action.as_str() };
            self.findings.count([("rule", rule), ("policy", policy), ("action", action)]);
            if let Some(name) = exception
                && outcomes[..index].iter().all(|earlier| earlier.exception != exception)
            {
                self.exception_uses.count([("exception", name)]);
            }
        }
    }

    /// Every metric, in the OpenMetrics text format.
    pub(super) fn text(&self) -> String {
        self.failing_watches.set(watch::failing());
        for (source, count) in failed_look_ups() {
            let counter = self.failed_look_ups.get_or_create_owned(&[("source", source)]);
            counter.inner().fetch_max(count, Ordering::Relaxed);
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("writing to memory cannot fail");
        text
    }
}

fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

/// A bounded family of counters, which finds a known series without copying its labels.
struct Tally<const N: usize> {
    family: Family<Labels<String, N>, Counter>,
    by_hash: RwLock<HashMap<u64, Counter>>,
}

impl<const N: usize> Tally<N> {
    fn new(family: Family<Labels<String, N>, Counter>) -> Self {
        Self { family, by_hash: RwLock::default() }
    }

    fn count(&self, labels: Labels<&str, N>) {
        let known = self.by_hash.read().unwrap_or_else(PoisonError::into_inner);
        let hash = known.hasher().hash_one(labels.map(|(_, value)| value));
        if let Some(counter) = known.get(&hash) {
            counter.inc();
            return;
        }
        let has_room = known.len() < MAX_SERIES;
        drop(known);
        let labels =
            labels.map(|(key, value)| (key, if has_room { value } else { "other" }.into()));
        let counter = self.family.get_or_create_owned(&labels);
        counter.inc();
        if has_room {
            self.by_hash.write().unwrap_or_else(PoisonError::into_inner).insert(hash, counter);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn series_past_the_limit_count_as_other() {
        let metrics = Metrics::new();
        for index in (0..MAX_SERIES + 5).chain([0]) {
            metrics.exception_uses.count([("exception", &format!("e{index}"))]);
        }
        let text = metrics.text();
        assert_eq!(text.matches("exception_uses_total{").count(), MAX_SERIES + 1);
        assert!(text.contains("{exception=\"other\"} 5\n") && text.contains("\"e0\"} 2\n"));
    }
}
