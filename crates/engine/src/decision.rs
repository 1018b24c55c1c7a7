//! What the engine answers.

use podgate_document::{Arena, Path, Value, diff};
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
    /// Its name in policies, flags and reports.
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
    /// The object cannot be decoded.
    BadRequest,
    /// The requester is not known.
    Unauthorized,
    /// A policy forbids the request.
    #[default]
    Forbidden,
    /// The object is past a limit of size.
    RequestEntityTooLarge,
    /// A field's value is not valid.
    Invalid,
    /// The decision could not be made.
    InternalError,
}

impl Reason {
    /// The HTTP status code.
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
    /// The policy's name. A rule leaves it empty to mean its own.
    pub policy: &'a str,
    /// What it leads to. The engine lowers it to the policy's action.
    pub action: Action,
    /// Whether it is a denial that is only reported for now, while a policy is rolled out.
    pub would_deny: bool,
    /// What is wrong.
    pub message: &'a str,
    /// The field at fault, from the root of the request's object.
    pub path: Path<'a>,
    /// Whether the finding is about that field alone, as every other offending field has its own.
    pub is_exact: bool,
    /// The container that the field belongs to.
    pub container: Option<&'a str>,
    /// What a response says instead of `message`. Findings that share it say it once.
    pub summary: Option<&'a str>,
    /// How a response lists a run of findings that share this.
    pub heading: Option<&'a Heading<'a>>,
    /// The `reason` of the denial's Status.
    pub reason: Reason,
    /// How to mend it, for a person.
    pub help: Option<&'a str>,
    /// How to mend it, for `--fix`.
    pub fix: Option<Fix<'a>>,
    /// The exception that lowered `action` to `audit`.
    pub exception: Option<&'a str>,
    /// The PolicyException that would waive it, had it not expired.
    pub expired: Option<&'a str>,
}

impl<'a> Finding<'a> {
    /// A denial by the current policy.
    pub fn new(rule: &'a str, path: Path<'a>, message: &'a str) -> Self {
        Self { rule, path, message, ..Self::default() }
    }

    /// What two findings share if they say the same.
    pub(crate) fn identity(&self) -> (&'a str, &'a str, Action, Path<'a>, &'a str) {
        (self.rule, self.policy, self.action, self.path, self.message)
    }
}

/// How another system lists its findings in one message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Heading<'a> {
    /// What comes before the first.
    pub text: &'a str,
    /// What comes between two.
    pub separator: &'a str,
    /// Whether they are listed in the order of their messages, rather than as they were found.
    pub sorts: bool,
}

/// What one policy changed.
#[derive(Clone, Copy, Debug)]
pub struct Change<'a> {
    /// The policy's name.
    pub policy: &'a str,
    /// A field that holds all that changed.
    pub path: Path<'a>,
    /// That field's old value.
    pub before: Value<'a>,
    /// Its new value.
    pub after: Value<'a>,
}

impl<'a> Change<'a> {
    /// The innermost fields that changed.
    pub fn fields(self, arena: &'a Arena) -> impl Iterator<Item = Path<'a>> {
        let within = diff(arena, self.before, self.after).into_iter();
        within.map(move |change| self.path.concat(arena, change.path()))
    }
}

/// The engine's answer to a request.
#[derive(Clone, Debug, Default)]
pub struct Decision<'a> {
    /// The request's object with podgate's changes.
    pub object: Value<'a>,
    /// Those changes, in the order that they were made.
    pub changes: Vec<Change<'a>>,
    /// What rules object to, waived or not.
    pub findings: Vec<Finding<'a>>,
    /// Keys and values for the API server's audit log.
    pub audit_annotations: Vec<(&'a str, &'a str)>,
    /// Whether the object is a workload, or some policy is about it.
    pub judged: bool,
    /// Each time that a policy was tried, if the set is [`tracing`](crate::PolicySet::tracing).
    pub trace: Vec<Attempt<'a>>,
}

/// One time that a policy was tried on a request.
#[derive(Clone, Copy, Debug)]
pub struct Attempt<'a> {
    /// The policy's name.
    pub policy: &'a str,
    /// False if the policy's `match` or `exempt` left the request out.
    pub covered: bool,
    /// The request, with the changes made until then.
    pub request: Request<'a>,
}

impl<'a> Decision<'a> {
    /// Whether no finding denies the request.
    pub fn allowed(&self) -> bool {
        self.findings.iter().all(|finding| finding.action != Action::Deny)
    }

    /// The names of the policies that changed the object, in order and each once.
    pub fn changed_by(&self) -> Vec<&'a str> {
        let mut names: Vec<_> = self.changes.iter().map(|change| change.policy).collect();
        names.dedup();
        names.sort_unstable();
        names.dedup();
        names
    }
}
