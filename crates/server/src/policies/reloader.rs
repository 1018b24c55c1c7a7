//! Compiling a new set whenever a file or a resource changes, and telling what came of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use futures_util::future::OptionFuture;
use podgate_cluster::install::{PolicyLine, State};
use podgate_cluster::policies::{Outcome, PolicyResource, Resolver, Version, format_named};
use podgate_engine::{PolicySet, Role};
use podgate_input::{File, Loaded};
use podgate_kubernetes::Release;
use tokio::sync::watch::{Receiver, Sender};
use tokio::task::block_in_place;

use super::files::Files;
use super::permissions::Missing;
use super::record::{Record, saved};
use super::status::Report;
use super::watches::Watches;
use crate::webhook::Webhook;

/// What logs and metrics call the files, which load together or not at all.
const FILES: &str = "files";

pub struct Inputs {
    pub files: Receiver<Files>,
    /// No set is compiled until the cluster has told it.
    pub release: Receiver<Option<Release>>,
    pub watches: Option<Watches>,
    pub needs_crds: bool,
    pub missing: Receiver<Missing>,
    pub record: Option<Record>,
}

pub struct Outputs {
    pub webhook: Arc<Webhook>,
    pub sets: Sender<Option<Arc<PolicySet>>>,
    pub resources: Sender<BTreeMap<String, Version>>,
    pub reports: Sender<Vec<Report>>,
    pub states: Sender<Option<State>>,
    pub replaced_formats: Vec<String>,
    /// What each state starts from.
    pub settings: State,
}

pub struct Reloader {
    resolver: Resolver,
    inputs: Inputs,
    outputs: Outputs,
    /// What the last reload saw, and what came of each.
    resources: Vec<PolicyResource>,
    outcomes: Vec<Option<Outcome>>,
    /// By source.
    faults: BTreeMap<String, String>,
    /// The set in force as it is recorded, less its problems.
    in_force: Option<State>,
    /// What this revision last served, for a start at which no set can be made.
    fallback: Option<State>,
}

impl Reloader {
    pub fn new(resolver: Resolver, inputs: Inputs, outputs: Outputs) -> Self {
        let (resources, outcomes, faults) = Default::default();
        Self {
            resolver,
            inputs,
            outputs,
            resources,
            outcomes,
            faults,
            in_force: None,
            fallback: None,
        }
    }

    pub async fn run(mut self) {
        if let Some(state) =
            OptionFuture::from(self.inputs.record.as_ref().map(Record::read)).await.flatten()
        {
            self.resolver.in_force = state.resources.clone();
            self.fallback =
                Some(state).filter(|state| state.revision == self.outputs.settings.revision);
        }
        // With no cluster, nothing adds to the files, whose set the webhook has started with.
        if self.inputs.watches.is_none() {
            self.enforce(self.outputs.webhook.policies.load_full(), State::default());
        }
        let (mut has_new_files, mut is_first) = (false, self.in_force.is_none());
        loop {
            let Inputs { watches, needs_crds, .. } = &mut self.inputs;
            let (resources, is_complete) =
                watches.as_mut().map_or((Vec::new(), true), |w| w.resources(*needs_crds));
            // Once it serves, a kind that cannot be listed must not hold up changes to the others.
            if is_complete && self.inputs.release.borrow().is_some() || self.in_force.is_some() {
                block_in_place(|| self.update(resources, has_new_files, is_first));
                (has_new_files, is_first) = (false, false);
            }
            let Inputs { files, release, watches, missing, .. } = &mut self.inputs;
            tokio::select! {
                Ok(()) = files.changed() => has_new_files = true,
                Some(()) = OptionFuture::from(watches.as_mut().map(Watches::changed)) => {}
                Ok(()) = release.changed() => has_new_files = true,
                Ok(()) = missing.changed() => {}
                else => return,
            }
        }
    }

    /// Reloads if anything that counts has changed, and says what should be written.
    fn update(&mut self, resources: Vec<PolicyResource>, has_new_files: bool, is_first: bool) {
        let versions = resources.iter().map(|resource| &resource.version);
        let is_new = has_new_files || versions.ne(self.resources.iter().map(|old| &old.version));
        // Another replica may have put in a broken resource's status what we lacked.
        let own =
            |all: &[PolicyResource]| Vec::from_iter(all.iter().map(PolicyResource::own_status));
        let may_be_mended = !self.faults.is_empty() && own(&resources) != own(&self.resources);
        self.resources = resources;
        if is_first || is_new || may_be_mended {
            let is_whole = self.reload();
            if is_new {
                let result = [("result", if is_whole { "success" } else { "failure" })];
                self.outputs.webhook.observer.metrics.reloads.get_or_create(&result).inc();
            }
        }
        self.report();
    }

    /// Returns whether a new set came into force with no new fault.
    fn reload(&mut self) -> bool {
        let files = self.inputs.files.borrow().clone();
        let resolved = self.resolver.resolve(&files.with_default(), &self.resources);
        self.outcomes = resolved.outcomes;
        let mut faults: BTreeMap<_, _> = self
            .known()
            .filter_map(|(resource, outcome)| Some((resource.id(), outcome.fault()?)))
            .collect();
        let of_files = files.fault.clone().or(resolved.fault.map(|problems| problems.to_string()));
        faults.extend(of_files.map(|fault| (FILES.into(), fault)));
        let has_new_fault = self.note_faults(faults);
        let fallback = self.fallback.take();
        let Some(loaded) = resolved.loaded else {
            fallback.into_iter().for_each(|state| self.fall_back_on(state));
            return false;
        };
        let state = State {
            files: if self.inputs.record.is_some() {
                saved(&files.with_default())
            } else {
                Vec::new()
            },
            resources: self.resolver.in_force.clone(),
            policies: self.lines(&loaded),
            ..self.outputs.settings.clone()
        };
        self.enforce(loaded.set.into(), state);
        !has_new_fault
    }

