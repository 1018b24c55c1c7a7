//! Prometheus metrics. Labels come from podgate and its policies, never from a request.

use std::hash::BuildHasher;
use std::sync::atomic::Ordering;
use std::sync::{PoisonError, RwLock};
use std::time::Duration;

use foldhash::HashMap;
use podgate_engine::{LOOK_UP_FAILED, Phase};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::metrics::info::Info;

use super::catalog::{Catalog, MetricInfo};
use super::{Outcome, Verdict, phase_name};
use podgate_cluster::world::{failed_look_ups, watch};

/// Policies come and go, so past this many series of a metric the rest count as `other`.
const MAX_SERIES: usize = 2000;
const PHASES: [Phase; 2] = [Phase::Mutate, Phase::Validate];
const BUCKET_SECONDS: [f64; 14] =
    [25e-6, 50e-6, 1e-4, 25e-5, 5e-4, 1e-3, 25e-4, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0];

type Labels<V, const N: usize> = [(&'static str, V); N];

pub struct Metrics {
    catalog: Catalog,
    /// By phase, then verdict. Their series are made once, to spare each request the look-up.
    decisions: [[Counter; Verdict::ALL.len()]; 2],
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
        let mut all = Catalog::default();
        let version = Info::new([("version", env!("CARGO_PKG_VERSION"))]);
        all.register("build", "Always 1, with the running `version`", version);
        let decisions: Family<Labels<&str, 2>, Counter> = all.add(
            "decisions",
            "Requests decided, by `phase` and `verdict`: the gravest of admitted, patched, warned, \
             error (denied only because a look-up failed) and denied. A pod is one request in each phase",
        );
        let durations = Family::<Labels<&str, 1>, Histogram>::new_with_constructor(|| {
            Histogram::new(BUCKET_SECONDS)
        });
        let help = "Time from a request's last byte to its decision, with look-ups, by `phase`";
        all.register("decision_duration_seconds", help, durations.clone());
        let decided = |phase, verdict: Verdict| {
            let labels = [("phase", phase_name(phase)), ("verdict", verdict.as_str())];
            decisions.get_or_create_owned(&labels)
        };
        let reloads: Family<_, _> = all.add(
            "policy_reloads",
            "Changes of policies, by `result`: success, or failure if the change brought a new \
             fault or could not be taken up",
        );
        for result in ["success", "failure"] {
            reloads.get_or_create_owned(&[("result", result)]);
        }
        Self {
            decisions: PHASES.map(|phase| Verdict::ALL.map(|verdict| decided(phase, verdict))),
            durations: PHASES
                .map(|phase| durations.get_or_create_owned(&[("phase", phase_name(phase))])),
            findings: Tally::new(all.add(
                "findings",
                "Decisions in which a `rule` of a `policy` objected, by `action`: deny, warn, \
                 audit, excepted, or error for a failed look-up",
            )),
            would_deny: Tally::new(all.add(
                "would_deny",
                "Decisions that a `rule` of a `policy` will deny once its trial in warn mode \
                 ends. A lasting warning is not counted",
            )),
            exception_uses: Tally::new(
                all.add("exception_uses", "Decisions in which an `exception` waived a rule"),
            ),
            exception_expiry: all
                .add("exception_expiry_timestamp_seconds", "When an `exception` stops applying"),
            refusals: all.add(
                "refused_requests",
                "Requests answered with an HTTP error, by `code`. The API server applies its \
                 failure policy to them",
            ),
            reloads,
            broken_policies: all.add(
                "policy_broken",
                "1 while a `source` does not load: files, or a resource such as PodPolicy/tenants",
            ),
            certificate_expiry: all.add(
                "certificate_expiry_timestamp_seconds",
                "When a `certificate` expires: serving or ca",
            ),
            failing_watches: all
                .add("failing_watches", "Watches that have lost the API server, or are forbidden"),
            failed_look_ups: all.add(
                "failed_look_ups",
                "Look-ups that got no answer, by the `source` that was asked",
            ),
            missing_permissions: all
                .add("missing_permissions", "RBAC rules that the policies need and podgate lacks"),
            configurations_present: all.add(
                "webhook_configuration_present",
                "0 once podgate's webhook configuration of this `kind` has been deleted",
            ),
            is_leader: all.add("leader", "1 on the replica that writes certificates and statuses"),
            dropped_log_lines: all
                .add("dropped_log_lines", "Decisions that the log had no room for"),
            catalog: all,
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
            let is_error = rule == LOOK_UP_FAILED;
            if would_deny && !is_error {
                self.would_deny.count([("rule", rule), ("policy", policy)]);
            }
            let action = match exception {
                Some(_) => "excepted",
                None if is_error => "error",
                None => action.as_str(),
            };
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
        prometheus_client::encoding::text::encode(&mut text, &self.catalog.registry)
            .expect("writing to memory cannot fail");
        text
    }
}

/// Every metric that `serve` can expose, also those that have no series yet.
pub fn metrics() -> Vec<MetricInfo> {
    Metrics::new().catalog.described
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
