//! Policies, compiled once into an immutable set.

mod exception;
mod index;
mod kinds;
mod loader;
mod mentions;
mod scope;

use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) use exception::Waiver;
pub use exception::{Exception, Exceptions, PolicyExceptionSpec};
pub use kinds::{API_VERSION, GROUP, is_intended, own_name};
pub use loader::{LoadError, LoadedPolicy, Loader};
use podgate_document::{Arena, Unread, Value};
use podgate_kubernetes::{Release, Request, Workloads};
pub(crate) use scope::BUILT_IN;
pub use scope::{Exempt, Policy, Scope};

use self::index::Index;
use self::mentions::Mentions;
use crate::facts::{LoadedObjects, Rbac};
use crate::{Action, Compiled, Facts, Format, Origin, Rule, View};

/// How to load policies.
#[derive(Clone, Debug)]
pub struct LoadOptions {
    /// The namespace of given objects that name none.
    pub namespace: String,
    /// Below `deny`, every denial becomes a report and no change is applied.
    pub action: Action,
    /// Policies that only warn while the others enforce, by name. `*` stands for any text.
    pub warn: Vec<String>,
    /// The release whose API server to predict.
    pub release: Release,
    /// Whether the default policy applies if the documents hold no policy.
    pub default_policy: bool,
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self {
            namespace: "default".into(),
            action: Action::Deny,
            warn: Vec::new(),
            release: Release::default(),
            default_policy: true,
        }
    }
}

/// Every loaded policy, and the objects loaded beside them.
#[derive(Clone)]
pub struct PolicySet {
    /// In the order that they run.
    compiled: Arc<[Compiled]>,
    index: Arc<Index>,
    policies: Arc<[LoadedPolicy]>,
    exceptions: Arc<Exceptions>,
    workloads: Arc<Workloads>,
    loaded: LoadedObjects,
    rbac: Arc<Rbac>,
    formats: &'static [&'static dyn Format],
    mentions: Arc<Mentions>,
    options: LoadOptions,
    notes: Vec<String>,
    reads_whole_objects: bool,
    selects_by_label: bool,
    has_trials: bool,
    guards: BTreeSet<String>,
    is_default: bool,
    traces: bool,
    audits: bool,
}

impl PolicySet {
    /// Compiles documents of policies and of the objects that they consult.
    pub fn load<'a>(
        formats: &'static [&'static dyn Format],
        arena: &'a Arena,
        documents: &[Value<'a>],
        options: &LoadOptions,
    ) -> Result<Self, Vec<LoadError<'a>>> {
        let mut loader = Loader::new(formats, arena, documents, options);
        let mut compiled: Vec<_> =
            formats.iter().flat_map(|format| format.compile(&mut loader)).collect();
        compiled.sort_by_key(|rule| rule.stage);
        compiled.iter_mut().for_each(|rule| loader.apply_options(&mut rule.policy));
        let exceptions = Exceptions::load(&mut loader, &compiled);
        loader.note_unused_options(&compiled);
        loader.notes.extend(options.release.caveat());
        let loaded = loader.finish()?;
        Ok(Self {
            index: Index::new(
                compiled.iter().map(|rule| (&rule.policy.scope, &*rule.needs.requests)),
            )
            .into(),
            reads_whole_objects: compiled.iter().any(|rule| rule.needs.whole_object),
            has_trials: compiled.iter().any(|rule| rule.policy.is_on_trial),
            selects_by_label: compiled.iter().any(|rule| rule.policy.selects_by_label()),
            guards: compiled.iter().flat_map(|rule| &rule.needs.guards).cloned().collect(),
            mentions: Mentions::of(&compiled).into(),
            formats,
            compiled: compiled.into(),
            policies: loader.policies.into(),
            exceptions: exceptions.into(),
            workloads: loader.workloads.into(),
            loaded,
            rbac: loader.rbac.into(),
            options: loader.options,
            notes: loader.notes,
            is_default: loader.is_default,
            traces: false,
            audits: false,
        })
    }

    /// Tells rules that the manifests are a cluster's stored objects.
    pub fn auditing(self) -> Self {
        Self { audits: true, ..self }
    }

    pub(crate) fn audits(&self) -> bool {
        self.audits
    }

    /// Has each decision keep a [`trace`](crate::Decision::trace), of every policy.
    pub fn tracing(self) -> Self {
        Self { traces: true, index: Index::of_all(self.compiled.len()).into(), ..self }
    }

    /// Every document that a format took, whatever its role.
    pub fn policies(&self) -> &[LoadedPolicy] {
        &self.policies
    }

    /// Whether no policy was given, so that the default one applies.
    pub fn is_default(&self) -> bool {
        self.is_default
    }

    /// Every rule with its policy and needs, in the order that they run.
    pub fn compiled(&self) -> &[Compiled] {
        &self.compiled
    }

    /// The kinds that run pods.
    pub fn workloads(&self) -> &Workloads {
        &self.workloads
    }

    /// The objects that are no policy: Namespaces, RBAC, parameters and the like.
    pub fn loaded(&self) -> &LoadedObjects {
        &self.loaded
    }

    /// The PolicyExceptions.
    pub fn exceptions(&self) -> &Exceptions {
        &self.exceptions
    }

    /// What the author should know of a set that did load.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The most that any finding can lead to.
    pub fn action(&self) -> Action {
        self.options.action
    }

    /// The release whose API server is predicted.
    pub fn release(&self) -> Release {
        self.options.release.nearest_known()
    }

    /// The part of an AdmissionReview that no loaded rule can read, and that is half of a large one.
    pub fn unread_in_review(&self) -> Option<Unread> {
        // `request.object.metadata.managedFields`, and the same in `oldObject`.
        (!self.reads_whole_objects).then_some(Unread { depth: 4, key: "managedFields" })
    }

    /// The rules of one type, for a format's own commands.
    pub fn rules<R: Rule>(&self) -> impl Iterator<Item = &R> {
        self.compiled.iter().filter_map(Compiled::rule_as)
    }

    /// The same, each with the view that it would have of `request`.
    pub fn views<'a, R: Rule>(
        &'a self,
        arena: &'a Arena,
        request: Request<'a>,
        facts: &'a dyn Facts,
    ) -> impl Iterator<Item = (&'a R, View<'a>)> {
        self.compiled.iter().filter_map(move |compiled| {
            let rule = compiled.rule_as()?;
            let mut view = View::new(arena, self, facts, Origin::Review, request);
            view.policy = &compiled.policy;
            Some((rule, view))
        })
    }

    /// The release that was asked for, which podgate may not know.
    pub(crate) fn named_release(&self) -> Release {
        self.options.release
    }

    pub(crate) fn with_loaded(&self, loaded: LoadedObjects) -> Self {
        Self { loaded, ..self.clone() }
    }

    pub(crate) fn index(&self) -> &Index {
        &self.index
    }

    pub(crate) fn rbac(&self) -> &Rbac {
        &self.rbac
    }

    pub(crate) fn selects_by_label(&self) -> bool {
        self.selects_by_label
    }

    /// Every key that some rule guards.
    pub(crate) fn guards(&self) -> &BTreeSet<String> {
        &self.guards
    }

    pub(crate) fn has_trials(&self) -> bool {
        self.has_trials
    }

    pub(crate) fn traces(&self) -> bool {
        self.traces
    }

    pub(crate) fn reads_whole_objects(&self) -> bool {
        self.reads_whole_objects
    }
}