    fn fall_back_on(&mut self, state: State) {
        let Resolver { args, namespace, .. } = &self.resolver;
        let mut files = state.policy_files();
        files.extend(
            state.resources.iter().map(|(uid, old)| File::embedded(uid, old.document.to_string())),
        );
        if let Ok(set) = args.compile(&files, namespace) {
            self.enforce(set.into(), State { action: args.action, ..state });
        }
    }

    fn known(&self) -> impl Iterator<Item = (&PolicyResource, &Outcome)> {
        self.resources
            .iter()
            .zip(&self.outcomes)
            .filter_map(|(resource, outcome)| Some((resource, outcome.as_ref()?)))
    }

    /// Logs and counts the sources that are broken. Returns whether any of that is news.
    fn note_faults(&mut self, faults: BTreeMap<String, String>) -> bool {
        let broken = &self.outputs.webhook.observer.metrics.broken_policies;
        for mended in self.faults.keys().filter(|source| !faults.contains_key(*source)) {
            broken.remove(&[("source", mended.clone())]);
        }
        let news = faults.iter().filter(|(source, error)| self.faults.get(*source) != Some(error));
        let mut has_news = false;
        for (source, error) in news {
            tracing::error!(source, error, "a policy is broken");
            broken.get_or_create(&[("source", source.clone())]).set(1);
            has_news = true;
        }
        self.faults = faults;
        has_news
    }

    /// Puts a set into force, logs it, and updates its metrics.
    fn enforce(&mut self, set: Arc<PolicySet>, state: State) {
        let webhook = &self.outputs.webhook;
        webhook.policies.store(Arc::clone(&set));
        set.notes().iter().for_each(|note| tracing::warn!(note));
        for (resource, outcome) in
            self.known().filter(|(_, outcome)| **outcome == Outcome::Untrusted)
        {
            tracing::warn!(source = resource.id(), note = outcome.note());
        }
        let expiry = &webhook.observer.metrics.exception_expiry;
        expiry.clear();
        for exception in set.exceptions().iter() {
            if let Some(expires) = exception.expires {
                expiry
                    .get_or_create(&[("exception", exception.name.clone())])
                    .set(expires.as_second());
            }
        }
        let (files, resources) = (self.inputs.files.borrow().good.len(), self.resources.len());
        let kubernetes = set.release().to_string();
        tracing::info!(files, resources, broken = self.faults.len(), kubernetes, "loaded policies");
        self.outputs.resources.send_replace(state.resources.clone());
        self.outputs.sets.send_replace(Some(set));
        self.in_force = Some(state);
    }

    fn lines(&self, Loaded { set, sources }: &Loaded) -> Vec<PolicyLine> {
        let outcomes: HashMap<_, _> =
            self.known().map(|(resource, outcome)| (resource.id(), outcome)).collect();
        let mut actions = HashMap::default();
        for policy in set.compiled().iter().map(|rule| &rule.policy) {
            let strictest = actions.entry(&*policy.name).or_insert(policy.action);
            *strictest = policy.action.max(*strictest);
        }
        let lines = set.policies().iter().map(|policy| {
            let file = sources.get(policy.document).map_or("", |file| &file.name);
            let name =
                [&*policy.namespace, &policy.name].join("/").trim_start_matches('/').to_owned();
            // Some formats compile all their documents to one policy, named after their kind.
            let action = [&name, &policy.name, &policy.kind]
                .into_iter()
                .find_map(|name| actions.get(&**name))
                .copied();
            PolicyLine {
                kind: policy.kind.clone(),
                name,
                action: action
                    .filter(|_| policy.role == Role::Policy)
                    .map(|action| action.min(set.action())),
                source: if outcomes.contains_key(file) { "cluster" } else { file }.into(),
                state: outcomes.get(file).unwrap_or(&&Outcome::Loaded).reason().into(),
            }
        });
        lines.collect()
    }

    /// Hands the writers each resource's status, and the record.
    fn report(&self) {
        let missing = self.inputs.missing.borrow().clone();
        let reports = self.known().filter_map(|(resource, outcome)| match resource.kind.format {
            None => {
                let lacked = missing.iter().filter(|(policy, _)| {
                    *policy == resource.name && resource.kind.role == Role::Policy
                });
                let lacked: Vec<_> = lacked.map(|(_, advice)| &**advice).collect();
                Report::own(resource, outcome, self.resolver.last_good(resource), &lacked)
            }
            Some(name) if self.outputs.replaced_formats.iter().any(|replaced| replaced == name) => {
                Report::replacing(format_named(name)?, resource, outcome)
            }
            Some(_) => None,
        });
        self.outputs.reports.send_replace(reports.collect());
        if let (Some(state), Some(_)) = (&self.in_force, &self.inputs.record) {
            let notes = self
                .known()
                .filter_map(|(resource, outcome)| Some((resource.id(), outcome.note()?)));
            let of_files = self.faults.get(FILES).map(|fault| (FILES.into(), fault.clone()));
            let problems = of_files.into_iter().chain(notes).chain(missing).collect();
            let state = Some(State { problems, ..state.clone() });
            self.outputs
                .states
                .send_if_modified(|old| std::mem::replace(old, state.clone()) != state);
        }
    }
}
