//! What rules say of a request.

use podgate_document::Value;

use crate::Finding;

/// Collects a rule's findings. The engine then gives each its policy, action and exception.
#[derive(Debug, Default)]
pub struct Findings<'a> {
    pub(crate) list: Vec<Finding<'a>>,
    /// Findings that a later override may yet answer for, each with the value that it wants.
    pub(crate) missing: Vec<(Finding<'a>, Value<'a>)>,
    pub(crate) audit_annotations: Vec<(&'a str, &'a str)>,
    pub(crate) judged: bool,
    pub(crate) locates: bool,
    pub(crate) of_owner: &'a [Finding<'a>],
}

impl<'a> Findings<'a> {
    /// Records a finding.
    pub fn report(&mut self, finding: Finding<'a>) {
        self.list.push(finding);
    }

    /// Records that the finding's field lacks the value that an override sets. It is dropped if a
    /// later override would put the field back as it is.
    pub fn report_missing(&mut self, finding: Finding<'a>, wanted: Value<'a>) {
        self.missing.push((finding, wanted));
    }

    /// Adds a key to the API server's audit log, unless a rule already has.
    pub fn annotate(&mut self, key: &'a str, value: &'a str) {
        if !self.has_annotation(key) {
            self.audit_annotations.push((key, value));
        }
    }

    /// Whether a rule has added this key to the audit log.
    pub fn has_annotation(&self, key: &str) -> bool {
        self.audit_annotations.iter().any(|entry| entry.0 == key)
    }

    /// Records that a policy is about this object, even if it finds nothing.
    pub fn mark_judged(&mut self) {
        self.judged = true;
    }

    /// Whether anybody will see a finding's path. A webhook's answer has no place for one.
    pub fn locates(&self) -> bool {
        self.locates
    }

    /// What rules have found so far.
    pub fn so_far(&self) -> &[Finding<'a>] {
        &self.list
    }

    /// For the pod that a workload would make, what was found of the workload itself.
    pub fn of_owner(&self) -> &'a [Finding<'a>] {
        self.of_owner
    }
}

impl<'a> Extend<Finding<'a>> for Findings<'a> {
    fn extend<T: IntoIterator<Item = Finding<'a>>>(&mut self, findings: T) {
        self.list.extend(findings);
    }
}
