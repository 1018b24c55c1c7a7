//! The API server's own steps, for an object that no API server has handed over: one from a file,
//! or the pod that a workload would make.

use foldhash::HashSet;
use podgate_document::{Arena, Invalid, Node, Path, Value};
use podgate_kubernetes::plugins::{self, Lookup, Objects, Plugin};
use podgate_kubernetes::{Kind, Pod, Release, Request, api, validation};

use super::Pipeline;
use super::catalog::{
    API_VERSION, INVALID, LIMIT_RANGER, PRIORITY, RUNTIME_CLASS, SERVICE_ACCOUNT, UNKNOWN_FIELD,
    UNKNOWN_RESOURCE,
};
use super::run::Hook;
use crate::{Action, Facts, Finding, Origin, Pending, Reason, Stage, Unanswered, View};

/// How a pod went through the built-in admission plugins.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BuiltIn<'a> {
    /// What they read.
    pub objects: Objects<'a>,
    /// Whether those were looked up, rather than taken to be unknown.
    looks_up: bool,
}

impl<'a> Pipeline<'a> {
    /// Reports what kubectl would refuse in a file: an API version or a field that the release lacks.
    pub(crate) fn check_as_kubectl(&mut self) {
        let (view, object) = (&self.view, self.view.object());
        let (kind, release) = (view.request.kind, view.policies.named_release());
        // A cluster has decoded what it stores, and podgate runs its policies on any release.
        if view.facts.has_cluster() || view.policies.is_policy_kind(kind) {
            return;
        }
        let api_version = object.get("apiVersion");
        if let Some(why) = api::why_not_served(release, api_version.text(), kind.name) {
            let finding = view.finding(API_VERSION, api_version.path(), why);
            return self.report_own(Finding { reason: Reason::BadRequest, ..finding });
        }
        if view.workload.is_none() {
            return;
        }
        // A later release than podgate knows may well have the field.
        let action = if release > Release::NEWEST { Action::Warn } else { Action::Deny };
        for Invalid { path, message } in api::unknown_fields(view.release(), object) {
            let separator = if message.is_empty() { "" } else { ": " };
            let message = format_args!("unknown field \"{path}\"{separator}{message}");
            let finding = self.view.finding(UNKNOWN_FIELD, path, message);
            self.report_own(Finding { action, reason: Reason::BadRequest, ..finding });
        }
    }

    /// Takes a file's object to where the first webhook would see it.
    pub(crate) fn receive(&mut self) -> Result<(), Pending> {
        let (View { arena, request, .. }, object) = (&self.view, self.view.object());
        let placed = match request.namespace {
            "" => object.value(),
            namespace => {
                object.with(arena, object.get("metadata").get("namespace").path(), namespace)
            }
        };
        let placed = self.view.loaded().with_custom_defaults(arena, placed);
        let decoded = api::with_defaults(arena, self.view.release(), placed);
        self.set_object(decoded);
        if self.view.request.kind == Kind::POD && !plugins::have_run(decoded) {
            self.run_plugins(true)?;
        }
        Ok(())
    }

    /// Has the built-in plugins mutate the pod. Unless it `looks_up` their objects, none is known.
    pub(super) fn run_plugins(&mut self, looks_up: bool) -> Result<(), Pending> {
        let View { arena, facts, made_up, .. } = self.view;
        let (release, pod) = (self.view.release(), self.edits.object);
        let objects = match looks_up {
            true => Objects::of(arena, release, pod, &Source { arena, facts })?,
            false => Objects::default(),
        };
        self.built_in = Some(BuiltIn { objects, looks_up });
        self.set_object(plugins::mutate(arena, release, made_up, &objects, pod));
        Ok(())
    }

    /// The API server decodes a changed object again. It then runs its plugins once more and, if
    /// they change the pod too, the webhook.
    pub(super) fn reinvoke(&mut self) -> Result<(), Pending> {
        let (arena, release) = (self.view.arena, self.view.release());
        let changed = self.view.loaded().with_custom_defaults(arena, self.edits.object);
        let decoded = api::with_defaults(arena, release, changed);
        self.set_object(decoded);
        let Some(BuiltIn { looks_up, .. }) = self.built_in else { return Ok(()) };
        self.run_plugins(looks_up)?;
        let plugged = self.edits.object;
        if plugged != decoded {
            let (findings, changes) = (self.edits.findings.list.len(), self.edits.changes.len());
            self.run_each(0, Hook::Mutate, |rule| rule.stage > Stage::General)?;
            // The first call has said it all, and the answer holds only the first call's changes.
            self.edits.findings.list.truncate(findings);
            self.edits.changes.truncate(changes);
            if !self.edits.object.is_shared_with(plugged) {
                self.set_object(api::with_defaults(arena, release, self.edits.object));
            }
        }
        Ok(())
    }

