//! What was checked, when, and under which policies.

use std::collections::BTreeMap;

use podgate_engine::{PolicySet, Role, Timestamp};
use podgate_kubernetes::Release;

use super::{Finding, Report, Text, some_of};

/// The circumstances of a run.
#[derive(Debug)]
pub struct About {
    /// The paths or the cluster.
    pub subject: String,
    /// When it ran.
    pub time: Timestamp,
    /// The policies in force. None stands for the default policy.
    pub policies: Option<Vec<String>>,
    /// The release that was predicted.
    pub release: Release,
    exceptions: BTreeMap<Text, Waiver>,
}

/// What a reader needs to know of a PolicyException.
#[derive(Debug)]
pub(super) struct Waiver {
    pub reason: String,
    pub expires: Option<Timestamp>,
}

impl Report {
    /// Records that `subject` was judged by `policies`.
    pub fn describe(&mut self, subject: String, policies: &PolicySet) {
        let findings = self.results.iter().flat_map(|result| &result.findings);
        let names =
            findings.filter_map(|finding| finding.exception.as_ref().or(finding.expired.as_ref()));
        let mut exceptions = BTreeMap::new();
        for (name, exception) in
            names.filter_map(|name| Some((name, policies.exceptions().get(name)?)))
        {
            let waiver = || Waiver { reason: exception.reason.clone(), expires: exception.expires };
            exceptions.entry(name.clone()).or_insert_with(waiver);
        }
        let loaded = policies.policies().iter().filter(|policy| policy.role == Role::Policy);
        let mut names: Vec<_> = loaded.map(|policy| policy.name.clone()).collect();
        names.sort();
        names.dedup();
        self.about = Some(About {
            subject,
            time: Timestamp::now(),
            policies: (!policies.is_default()).then_some(names),
            release: policies.release(),
            exceptions,
        });
    }

    /// The exception that waives `finding` or, had it not expired, would.
    pub(super) fn waiver(&self, finding: &Finding) -> Option<&Waiver> {
        let name = finding.exception.as_ref().or(finding.expired.as_ref())?;
        self.about.as_ref()?.exceptions.get(name)
    }

    /// A sentence on that exception.
    pub(super) fn note_on_exception(&self, finding: &Finding) -> Option<String> {
        let Waiver { reason, expires } = self.waiver(finding)?;
        let date = expires.map(|time| time.to_string().trim_end_matches("T00:00:00Z").to_owned());
        Some(match (&finding.exception, date) {
            (Some(name), Some(date)) => format!("Waived by {name} until {date}: {reason}"),
            (Some(name), None) => format!("Waived by {name}, which never expires: {reason}"),
            (None, date) => {
                format!(
                    "The exception {} expired on {}: {reason}",
                    finding.expired.as_ref()?,
                    date?
                )
            }
        })
    }
}

impl About {
    /// `Judged by the default policy, as Kubernetes 1.34`.
    pub fn in_force(&self) -> String {
        let policies = match self.policies.as_deref() {
            None => "the default policy".into(),
            Some([]) => "the namespaces' Pod Security labels".into(),
            Some(names) => some_of(names),
        };
        format!("Judged by {policies}, as Kubernetes {}", self.release)
    }
}
