//! Keeps one policy report in each namespace that has workloads, and one for cluster-scoped objects.

use anyhow::{Context, Result};
use foldhash::HashMap;
use futures_util::StreamExt;
use kube::Api;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams};
use podgate_check::report::{Finding, Judged};
use podgate_cluster::pages::{Page, Pages};
use podgate_cluster::{FIELD_MANAGER, in_time, plainly, runtime};
use podgate_document::{Arena, Value, read_json};
use podgate_engine::{Action, LOOK_UP_FAILED, Timestamp};
use podgate_input::Problem;
use podgate_kubernetes::words::{clipped, plural};
use serde::Serialize;
use serde_json::json;

const NAME: &str = "podgate-audit";
const SOURCE: &str = "podgate";
const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
/// The annotation that counts the results for which a report had no room.
const OMITTED: &str = "podgate.dev/omitted-results";

const MAX_RESULTS: usize = 1000;
/// Half of what etcd takes in one write by default.
const MAX_RESULTS_BYTES: usize = 768 << 10;
const MAX_MESSAGE_BYTES: usize = 1024;
const CONCURRENT_WRITES: usize = 8;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum ReportKind {
    /// Report, of openreports.io
    Openreports,
    /// PolicyReport, of wgpolicyk8s.io
    Wgpolicy,
}

pub struct Reports<'a> {
    pages: &'a Pages<'a>,
    resource: ApiResource,
    /// The kind for cluster-scoped objects, which has the same group and version.
    cluster_resource: ApiResource,
}

/// From the one that most needs a reader.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Error,
    Fail,
    Warn,
    Skip,
}

/// What happens to one namespace's report.
enum Change<'a> {
    Write(&'a [Judged]),
    Delete,
}

impl<'a> Reports<'a> {
    /// Fails at once, rather than after a long audit, if the cluster lacks the kind.
    pub fn find(pages: &'a Pages<'a>, kind: ReportKind) -> Result<Self> {
        let kind = match kind {
            ReportKind::Openreports => {
                GroupVersionKind::gvk("openreports.io", "v1alpha1", "Report")
            }
            ReportKind::Wgpolicy => {
                GroupVersionKind::gvk("wgpolicyk8s.io", "v1alpha2", "PolicyReport")
            }
        };
        let found =
            runtime().block_on(in_time(kube::discovery::pinned_kind(&pages.client, &kind)))?;
        let (resource, _) = found.map_err(plainly).with_context(|| {
            let (name, version) = (&kind.kind, kind.api_version());
            format!("cannot find the kind {name} of {version}; is its CRD installed?")
        })?;
        let cluster_kind = GroupVersionKind { kind: format!("Cluster{}", kind.kind), ..kind };
        Ok(Self { pages, resource, cluster_resource: ApiResource::from_gvk(&cluster_kind) })
    }

    /// Brings the reports in line with `results`, which are sorted by namespace.
    pub fn write(&self, results: &[Judged]) -> Vec<Problem> {
        let problem = |what: String, error| Problem::of_file(what, format!("{error:#}"));
        let changes = match self.changes(results) {
            Ok(changes) => changes,
            Err(error) => return vec![problem(self.resource.plural.clone(), error)],
        };
        let writes = changes.iter().map(|(namespace, change)| async move {
            let what = format!("{} {namespace}/{NAME}", self.resource_in(namespace).kind);
            self.apply(namespace, change).await.err().map(|error| problem(what, error))
        });
        let writes = futures_util::stream::iter(writes).buffered(CONCURRENT_WRITES);
        let problems: Vec<_> = runtime().block_on(writes.filter_map(std::future::ready).collect());
        let done = changes.len() - problems.len();
        anstream::eprintln!("note: {done} report{} changed", plural(done));
        problems
    }

