//! What a policy format declares, and what it compiles to.

use podgate_document::Value;
use podgate_kubernetes::{Kind, glob};

use crate::{Loader, Needs, Policy, Rule, Stage};

/// A family of policy kinds, such as PodSecurityPolicy's or Kyverno's.
pub trait Format: Sync {
    /// Its name in flags, in lowercase.
    fn name(&self) -> &'static str;

    /// The kinds that it reads.
    fn kinds(&self) -> &'static [PolicyKind];

    /// The rule ids that its findings carry.
    fn rules(&self) -> &'static [RuleInfo];

    /// Takes its documents from `loader`. Returns their rules, in the order that they apply.
    fn compile(&self, loader: &mut Loader<'_>) -> Vec<Compiled>;

    /// What the format's own controller would write to a cluster for one of its documents, given
    /// the error with which that failed to load.
    fn companions(&self, _document: Value<'_>, _error: Option<&str>) -> Companions {
        Companions::default()
    }
}

/// What a controller writes for one policy resource.
#[derive(Debug, Default)]
pub struct Companions {
    /// Other objects to apply.
    pub objects: Vec<serde_json::Value>,
    /// The resource's own `status`.
    pub status: Option<serde_json::Value>,
}

/// A kind of document that a format reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PolicyKind {
    /// Its API group.
    pub group: &'static str,
    /// Its name, or `*` for every kind of the group.
    pub name: &'static str,
    /// Its resource's name, where that is not the usual plural.
    pub plural: Option<&'static str>,
    /// What its documents do.
    pub role: Role,
    /// Whether its documents live in a namespace.
    pub namespaced: bool,
    /// Whether it is claimed by name alone, so that a wrong `apiVersion` cannot turn it off.
    pub in_any_group: bool,
}

/// What a kind of document does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Judges or changes objects. Loading one replaces the default policy.
    Policy,
    /// Waives policies.
    Exception,
    /// Does nothing alone, as with a binding or a template.
    Support,
}

impl PolicyKind {
    /// A cluster-scoped kind.
    pub const fn new(group: &'static str, name: &'static str, role: Role) -> Self {
        Self { group, name, plural: None, role, namespaced: false, in_any_group: false }
    }

    /// The same kind, with its documents in namespaces.
    pub const fn namespaced(self) -> Self {
        Self { namespaced: true, ..self }
    }

    /// The same kind, served under an unusual plural.
    pub const fn served_as(self, plural: &'static str) -> Self {
        Self { plural: Some(plural), ..self }
    }

    /// The same kind, claimed by name alone.
    pub const fn in_any_group(self) -> Self {
        Self { in_any_group: true, ..self }
    }

    /// Whether a document of `kind` is one of these.
    pub fn claims(&self, kind: Kind<'_>) -> bool {
        (self.name == kind.name || self.name == "*")
            && (self.in_any_group || self.group == kind.group)
    }
}

/// A rule id, and its page in the reference.
#[derive(Clone, Copy, Debug)]
pub struct RuleInfo {
    /// Such as `pod-security/privileged`. Where policies name the rules, it ends in `/*`.
    pub id: &'static str,
    /// One sentence that says what a finding means, in Markdown.
    pub summary: &'static str,
    /// Why it matters and how to mend it, in Markdown.
    pub details: &'static str,
}

impl RuleInfo {
    /// Whether this is the page of a finding's rule.
    pub fn describes(&self, rule: &str) -> bool {
        glob::matches(self.id, rule)
    }

    /// The whole page.
    pub fn text(&self) -> String {
        [self.summary, self.details].join("\n\n").trim_end().into()
    }
}

/// A rule that is ready to run.
pub struct Compiled {
    /// Its name, action and scope.
    pub policy: Policy,
    /// When it runs.
    pub stage: Stage,
    /// What it must be called for, and what it reads.
    pub needs: Needs,
    pub(crate) rule: Box<dyn Rule>,
}

impl Compiled {
    /// A rule about pods and workloads that looks nothing up.
    pub fn new(policy: Policy, stage: Stage, rule: impl Rule) -> Self {
        Self { policy, stage, needs: Needs::default(), rule: Box::new(rule) }
    }

    /// The same rule, with other needs.
    pub fn needing(self, needs: Needs) -> Self {
        Self { needs, ..self }
    }

    /// The rule, if it is an `R`.
    pub(crate) fn rule_as<R: Rule>(&self) -> Option<&R> {
        (&*self.rule as &dyn std::any::Any).downcast_ref()
    }
}
