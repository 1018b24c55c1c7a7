//! What a rule sees of a request.

use std::cell::Cell;
use std::fmt::Display;

use foldhash::HashSet;
use podgate_document::{Arena, Node, Path, Value};
use podgate_kubernetes::api::MadeUp;
use podgate_kubernetes::{
    Container, ContainerKind, Kind, Operation, Pod, Release, Request, Workload, Workloads,
};

use crate::facts::LoadedObjects;
use crate::policy::{BUILT_IN, Exception, Waiver};
use crate::{Action, Answer, Compiled, Facts, Finding, Meter, Origin, Policy, PolicySet, Rule};

/// What is happening to a pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The pod is being created, or is the one that a workload's template would become.
    Create,
    /// The pod itself is being updated.
    Update,
    /// Its `ephemeralcontainers` subresource is.
    EphemeralContainers,
    /// Its `resize` subresource is.
    Resize,
    /// Its `status` subresource is.
    Status,
}

/// A request, as one rule sees it.
#[derive(Clone)]
pub struct View<'a> {
    /// Where to build messages and values.
    pub arena: &'a Arena,
    /// What can be asked of the world.
    pub facts: &'a dyn Facts,
    /// The request. Its object has the changes of earlier rules.
    pub request: Request<'a>,
    /// For the pod that a template would become, the request for its workload.
    pub owner: Option<Request<'a>>,
    /// The pod or template as it was submitted.
    pub submitted: Option<Pod<'a>>,
    /// The pod or template that an update replaces.
    pub previous: Option<Pod<'a>>,
    pub(crate) policies: &'a PolicySet,
    pub(crate) origin: Origin,
    pub(crate) made_up: &'static MadeUp,
    pub(crate) policy: &'a Policy,
    pub(crate) workload: Option<Workload<'a>>,
    template: Option<Pod<'a>>,
    meter: Meter<'a>,
    namespace: Cell<Option<Value<'a>>>,
    /// The positions of the rules whose policies may cover the request.
    candidates: Cell<Option<&'a [usize]>>,
    waivers: Cell<Option<&'a [Waiver<'a>]>>,
}

