//! One result for each workload: its template's findings, and those that only its pods have.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::HashMap;
use podgate_check::report::{Finding, Judged, Text};
use podgate_cluster::survey::Identity;
use podgate_document::Step;
use podgate_engine::Verdict;
use podgate_kubernetes::Kind;

/// What was found on one object.
pub struct Seen {
    judged: Judged,
    /// One for each finding.
    faults: Vec<Fault>,
    is_owned: bool,
    is_pod: bool,
}

/// What a finding is about, alike in a template and in each pod made from it. It leaves out the
/// message and the places in lists, which an injected container or volume changes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Fault(u64);

#[derive(Default)]
pub struct Results {
    workloads: BTreeMap<Arc<Identity>, Group>,
}

struct Group {
    judged: Judged,
    /// The most that any one of its objects has, so that a pod with two host paths adds to a
    /// template with one.
    faults: Counts,
}

type Counts = HashMap<Fault, usize>;

impl Seen {
    pub fn new(verdict: &Verdict<'_>, is_owned: bool) -> Self {
        let template = verdict.template.unwrap_or_default().steps();
        let fault = |finding: &podgate_engine::Finding<'_>| {
            let mut hasher = DefaultHasher::new();
            let steps = finding.path.steps();
            let in_pod = steps.strip_prefix(template.as_slice()).unwrap_or(&steps);
            let keys = in_pod.iter().filter(|step| matches!(step, Step::Key(_)));
            keys.for_each(|key| key.hash(&mut hasher));
            (finding.rule, finding.policy, finding.action, finding.container, finding.exception)
                .hash(&mut hasher);
            Fault(hasher.finish())
        };
        Self {
            judged: Judged::new(verdict, None),
            faults: verdict.decision.findings.iter().map(fault).collect(),
            is_owned,
            is_pod: verdict.request.kind == Kind::POD,
        }
    }
}

impl Results {
    pub fn add(&mut self, workload: Arc<Identity>, mut seen: Seen) {
        let findings = std::mem::take(&mut seen.judged.findings);
        let seen_in =
            seen.is_owned.then(|| Text::from(format!("{} {}", seen.judged.kind, seen.judged.name)));
        let group = self.workloads.entry(workload).or_insert_with_key(|workload| {
            let judged = Judged {
                api_version: workload.api_version.as_str().into(),
                kind: workload.kind.as_str().into(),
                name: workload.name.as_str().into(),
                ..seen.judged
            };
            Group { judged, faults: Counts::default() }
        });
        *group.judged.pods.get_or_insert(0) += usize::from(seen.is_pod);
        group.judged.level = group.judged.level.into_iter().chain(seen.judged.level).min();

        if group.faults.is_empty() {
            group.judged.findings.reserve_exact(findings.len());
        }
        let mut counts = Counts::default();
        for (finding, fault) in findings.into_iter().zip(seen.faults) {
            let (count, most) =
                (counts.entry(fault).or_default(), group.faults.entry(fault).or_default());
            *count += 1;
            if count > most {
                *most = *count;
                group.judged.findings.push(Finding { seen_in: seen_in.clone(), ..finding });
            }
        }
    }

    /// By namespace, kind and name.
    pub fn finish(self) -> Vec<Judged> {
        self.workloads.into_values().map(|group| group.judged).collect()
    }
}
