//! Policies, compiled once into an immutable set.

mod exception;
mod input;
pub(crate) mod kinds;
mod pod_policy;
mod scope;

pub use exception::{Exception, Exceptions, PolicyExceptionSpec};
pub(crate) use input::Input;
pub use input::LoadError;
pub use pod_policy::{API_VERSION, PodPolicySpec};
use podgate_document::{Arena, Unread, Value};
use podgate_kubernetes::Workloads;
pub(crate) use scope::{Match, Policy};

use crate::Action;
use crate::facts::{Given, Rbac};
use crate::rules::{Entry, FAMILIES, Rule, Stage};

/// What applies when no policy is given: deny below `baseline`, warn below `restricted`.
pub const DEFAULT: &str = include_str!("default.yaml");

#[derive(Clone, Debug)]
pub struct LoadOptions {
    /// The namespace of given objects that name none.
    pub namespace: String,
    /// Below `deny`, every denial becomes a report and no change is applied.
    pub action: Action,
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self { namespace: "default".into(), action: Action::Deny }
    }
}

/// Every loaded policy, and the objects loaded beside them.
pub struct PolicySet {
    entries: Vec<Entry>,
    exceptions: Exceptions,
    workloads: Workloads,
    given: Given,
    rbac: Rbac,
    action: Action,
    notes: Vec<String>,
    traces: bool,
}

impl PolicySet {
    /// Compiles documents of policies and of the objects that they consult.
    pub fn load<'a>(
        arena: &'a Arena,
        documents: &[Value<'a>],
        options: &LoadOptions,
    ) -> Result<Self, Vec<LoadError<'a>>> {
        let mut input = Input::new(arena, documents, &options.namespace);
        let exceptions = Exceptions::load(&mut input);
        let mut entries: Vec<Entry> = FAMILIES.iter().flat_map(|load| load(&mut input)).collect();
        entries.sort_by_key(|entry| entry.stage);
        let custom = input.pod_policies.iter().flat_map(|policy| policy.spec.workloads.clone());
        let mut workloads = Workloads::default();
        custom.for_each(|kind| workloads.add(&kind));
        let rbac = std::mem::take(&mut input.rbac);
        let (given, notes) = input.finish()?;
        Ok(Self {
            entries,
            exceptions,
            workloads,
            given,
            rbac,
            action: options.action,
            notes,
            traces: false,
        })
    }

    /// Has each decision keep a [`trace`](crate::Decision::trace).
    pub fn tracing(self) -> Self {
        Self { traces: true, ..self }
    }

    pub fn workloads(&self) -> &Workloads {
        &self.workloads
    }

    pub fn given(&self) -> &Given {
        &self.given
    }

    pub fn exceptions(&self) -> &Exceptions {
        &self.exceptions
    }

    /// What the author should know of a set that did load.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The most that any finding can lead to.
    pub fn action(&self) -> Action {
        self.action
    }

    pub(crate) fn rbac(&self) -> &Rbac {
        &self.rbac
    }

    pub(crate) fn traces(&self) -> bool {
        self.traces
    }

    /// The part of an AdmissionReview that no loaded rule can read, and that is half of a large one.
    pub fn unread_in_review(&self) -> Option<Unread> {
        // `request.object.metadata.managedFields`, and the same in `oldObject`.
        (!self.has_cel()).then_some(Unread { depth: 4, key: "managedFields" })
    }

    /// Whether a CEL policy is loaded, which can read any field of any kind.
    pub(crate) fn has_cel(&self) -> bool {
        self.entries.iter().any(|entry| entry.stage == Stage::Cel)
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The loaded rules of one type.
    pub(crate) fn rules<R: Rule>(&self) -> impl Iterator<Item = &R> {
        self.entries.iter().filter_map(|entry| (&*entry.rule as &dyn std::any::Any).downcast_ref())
    }
}