    fn changes<'r>(&self, results: &'r [Judged]) -> Result<Vec<(String, Change<'r>)>> {
        let by_namespace = results.chunk_by(|a, b| a.namespace == b.namespace);
        let mut unwritten: HashMap<&str, _> =
            by_namespace.map(|results| (&*results[0].namespace, results)).collect();
        let ours = ListParams::default()
            .labels(&format!("{MANAGED_BY}={SOURCE}"))
            .fields(&format!("metadata.name={NAME}"));
        let mut changes: Vec<(String, _)> = Vec::new();
        let has_cluster_results = unwritten.contains_key("");
        let mut compare = |page: Page<'_>| {
            for &stored in page.items {
                let namespace = stored.get("metadata").get("namespace").text();
                match unwritten.get(namespace) {
                    None => changes.push((namespace.into(), Change::Delete)),
                    Some(results) if says_the_same(stored, &self.report(results)) => {
                        unwritten.remove(namespace);
                    }
                    Some(_) => {}
                }
            }
        };
        self.pages.each(&self.resource, &ours, &mut compare)?;
        if self.pages.namespace.is_none() {
            // With nothing to put in it, the cluster need not have the kind.
            let listed = self.pages.each(&self.cluster_resource, &ours, &mut compare);
            listed.or_else(|error| {
                if has_cluster_results {
                    Err(error.context(self.cluster_resource.plural.clone()))
                } else {
                    Ok(())
                }
            })?;
        }
        changes.extend(unwritten.into_iter().map(|(name, all)| (name.into(), Change::Write(all))));
        changes.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(changes)
    }

    fn resource_in(&self, namespace: &str) -> &ApiResource {
        if namespace.is_empty() { &self.cluster_resource } else { &self.resource }
    }

    async fn apply(&self, namespace: &str, change: &Change<'_>) -> Result<()> {
        let (client, resource) = (self.pages.client.clone(), self.resource_in(namespace));
        let api: Api<DynamicObject> = match namespace {
            "" => Api::all_with(client, resource),
            namespace => Api::namespaced_with(client, namespace, resource),
        };
        let answer = match change {
            Change::Write(results) => {
                let (params, report) =
                    (PatchParams::apply(FIELD_MANAGER).force(), self.report(results));
                in_time(api.patch_metadata(NAME, &params, &Patch::Apply(report))).await?.map(drop)
            }
            Change::Delete => in_time(api.delete(NAME, &Default::default())).await?.map(drop),
        };
        let is_going = |status: &kube::core::Status| {
            let mut causes = status.details.iter().flat_map(|details| &details.causes);
            status.is_not_found() || causes.any(|cause| cause.reason == "NamespaceTerminating")
        };
        match answer {
            Err(kube::Error::Api(status)) if is_going(&status) => Ok(()),
            answer => answer.map_err(plainly),
        }
    }

    /// The report on one namespace. Its summary counts everything, even what has no room.
    fn report(&self, results: &[Judged]) -> serde_json::Value {
        let findings = results.iter().flat_map(|judged| {
            judged.findings.iter().map(move |finding| (Outcome::of(finding), judged, finding))
        });
        let mut findings: Vec<_> = findings.collect();
        findings.sort_by_key(|&(outcome, ..)| outcome);
        let count = |outcome| findings.iter().filter(|finding| finding.0 == outcome).count();

        let (now, mut room) = (Timestamp::now(), MAX_RESULTS_BYTES);
        let entries = findings.iter().take(MAX_RESULTS).map_while(|&(outcome, judged, finding)| {
            let entry = entry(outcome, judged, finding, now);
            room = room.checked_sub(entry.to_string().len())?;
            Some(entry)
        });
        let entries: Vec<_> = entries.collect();
        json!({
            "apiVersion": self.resource.api_version,
            "kind": self.resource_in(results.first().map_or("", |judged| &judged.namespace)).kind,
            "metadata": {
                "name": NAME,
                "labels": {MANAGED_BY: SOURCE},
                "annotations": {OMITTED: (findings.len() - entries.len()).to_string()},
            },
            "summary": {
                "pass": results.iter().filter(|judged| judged.findings.is_empty()).count(),
                "fail": count(Outcome::Fail),
                "warn": count(Outcome::Warn),
                "error": count(Outcome::Error),
                "skip": count(Outcome::Skip),
            },
            "results": entries,
        })
    }
}

impl Outcome {
    fn of(finding: &Finding) -> Self {
        match finding.action {
            _ if &*finding.rule == LOOK_UP_FAILED => Self::Error,
            _ if finding.exception.is_some() => Self::Skip,
            Action::Deny => Self::Fail,
            Action::Warn | Action::Audit => Self::Warn,
        }
    }
}

/// It names no pod of a workload, as pods come and go while the finding stays.
fn entry(
    outcome: Outcome,
    judged: &Judged,
    finding: &Finding,
    now: Timestamp,
) -> serde_json::Value {
    let properties = [
        ("action", Some(finding.action.as_str())),
        ("path", Some(&*finding.path)),
        ("container", finding.container.as_deref()),
        ("exception", finding.exception.as_deref()),
    ];
    let properties = properties.into_iter().filter_map(|(key, value)| Some((key, value?)));
    json!({
        "source": SOURCE,
        "policy": if finding.policy.is_empty() { "built-in" } else { &*finding.policy },
        "rule": finding.rule,
        "category": finding.rule.split('/').next(),
        "result": outcome,
        "scored": finding.action == Action::Deny,
        "message": clipped(&finding.message, MAX_MESSAGE_BYTES).to_string(),
        "timestamp": {"seconds": now.as_second(), "nanos": 0},
        "resources": [{
            "apiVersion": judged.api_version,
            "kind": judged.kind,
            "namespace": judged.namespace,
            "name": judged.name,
        }],
        "properties": properties.collect::<serde_json::Value>(),
    })
}

/// Whether a write would change nothing but the times.
fn says_the_same(stored: Value<'_>, wanted: &serde_json::Value) -> bool {
    fn content<'a>(arena: &'a Arena, report: Value<'a>) -> [Value<'a>; 3] {
        let untimed = |entry: &Value<'a>| {
            arena.map(entry.entries().iter().copied().filter(|&(key, _)| key != "timestamp"))
        };
        let entries = arena.list(report.get("results").items().iter().map(untimed));
        [entries, report.get("summary"), report.get("metadata").get("annotations").get(OMITTED)]
    }
    let (arena, wanted) = (Arena::new(), wanted.to_string());
    read_json(&arena, &wanted)
        .is_ok_and(|wanted| content(&arena, wanted) == content(&arena, stored))
}
