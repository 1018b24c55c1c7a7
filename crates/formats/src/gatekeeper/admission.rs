//! Constraints and mutators as rules of the engine.

use std::sync::Arc;

use podgate_document::{Draft, Path, Stored, Value};
use podgate_engine::{
    Action, Answer, Compiled, Edits, Finding, Findings, FuturePod, Heading, LookUp, Meter, Needs,
    Phase, Policy, Reason, Rule, Stage, Target, View,
};
use podgate_kubernetes::{Kind, Operation, Workloads};

use super::Shared;
use super::config::{Config, Process};
use super::constraint::{Constraint, Point};
use super::expansion::IMPLIED;
use super::inventory::Wanted;
use super::matching::{Source, Subject};
use super::mutation::Mutator;
use super::requests::{WRITES, carrying};
use super::review::{Review, World};
use crate::common::cel::documents;

/// Gatekeeper gives each violation a line, in the order of their messages.
const LINES: Heading<'_> = Heading { text: "", separator: "\n", sorts: true };

struct Validating {
    constraint: Constraint,
    shared: Arc<Shared>,
}

struct Mutating(Arc<Shared>);

pub(super) fn validating(constraint: Constraint, shared: &Arc<Shared>) -> Compiled {
    let Constraint { matcher, code, .. } = &constraint;
    // Gatekeeper's webhook is not called for deletions unless that is turned on for all templates.
    let unlisted =
        || WRITES.into_iter().chain(code.mentions_delete.then_some(Operation::Delete)).collect();
    let operations: Vec<_> = code.operations.clone().unwrap_or_else(unlisted);
    let parents = shared.expansions.leading_to(|kind| matcher.has_kind(kind));
    let kinds = matcher.kinds().chain(parents.iter().map(|kind| (kind.group, kind.name)));
    let inventory = code.inventory();
    let synced = inventory.iter().flat_map(|wanted| shared.config.synced(wanted));
    let given = inventory.iter().filter(|_| !shared.config.syncs());
    let needs = Needs {
        requests: kinds
            .flat_map(|(group, kind)| carrying(group, kind, &operations, Phase::Validate))
            .collect(),
        look_ups: synced.map(|kind| LookUp::watch(kind.group, kind.name)).collect(),
        given_kinds: given.map(|wanted| Target::kind("*", wanted.kind.unwrap_or("*"))).collect(),
        whole_object: true,
        future_pod: FuturePod::OnFiles,
        ..Needs::default()
    };
    let mut policy = constraint.policy.clone();
    policy.scope.namespaces =
        matcher.only_namespaces(|kind| kind == "Pod" || Workloads::is_built_in_name(kind));
    let actions =
        [Point::Webhook, Point::Audit, Point::Gator].map(|point| constraint.action_at(point));
    let overrides = shared.expansions.0.iter().map(|expansion| expansion.action);
    policy.action = policy
        .action
        .min(actions.into_iter().chain(overrides).flatten().max().unwrap_or(Action::Audit));
    Compiled::new(policy, Stage::General, Validating { constraint, shared: shared.clone() })
        .needing(needs)
}

/// One rule runs all mutators, since they repeat together until the object settles.
pub(super) fn mutating(shared: &Arc<Shared>) -> Option<Compiled> {
    let kinds = shared.mutators.all().iter().flat_map(Mutator::kinds);
    let requests: Vec<_> =
        kinds.flat_map(|(group, kind)| carrying(group, kind, &WRITES, Phase::Mutate)).collect();
    let needs = Needs {
        requests,
        reads_identity: true,
        future_pod: FuturePod::OnFiles,
        ..Needs::default()
    };
    let rule = || {
        Compiled::new(
            Policy::named("gatekeeper-mutators"),
            Stage::General,
            Mutating(shared.clone()),
        )
    };
    (!needs.requests.is_empty()).then(|| rule().needing(needs))
}

impl Rule for Validating {
    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        let Self { constraint, shared } = self;
        let (process, action) = match (view.is_manifest(), view.is_audit()) {
            (_, true) => (Process::Audit, constraint.action_at(Point::Audit)),
            // A file is on its way to the webhook.
            (true, _) => (
                Process::Webhook,
                constraint.action_at(Point::Gator).or(constraint.action_at(Point::Webhook)),
            ),
            (false, _) => (Process::Webhook, constraint.action_at(Point::Webhook)),
        };
        let subject = subject(view);
        let Some(action) =
            action.filter(|_| !shared.config.excludes(process, subject.namespace_name()))
        else {
            return Ok(());
        };
        let request = documents::request(view.arena, &view.request);
        let request =
            request.with(view.arena, Path::ROOT.join(view.arena, "uid"), view.request.uid);
        let (arena, old_object) = (view.arena, view.request.old_object);
        let review = Review { arena, subject, old_object, request, locates: findings.locates() };
        let world = Cluster { view, config: &shared.config };
        let Some(mut violations) = constraint.judge(&review, action, shared, &world)? else {
            return Ok(());
        };
        findings.mark_judged();
        if only_drops_finalizers(view) && !violations.is_empty() {
            let unchanged = Review { subject: Subject { object: old_object, ..subject }, ..review };
            let standing =
                constraint.judge(&unchanged, action, shared, &world)?.unwrap_or_default();
            violations.retain(|new| standing.iter().all(|old| old.0.message != new.0.message));
        }
        // An ExpansionTemplate may have had this pod judged already, as part of its workload.
        let name = constraint.policy.name.as_str();
        let is_implied = |it: &&Finding| {
            it.policy == name && it.rule == constraint.rule && it.message.starts_with(IMPLIED)
        };
        let implied = findings.of_owner().iter().filter(is_implied).map(|it| it.action).max();
        violations.retain(|&(_, action)| Some(action.min(view.action())) > implied);
        violations.sort_by_key(|(violation, _)| violation.message);
        findings.extend(violations.into_iter().map(|(violation, action)| Finding {
            action,
            summary: Some(arena.join(&["[", name, "] ", violation.message])),
            heading: Some(&LINES),
            ..Finding::new(&constraint.rule, violation.path, violation.message)
        }));
        Ok(())
    }
}