impl<'a> View<'a> {
    /// The request's object.
    pub fn object(&self) -> Node<'a> {
        Node::root(self.arena, self.request.object)
    }

    /// The object, if it is a Pod being written, and what is happening to it.
    pub fn pod(&self) -> Option<(Pod<'a>, Event)> {
        let pod = self.template.filter(|_| self.workload.is_some_and(Workload::is_pod))?;
        let event = match (self.request.operation, self.request.subresource) {
            (_, "status") => Event::Status,
            (_, "resize") => Event::Resize,
            (_, "ephemeralcontainers") => Event::EphemeralContainers,
            (Operation::Create, _) => Event::Create,
            _ => Event::Update,
        };
        Some((pod, event))
    }

    /// The Pod, or the pod template where it stands in a workload. Of several, each has its turn.
    pub fn template(&self) -> Option<Pod<'a>> {
        self.template
    }

    /// Whether the request sets or changes what `read` reads from its pod or template. Rules ask
    /// this so that an old offender can still be relabelled, scaled and deleted.
    pub fn changes(&self, read: impl Fn(&Pod<'a>) -> Value<'a>) -> bool {
        self.previous.is_none()
            || self.previous.as_ref().map(&read) != self.submitted.as_ref().map(&read)
    }

    /// The containers that a rule may still change: all on create, and new ephemeral ones.
    pub fn new_containers(&self) -> Vec<&'a Container<'a>> {
        match (self.pod(), self.previous) {
            (Some((pod, Event::Create)), _) => pod.containers.iter().collect(),
            (Some((pod, Event::EphemeralContainers)), Some(previous)) => {
                let old: HashSet<_> = previous.containers.iter().map(|c| c.name).collect();
                let is_new =
                    |c: &&Container| c.kind == ContainerKind::Ephemeral && !old.contains(c.name);
                pod.containers.iter().filter(is_new).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The request's Namespace; null for a cluster-scoped object.
    pub fn namespace(&self) -> Answer<Value<'a>> {
        if self.namespace.get().is_none() && !self.request.namespace.is_empty() {
            let stored = self.facts.namespace(self.request.namespace)?;
            self.namespace.set(Some(stored.open(self.arena)));
        }
        Ok(self.namespace.get().unwrap_or_default())
    }

    /// A watched, cluster-scoped object that the request names; null if there is none.
    pub fn cluster_object(&self, kind: Kind<'_>, name: &str) -> Answer<Value<'a>> {
        // A request can arrive before the watch has seen the object.
        let found = match self.facts.object(kind, "", name)? {
            None => self.facts.fetch(kind, "", name)?,
            watched => watched,
        };
        Ok(found.map(|object| object.open(self.arena)).unwrap_or_default())
    }

    /// The labels that a `podSelector` reads: the pod's or template's, else the object's.
    pub fn labels(&self) -> Value<'a> {
        let holder = self.template.map_or(self.request.object, |pod| pod.node.value());
        holder.get("metadata").get("labels")
    }

    /// The policy of the rule being run.
    pub fn policy(&self) -> &'a Policy {
        self.policy
    }

    /// The most that a finding of the current rule can lead to.
    pub fn action(&self) -> Action {
        self.policy.action.min(self.policies.action())
    }

    /// The release whose API server sends the request, or would.
    pub fn release(&self) -> Release {
        self.policies.release()
    }

    /// What stands in for the values that only a cluster can choose.
    pub fn made_up(&self) -> &'static MadeUp {
        self.made_up
    }

    /// The kinds that run pods.
    pub fn workloads(&self) -> &'a Workloads {
        self.policies.workloads()
    }

    /// The objects that were loaded beside the policies.
    pub fn loaded(&self) -> &'a LoadedObjects {
        self.policies.loaded()
    }

    /// Where a rule counts the work of its expressions.
    pub fn meter(&self) -> Meter<'a> {
        self.meter
    }

    /// Whether nobody has really submitted the object, so that its UID and requester are stand-ins.
    pub fn is_manifest(&self) -> bool {
        self.origin == Origin::Manifest
    }

    /// Whether the manifest is an object that a cluster has stored already.
    pub fn is_audit(&self) -> bool {
        self.policies.audits()
    }

    /// Where kubectl would put an object of this kind that names no namespace. It is empty for a
    /// cluster-scoped kind.
    pub fn default_namespace(&self, kind: Kind<'_>) -> &'a str {
        let is_namespaced = self.policies.discover(self.arena, kind).namespaced;
        if is_namespaced { &self.loaded().default_namespace } else { "" }
    }

    /// Whether an API server may send the changed object back, after another webhook's change.
    pub fn may_be_reinvoked(&self) -> bool {
        self.origin == Origin::Webhook && self.owner.is_none()
    }

    /// Whether this is a mirror pod that its own node submits. The pod runs whatever podgate says.
    pub fn is_mirror_from_node(&self) -> bool {
        let (user, node) = (&self.request.user, self.request.object.get("spec").get("nodeName"));
        user.name.strip_prefix("system:node:").is_some_and(|name| Some(name) == node.as_str())
            && user.groups.contains(&"system:nodes")
            && self.pod().is_some_and(|(pod, _)| pod.is_mirror())
    }

    /// Whether any exception is about this pod.
    pub fn has_exceptions(&self) -> bool {
        !self.waivers().is_empty()
    }

    /// The exception that waives `rule` for this pod or, if given, this container of it.
    pub fn exception(&self, rule: &str, container: Option<&str>) -> Option<&'a Exception> {
        self.exception_for(&Finding { rule, container, ..Finding::default() })
    }

    /// The exception that would waive a finding.
    pub fn exception_for(&self, finding: &Finding<'_>) -> Option<&'a Exception> {
        self.waiver(finding, true)
    }

    /// A finding with a formatted message.
    pub fn finding(&self, rule: &'a str, path: Path<'a>, message: impl Display) -> Finding<'a> {
        Finding::new(rule, path, self.arena.format(message))
    }

    /// The rules of one type whose policies cover the request, in order.
    pub fn covering<R: Rule>(&self) -> Answer<Vec<(&'a Policy, &'a R)>> {
        let mut covering = Vec::new();
        for &position in self.candidates()? {
            let compiled = &self.policies.compiled()[position];
            if let Some(rule) = compiled.rule_as()
                && compiled.policy.covers(self)?
            {
                covering.push((&compiled.policy, rule));
            }
        }
        Ok(covering)
    }

    /// This view, had the object been changed to `object`.
    pub fn with_object(&self, object: Value<'a>) -> Self {
        let mut view = self.clone();
        view.set_object(object);
        view
    }

    /// The view that the same rule would have of the same requester creating `pod`.
    pub fn creating(&self, pod: Value<'a>) -> Self {
        let request = self.request.for_pod(pod, None);
        Self {
            policy: self.policy,
            ..Self::new(self.arena, self.policies, self.facts, self.origin, request)
        }
    }
}

