//! What a rule sees of a request, and how it answers.

use std::cell::Cell;
use std::sync::LazyLock;

use foldhash::HashSet;
use podgate_document::{Arena, Draft, Node, Path, Value};
use podgate_kubernetes::{Container, ContainerKind, Kind, Operation, Pod, Request, Workload};

use crate::facts::Answer;
use crate::policy::{Exception, Policy};
use crate::{Action, Decision, Facts, Finding, Origin, PolicySet};

/// The policy of the type check, which comes before any rule.
pub(crate) static TYPE_CHECK: LazyLock<Policy> = LazyLock::new(|| Policy::named(""));

/// What is happening to a pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Event {
    /// The pod is being created, or is the one that a workload's template would become.
    Create,
    Update,
    EphemeralContainers,
    Resize,
    Status,
}

pub(crate) struct Context<'a> {
    pub arena: &'a Arena,
    pub policies: &'a PolicySet,
    pub facts: &'a dyn Facts,
    pub origin: Origin,
    /// The request. Its object has the changes made so far: set it with [`Self::replace`].
    pub request: Request<'a>,
    /// For the pod that a template would become, the request for its workload.
    pub owner: Option<Request<'a>>,
    pub workload: Option<Workload<'a>>,
    /// The policy of the rule being run.
    pub policy: &'a Policy,
    pub decision: Decision<'a>,
    /// The pod or template as it was submitted, and before that if this is an update.
    pub submitted: Option<Pod<'a>>,
    pub previous: Option<Pod<'a>>,
    template: Option<Pod<'a>>,
    namespace: Cell<Option<Value<'a>>>,
    /// Those that cover the pod, with its labels as they now are.
    exceptions: Cell<Option<&'a [&'a Exception]>>,
}

impl<'a> Context<'a> {
    pub fn new(
        arena: &'a Arena,
        policies: &'a PolicySet,
        facts: &'a dyn Facts,
        origin: Origin,
        request: Request<'a>,
    ) -> Self {
        let workload = policies.workloads().get(request.kind).filter(|_| request.writes());
        let pod_in =
            |object| workload?.templates(Node::root(arena, object)).first().copied().map(Pod::new);
        let template = pod_in(request.object);
        Self {
            arena,
            policies,
            facts,
            origin,
            request,
            owner: None,
            workload,
            policy: &TYPE_CHECK,
            decision: Decision {
                object: request.object,
                judged: workload.is_some(),
                ..Decision::default()
            },
            submitted: template,
            previous: pod_in(request.old_object).filter(|_| request.operation == Operation::Update),
            template,
            namespace: Cell::new(None),
            exceptions: Cell::new(None),
        }
    }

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

    /// The Pod, or the pod template where it stands in a workload.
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

    pub fn draft(&self) -> Draft<'a> {
        Draft::new(self.request.object)
    }

    /// Makes `draft` the object that later rules see.
    pub fn apply(&mut self, draft: &Draft<'a>) {
        self.replace(draft.finish(self.arena));
    }

    pub fn replace(&mut self, object: Value<'a>) {
        if !object.is_shared_with(self.request.object) {
            self.request.object = object;
            self.exceptions.set(None);
            self.template = self
                .workload
                .and_then(|kind| kind.templates(self.object()).first().copied())
                .map(Pod::new);
        }
    }

    /// The most that a finding of the current rule can lead to.
    pub fn action(&self) -> Action {
        self.policy.action.min(self.policies.action())
    }

    /// The exception that waives `rule` for this pod or, if given, this container of it.
    pub fn exception(&self, rule: &str, container: Option<&str>) -> Option<&'a Exception> {
        if !self.policy.allows_exceptions {
            return None;
        }
        let covering = self.exceptions.get().unwrap_or_else(|| {
            self.arena.collect(self.policies.exceptions().iter().filter(|e| e.covers(self)))
        });
        self.exceptions.set(Some(covering));
        covering.iter().copied().find(|exception| exception.waives(rule, container))
    }

    /// Records a finding under the current policy, its action and any exception.
    pub fn report(&mut self, mut finding: Finding<'a>) {
        if finding.policy.is_empty() {
            finding.policy = &self.policy.name;
        }
        finding.action = finding.action.min(self.action());
        if let Some(exception) = self.exception(finding.rule, finding.container) {
            let first_use =
                !self.decision.findings.iter().rev().any(|f| f.exception == Some(&exception.name));
            if first_use && let Some(notice) = exception.expiry_notice(self.arena, self.facts.now())
            {
                self.decision.findings.push(notice);
            }
            (finding.action, finding.exception) = (Action::Audit, Some(exception.name.as_str()));
        }
        self.decision.judged = true;
        self.decision.findings.push(finding);
    }

    /// A finding with a formatted message, to [`report`](Self::report).
    pub fn finding(
        &self,
        rule: &'a str,
        path: Path<'a>,
        message: impl std::fmt::Display,
    ) -> Finding<'a> {
        Finding::new(rule, path, self.arena.format(message))
    }
}