    /// Sets the fields that are the API server's own. For a manifest, reports why it would refuse
    /// the pod. `submitted` is the pod before podgate's changes.
    pub(super) fn prepare_for_create(&mut self, submitted: Value<'a>) {
        let View { arena, made_up, origin, .. } = self.view;
        let (release, mut object) = (self.view.release(), self.edits.object);
        // What a cluster has stored shows which feature gates it has on.
        let is_stored = !self
            .view
            .owner
            .map_or(object, |it| it.object)
            .get("metadata")
            .get("resourceVersion")
            .is_null();
        if origin == Origin::Manifest
            && !is_stored
            && (self.view.owner.is_none() || !self.edits.changes.is_empty())
        {
            object = api::without_disabled_fields(arena, release, object);
        }
        self.set_object(api::prepared_for_create(arena, release, made_up, object));
        let Some(BuiltIn { objects, .. }) = self.built_in.filter(|_| origin == Origin::Manifest)
        else {
            return;
        };
        for (plugin, Invalid { path, message }) in plugins::validate(&objects, self.view.object()) {
            let rule = match plugin {
                Plugin::LimitRanger => LIMIT_RANGER,
                Plugin::ServiceAccount => SERVICE_ACCOUNT,
                Plugin::Priority => PRIORITY,
                Plugin::RuntimeClass => RUNTIME_CLASS,
            };
            self.report_own(self.view.finding(rule, path, message));
        }
        for fault in self.validation_faults(submitted) {
            let finding = self.view.finding(INVALID, fault.path, fault);
            self.report_own(Finding { reason: Reason::Invalid, ..finding });
        }
    }

    /// Requests above their limits, and whatever else a policy's change has made invalid.
    fn validation_faults(&self, submitted: Value<'a>) -> Vec<Invalid<'a>> {
        let (release, Some(pod)) = (self.view.release(), self.view.template()) else {
            return Vec::new();
        };
        let mut faults = validation::resource_faults(release, &pod);
        let all = if self.edits.changes.is_empty() {
            Vec::new()
        } else {
            validation::faults(release, &pod)
        };
        if all.len() > faults.len() {
            // A change can move a container, so a fault is known by its words and its field's name.
            let identity = |fault: &Invalid<'a>| {
                (fault.path.split_last().map(|(_, field)| field), fault.message.clone())
            };
            let earlier =
                validation::faults(release, &Pod::new(Node::root(self.view.arena, submitted)));
            let known: HashSet<_> = earlier.iter().chain(&faults).map(identity).collect();
            faults.extend(all.into_iter().filter(|fault| !known.contains(&identity(fault))));
        }
        faults
    }

    /// Warns that a policy on the object's group may be about it, under a plural that podgate cannot guess.
    pub(crate) fn warn_of_guess(&mut self) {
        let Request { kind, resource, .. } = self.view.request;
        let message = format_args!(
            "policies name resources of `{}`, but not `{}`, which is a guess at the plural of {}; \
             give its CustomResourceDefinition to be sure that none covers it",
            kind.group, resource.name, kind.name
        );
        let finding =
            self.view.finding(UNKNOWN_RESOURCE, Path::ROOT.join(self.view.arena, "kind"), message);
        self.report_own(Finding { action: Action::Warn, ..finding });
    }
}

/// The plugins' objects, from the facts. One that cannot be read is unknown: this is only a
/// prediction, and the API server will still run the plugins itself.
struct Source<'a> {
    arena: &'a Arena,
    facts: &'a dyn Facts,
}

impl<'a> plugins::Source<'a> for Source<'a> {
    type Error = Pending;

    fn get(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Result<Lookup<'a>, Pending> {
        match self.facts.object(kind, namespace, name) {
            Ok(Some(object)) => Ok(Lookup::Found(object.open(self.arena))),
            Ok(None) if self.facts.has_cluster() => Ok(Lookup::Missing),
            Ok(None) | Err(Unanswered::Failed(_)) => Ok(Lookup::Unknown),
            Err(Unanswered::Pending) => Err(Pending),
        }
    }

    fn list(&self, kind: Kind<'_>, namespace: &str) -> Result<Vec<Value<'a>>, Pending> {
        match self.facts.objects(kind, namespace) {
            Err(Unanswered::Pending) => Err(Pending),
            all => Ok(all.iter().flatten().map(|object| object.open(self.arena)).collect()),
        }
    }
}