impl Rule for Mutating {
    fn mutate<'a>(&'a self, view: &View<'a>, edits: &mut Edits<'a>) -> Answer<()> {
        let (Shared { config, mutators, .. }, subject) = (&*self.0, subject(view));
        if config.excludes(Process::MutationWebhook, subject.namespace_name())
            || only_drops_finalizers(view)
        {
            return Ok(());
        }
        let blank = |mutator: &'a Mutator| Finding {
            rule: &mutator.rule,
            policy: &mutator.name,
            ..Finding::default()
        };
        let is_in_force = |mutator| view.exception_for(&blank(mutator)).is_none();
        let mut changes = Vec::new();
        let record = |mutator: &'a Mutator, object| changes.push((&*mutator.name, object));
        match mutators.settle(
            view.arena,
            subject,
            &Cluster { view, config },
            is_in_force,
            record,
        )? {
            Ok(_) => changes.into_iter().for_each(|(name, object)| edits.replace_as(name, object)),
            Err(fault) => {
                let message = view.arena.str(&fault.message);
                edits.findings.report(Finding {
                    message,
                    reason: Reason::InternalError,
                    ..blank(fault.mutator)
                });
            }
        }
        Ok(())
    }
}

fn subject<'a>(view: &View<'a>) -> Subject<'a> {
    let request = &view.request;
    let object =
        if request.operation == Operation::Delete { request.old_object } else { request.object };
    Subject::new(object, request.kind, request.namespace, Source::Original)
}

/// Whether an update does nothing to a pod but remove finalizers, without which it cannot go away.
fn only_drops_finalizers(view: &View<'_>) -> bool {
    let (arena, new, old) = (view.arena, view.request.object, view.request.old_object);
    let [kept, had] = [new, old].map(|pod| pod.get("metadata").get("finalizers").items());
    let rest = |pod| {
        let mut draft = Draft::new(pod);
        draft
            .key("metadata")
            .entries()
            .retain(|it| !matches!(it.0, "finalizers" | "managedFields"));
        draft.finish(arena)
    };
    view.pod().is_some()
        && kept.len() < had.len()
        && kept.iter().all(|it| had.contains(it))
        && rest(new) == rest(old)
}

/// What the engine knows of the cluster, or of the objects that were given in its place.
struct Cluster<'v, 'a> {
    view: &'v View<'a>,
    config: &'v Config,
}

impl<'a> World<'a> for Cluster<'_, 'a> {
    fn namespace(&self) -> Answer<Value<'a>> {
        self.view.namespace()
    }

    fn inventory(&self, wanted: &Wanted<'_>) -> Answer<Vec<(&'a str, Stored)>> {
        let (facts, loaded) = (self.view.facts, self.view.loaded());
        let namespace = wanted.namespace.unwrap_or_default();
        let mut objects = Vec::new();
        let mut add = |kind: Kind<'_>, found: Vec<Stored>| {
            let home = self.view.default_namespace(kind);
            objects.extend(found.into_iter().map(|object| (home, object)));
        };
        for kind in self.config.synced(wanted) {
            // A Config often lists old versions too, to suit any cluster.
            if !facts.serves(kind)? {
                continue;
            }
            add(
                kind,
                match wanted.name.filter(|_| wanted.namespace.is_some()) {
                    Some(name) => Vec::from_iter(facts.object(kind, namespace, name)?),
                    None => facts.objects(kind, namespace)?,
                },
            );
        }
        if !self.config.syncs() {
            let kinds: foldhash::HashSet<_> =
                loaded.kinds().filter(|it| wanted.kind.is_none_or(|kind| kind == it.1)).collect();
            for kind in kinds.into_iter().map(|(group, name)| Kind { group, version: "", name }) {
                add(
                    kind,
                    match (wanted.namespace, wanted.name) {
                        (Some(namespace), Some(name)) => {
                            Vec::from_iter(loaded.get(kind, namespace, name).cloned())
                        }
                        (Some(namespace), None) => loaded.list(kind, namespace).cloned().collect(),
                        (None, _) => loaded.everywhere(kind).cloned().collect(),
                    },
                );
            }
        }
        Ok(objects)
    }

    fn is_synced(&self, namespace: &str) -> bool {
        !self.config.excludes(Process::Sync, namespace)
    }

    fn meter(&self) -> Meter<'a> {
        self.view.meter()
    }
}
