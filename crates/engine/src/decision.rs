//! What the engine answers.

use podgate_document::{Path, Value};
use podgate_kubernetes::Request;
use podgate_kubernetes::patch::Fix;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a finding leads to, from the mildest up.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Deserialize,
    Serialize,
    JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// Admit, and record the finding in the audit log.
    Audit,
    /// Admit, and show the finding to the requester.
    Warn,
    /// Refuse the request.
    #[default]
    Deny,
}

impl Action {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Audit => "audit",
            Self::Warn => "warn",
            Self::Deny => "deny",
        }
    }
}

/// The `reason` of a denial's Status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum Reason {
    BadRequest,
    Unauthorized,
    #[default]
    Forbidden,
    RequestEntityTooLarge,
    Invalid,
    InternalError,
}

impl Reason {
    pub fn code(self) -> u16 {
        match self {
            Self::BadRequest => 400,
            Self::Unauthorized => 401,
            Self::Forbidden => 403,
            Self::RequestEntityTooLarge => 413,
            Self::Invalid => 422,
            Self::InternalError => 500,
        }
    }
}

/// One thing that a rule objects to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Finding<'a> {
    /// The rule's id, such as `pod-security/privileged`.
    pub rule: &'a str,
    pub policy: &'a str,
    pub action: Action,
    pub message: &'a str,
    /// The field at fault, from the root of the request's object.
    pub path: Path<'a>,
    pub container: Option<&'a str>,
    /// What a response says instead of `message`. Findings that share it say it once.
    pub summary: Option<&'a str>,
    pub reason: Reason,
    /// How to mend it, for a person.
    pub help: Option<&'a str>,
    pub fix: Option<Fix<'a>>,
    /// The PolicyException that lowered `action` to `audit`.
    pub exception: Option<&'a str>,
}

impl<'a> Finding<'a> {
    /// A denial. Reporting it fills in the policy, and lowers the action to the policy's.
    pub fn new(rule: &'a str, path: Path<'a>, message: &'a str) -> Self {
        Self { rule, path, message, ..Self::default() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Decision<'a> {
    /// The request's object with podgate's changes.
    pub object: Value<'a>,
    pub findings: Vec<Finding<'a>>,
    /// Keys and values for the API server's audit log.
    pub audit_annotations: Vec<(&'a str, &'a str)>,
    /// Whether the object is a workload, or some policy is about it.
    pub judged: bool,
    /// Each turn that a policy had, if the set is [`tracing`](crate::PolicySet::tracing).
    pub trace: Vec<Turn<'a>>,
}

/// A policy's turn to change or judge a request.
#[derive(Clone, Copy, Debug)]
pub struct Turn<'a> {
    pub policy: &'a str,
    /// False if the policy's `match` or `exempt` left the request out.
    pub covered: bool,
    /// The request, with the changes made before this turn.
    pub request: Request<'a>,
}

impl Decision<'_> {
    pub fn allowed(&self) -> bool {
        self.findings.iter().all(|finding| finding.action != Action::Deny)
    }
}
