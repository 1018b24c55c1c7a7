//! What both families of policy have in common.

use std::sync::Arc;

use podgate_document::{Invalid, Node, Path, Value};
use podgate_engine::{Action, Requests};
use podgate_kubernetes::Kind;
use podgate_kyverno::{Error, Read, Reader, Result, Verdict};
use serde::Deserialize;

use super::cluster::Cluster;
use super::{LEGACY, cel, legacy};
use crate::common::cel::read::name_of;

/// A compiled policy of either family.
pub(super) struct Policy {
    pub header: Header,
    pub rules: Rules,
}

pub(super) struct Header {
    pub kind: String,
    pub name: String,
    /// The namespace of a namespaced policy, which it cannot reach beyond. Else empty.
    pub tenant: String,
    pub failure_policy: FailurePolicy,
}

pub(super) enum Rules {
    Legacy(legacy::Rules),
    Cel(cel::Rules),
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
pub(super) enum FailurePolicy {
    #[default]
    Fail,
    Ignore,
}

/// How a rule ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    /// The object is valid, or has been changed.
    Pass,
    /// The rule matched, but did not apply or changed nothing.
    Skip,
    /// The object is invalid.
    Fail,
    /// The rule could not be evaluated.
    Error,
}

/// One rule's word on one object.
#[derive(Clone, Copy)]
pub(super) struct Outcome<'a> {
    pub rule: &'a RuleName,
    pub status: Status,
    pub message: &'a str,
    pub path: Path<'a>,
    /// What a failure or an error leads to.
    pub action: Action,
    /// The exception that spares the object. The status is then what it would have been.
    pub exception: Option<&'a str>,
    /// Whether the error is a failed look-up for `verifyImages`, which is never forgiven.
    pub is_unverifiable: bool,
}

/// Receives each rule's outcome.
pub(super) type Report<'r, 'a> = &'r mut dyn FnMut(Outcome<'a>);

/// A rule's id in findings.
pub(super) struct RuleName {
    pub id: String,
    /// The id of the rule that this is a copy of, else its own.
    pub original: String,
}

/// The exceptions that are loaded, which each policy takes its own from.
#[derive(Default)]
pub(super) struct Exceptions {
    pub legacy: Vec<Arc<legacy::Exception>>,
    pub cel: Vec<Arc<cel::Exception>>,
}

const PREFIX: &str = "kyverno/";

impl RuleName {
    pub fn new(name: &str, original: &str) -> Self {
        Self { id: [PREFIX, name].concat(), original: [PREFIX, original].concat() }
    }

    pub fn name(&self) -> &str {
        &self.id[PREFIX.len()..]
    }
}

impl<'a> Outcome<'a> {
    /// The outcome of a rule that has given `result`. Only a wait for the cluster is passed on.
    pub fn of(
        rule: &'a RuleName,
        result: Result<'a, Verdict<'a>>,
        cluster: &dyn Cluster<'a>,
    ) -> Result<'a, Self> {
        let (status, message, path) = match result {
            Ok(Verdict::Pass) => (Status::Pass, "", Path::ROOT),
            Ok(Verdict::Skip) => (Status::Skip, "", Path::ROOT),
            Ok(Verdict::Fail { message, path }) => (Status::Fail, message, path),
            Err(Error::Interrupted) => {
                (Status::Error, cluster.take_failure().ok_or(Error::Interrupted)?, Path::ROOT)
            }
            Err(error) => (Status::Error, cluster.arena().format(error), Path::ROOT),
        };
        Ok(Self {
            rule,
            status,
            message,
            path,
            action: Action::Deny,
            exception: None,
            is_unverifiable: false,
        })
    }

    pub fn is_fault(&self) -> bool {
        matches!(self.status, Status::Fail | Status::Error)
    }
}

/// A namespaced document's namespace.
fn namespace_of<'d>(document: Node<'d>, default: &'d str) -> &'d str {
    Some(document.get("metadata").get("namespace").text())
        .filter(|name| !name.is_empty())
        .unwrap_or(default)
}

impl Exceptions {
    pub fn read<'d>(&mut self, document: Node<'d>, default_namespace: &str) -> Read<'d, ()> {
        let name = format!("{}/{}", namespace_of(document, default_namespace), name_of(document)?);
        match Kind::of(document.value()).group {
            LEGACY => {
                self.legacy.push(Arc::new(legacy::Exception::read(name, document.get("spec"))?))
            }
            _ => self.cel.push(Arc::new(cel::Exception::read(name, document.get("spec"))?)),
        }
        Ok(())
    }
}

impl Policy {
    /// An error names the policy. So does each refusal that `reader` gathers.
    pub fn read<'d>(
        document: Node<'d>,
        default_namespace: &str,
        exceptions: &Exceptions,
        reader: &mut Reader<'d>,
    ) -> Read<'d, Self> {
        let (kind, name) = (Kind::of(document.value()), name_of(document)?);
        let is_namespaced = kind.name == "Policy" || kind.name.starts_with("Namespaced");
        let spec = document.get("spec");
        let failure_policy = spec.get("webhookConfiguration").get("failurePolicy").present();
        let header = Header {
            kind: kind.name.into(),
            name: name.into(),
            tenant: if is_namespaced { namespace_of(document, default_namespace) } else { "" }
                .into(),
            failure_policy: failure_policy
                .unwrap_or(spec.get("failurePolicy"))
                .decode_or_default()?,
        };
        let rules = match kind.group {
            LEGACY => legacy::Rules::read(document, &header, exceptions, reader).map(Rules::Legacy),
            _ => cel::Rules::read(document, &header, exceptions, reader).map(Rules::Cel),
        };
        let named = |invalid: Invalid<'d>| Invalid {
            message: format!("{} `{name}`: {}", kind.name, invalid.message),
            ..invalid
        };
        reader.unsupported =
            std::mem::take(&mut reader.unsupported).into_iter().map(named).collect();
        Ok(Self { header, rules: rules.map_err(named)? })
    }

    pub fn requests(&self) -> Vec<Requests> {
        match &self.rules {
            Rules::Legacy(rules) => rules.requests(),
            Rules::Cel(rules) => rules.requests(),
        }
    }

    /// The request's object with the policy's changes. After an error it has none of them.
    pub fn mutate<'a>(
        &'a self,
        cluster: &dyn Cluster<'a>,
        report: Report<'_, 'a>,
    ) -> Result<'a, Value<'a>> {
        match &self.rules {
            _ if !self.reaches(cluster) => Ok(cluster.request().object),
            Rules::Legacy(rules) => rules.mutate(&self.header, cluster, report),
            Rules::Cel(rules) => rules.mutate(&self.header, cluster, report),
        }
    }

    pub fn validate<'a>(
        &'a self,
        cluster: &dyn Cluster<'a>,
        report: Report<'_, 'a>,
    ) -> Result<'a, ()> {
        match &self.rules {
            _ if !self.reaches(cluster) => Ok(()),
            Rules::Legacy(rules) => rules.validate(&self.header, cluster, report),
            Rules::Cel(rules) => rules.validate(&self.header, cluster, report),
        }
    }

    /// A tenant's policy is not about its own Namespace, which only the operator may change.
    fn reaches(&self, cluster: &dyn Cluster<'_>) -> bool {
        let (tenant, request) = (&self.header.tenant, cluster.request());
        tenant.is_empty() || tenant == request.namespace && !request.kind.is("", "Namespace")
    }
}