/// What only the pipeline does.
impl<'a> View<'a> {
    pub(crate) fn new(
        arena: &'a Arena,
        policies: &'a PolicySet,
        facts: &'a dyn Facts,
        origin: Origin,
        request: Request<'a>,
    ) -> Self {
        let mut view = Self {
            arena,
            facts,
            request,
            owner: None,
            submitted: None,
            previous: None,
            policies,
            origin,
            made_up: &MadeUp::USUAL,
            policy: &BUILT_IN,
            workload: policies.workloads().get(request.kind).filter(|_| request.writes()),
            template: None,
            meter: Meter(facts.time_slice()),
            namespace: Cell::new(None),
            candidates: Cell::new(None),
            waivers: Cell::new(None),
        };
        if let Some(first) = view.templates().first() {
            view.turn_to(first.path(), request.object);
        }
        view
    }

    /// Every pod template of the object.
    pub(crate) fn templates(&self) -> &'a [Node<'a>] {
        self.workload.map_or(&[], |workload| workload.templates(self.object()))
    }

    /// Makes the template at `path` the one that rules see. `submitted` is the unchanged object.
    pub(crate) fn turn_to(&mut self, path: Path<'a>, submitted: Value<'a>) {
        let is_unchanged = submitted.is_shared_with(self.request.object);
        self.template = self.pod_at(self.request.object, path);
        self.submitted = if is_unchanged { self.template } else { self.pod_at(submitted, path) };
        let is_update = self.request.operation == Operation::Update;
        self.previous = is_update.then(|| self.pod_at(self.request.old_object, path)).flatten();
        self.candidates.set(None);
        self.waivers.set(None);
    }

    pub(crate) fn set_object(&mut self, object: Value<'a>) {
        if object.is_shared_with(self.request.object) {
            return;
        }
        let labels = self.labels();
        self.request.object = object;
        let template =
            self.template.map(|pod| pod.node).or_else(|| self.templates().first().copied());
        self.template = template.and_then(|node| self.pod_at(object, node.path()));
        self.waivers.set(None);
        if self.policies.index().reads_pod_labels() && !labels.is_shared_with(self.labels()) {
            self.candidates.set(None);
        }
    }

    /// The first rule at or after `position` whose policy may cover the request.
    pub(crate) fn next_candidate(&self, position: usize) -> Answer<Option<(usize, &'a Compiled)>> {
        let candidates = self.candidates()?;
        let next = candidates.get(candidates.partition_point(|&other| other < position));
        Ok(next.map(|&position| (position, &self.policies.compiled()[position])))
    }

    /// An exception for the finding that is in force or, if `in_force` is false, has expired.
    pub(crate) fn waiver(&self, finding: &Finding<'_>, in_force: bool) -> Option<&'a Exception> {
        let waivers = if self.policy.allows_exceptions { self.waivers() } else { &[] };
        let mut waivers = waivers.iter().filter(|waiver| waiver.is_in_force == in_force);
        waivers.find(|waiver| waiver.waives(self, finding)).map(|waiver| waiver.exception)
    }

    fn candidates(&self) -> Answer<&'a [usize]> {
        if self.candidates.get().is_none() {
            self.candidates.set(Some(self.policies.index().candidates(self)?));
        }
        Ok(self.candidates.get().unwrap_or_default())
    }

    fn waivers(&self) -> &'a [Waiver<'a>] {
        let waivers =
            self.waivers.get().unwrap_or_else(|| self.policies.exceptions().waivers(self));
        self.waivers.set(Some(waivers));
        waivers
    }

    fn pod_at(&self, object: Value<'a>, path: Path<'a>) -> Option<Pod<'a>> {
        Node::root(self.arena, object).at(path).present().map(Pod::new)
    }
}
