//! What a rule declares about itself. Webhook rules, permissions and the index follow from it.

use podgate_kubernetes::{Operation, Request, glob};

use crate::Phase;

/// What a rule must be called for, and what it reads.
#[derive(Clone, Debug)]
pub struct Needs {
    /// It is called for these requests and no others. By default, for pods and workloads.
    pub requests: Vec<Requests>,
    /// The cluster's objects that it may read, besides the request's Namespace.
    pub look_ups: Vec<LookUp>,
    /// Kinds that it reads only among the loaded and the checked objects, and never in a cluster.
    pub given_kinds: Vec<Target>,
    /// Whether it may ask what a user is allowed to do.
    pub asks_authorizer: bool,
    /// The keys of a pod's labels and annotations whose changes it judges, where `*` stands for
    /// any text. A Binding that carries one is judged as an update of its pod.
    pub guards: Vec<String>,
    /// Whether it may read any field, `managedFields` included.
    pub whole_object: bool,
    /// Whether its changes can depend on a name, a UID or the requester. `whole_object` implies it.
    pub reads_identity: bool,
    /// Whether what a LimitRange, a ServiceAccount or a class gives a pod can satisfy it. The webhook
    /// then looks those up before it denies a workload.
    pub reads_cluster_defaults: bool,
    /// What it does with the pod that a workload would make.
    pub future_pod: FuturePod,
    /// Whether an audit reads the kinds in `requests` for it, beside pods and workloads.
    pub audits_other_kinds: bool,
    /// Whether it only predicts what the API server does by itself. The webhook leaves it out.
    pub predicts_api_server: bool,
}

impl Default for Needs {
    fn default() -> Self {
        Self {
            requests: vec![Requests::PODS],
            look_ups: Vec::new(),
            given_kinds: Vec::new(),
            asks_authorizer: false,
            guards: Vec::new(),
            whole_object: false,
            reads_identity: false,
            reads_cluster_defaults: false,
            future_pod: FuturePod::Always,
            audits_other_kinds: true,
            predicts_api_server: false,
        }
    }
}

/// Some of the requests that an API server can send.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requests {
    /// What they are for.
    pub target: Target,
    /// Empty for the object itself, and `*` for it and every subresource.
    pub subresource: String,
    /// Empty for every operation.
    pub operations: Vec<Operation>,
    /// The API version that the policy is written for, if it names one.
    pub version: Option<String>,
    /// Whether the rule changes them, judges them, or both.
    pub phase: Phase,
}

/// Some kinds of object, in any version. In each name, `*` stands for any text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// Pods, their subresources and workloads, as they are created or updated.
    Pods,
    /// By the kind of the request's object.
    Kind {
        /// The API group.
        group: String,
        /// Such as `ConfigMap`.
        kind: String,
    },
    /// By the resource that the request is sent to.
    Resource {
        /// The API group.
        group: String,
        /// Such as `configmaps`.
        resource: String,
    },
}

/// Objects that a rule may read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LookUp {
    /// Their kind or resource.
    pub target: Target,
    /// The one namespace that it reads, if there is only one.
    pub namespace: Option<String>,
    /// The only names that it reads, if they are known.
    pub names: Vec<String>,
    /// Whether it lists and watches them, rather than getting one at a time.
    pub watches: bool,
}

/// What a rule does with the pod that a workload would make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FuturePod {
    /// Changes and judges it, so that a workload whose pods would be denied is denied.
    Always,
    /// Changes it, but judges it only for a manifest: in a cluster, the original waits for the pod.
    OnFiles,
    /// Is not called for it.
    Never,
}

impl Target {
    /// One kind.
    pub fn kind(group: &str, kind: &str) -> Self {
        Self::Kind { group: group.into(), kind: kind.into() }
    }

    /// One resource.
    pub fn resource(group: &str, resource: &str) -> Self {
        Self::Resource { group: group.into(), resource: resource.into() }
    }
}

impl Requests {
    /// Pods and workloads.
    pub const PODS: Self = Self {
        target: Target::Pods,
        subresource: String::new(),
        operations: Vec::new(),
        version: None,
        phase: Phase::Both,
    };

    /// The requests for `target`'s `subresource`, with one of `operations`.
    pub fn new(target: Target, subresource: &str, operations: &[Operation]) -> Self {
        Self {
            target,
            subresource: subresource.into(),
            operations: operations.into(),
            ..Self::PODS
        }
    }

    /// Writes of the built-in workloads, for a rule that changes those rather than their pods.
    pub fn to_change_workloads() -> impl Iterator<Item = Self> {
        let apps =
            ["daemonsets", "deployments", "replicasets", "statefulsets"].map(|name| ("apps", name));
        let others = [("", "replicationcontrollers"), ("batch", "cronjobs"), ("batch", "jobs")];
        let writes =
            |(group, name)| Self::writes(Target::resource(group, name)).during(Phase::Mutate);
        apps.into_iter().chain(others).map(writes)
    }

    /// Creating and updating `target`.
    pub fn writes(target: Target) -> Self {
        Self::new(target, "", &[Operation::Create, Operation::Update])
    }

    /// The same requests, for one phase.
    pub fn during(self, phase: Phase) -> Self {
        Self { phase, ..self }
    }

    /// Whether `request` is one of these. `is_workload` tells that it writes a pod or a workload.
    pub(crate) fn include(&self, request: &Request<'_>, is_workload: bool) -> bool {
        let (group, name, actual) = match &self.target {
            Target::Pods => return is_workload,
            Target::Kind { group, kind } => (group, kind, request.kind),
            Target::Resource { group, resource } => (group, resource, request.resource),
        };
        glob::matches(name, actual.name)
            && glob::matches(group, actual.group)
            && glob::matches(&self.subresource, request.subresource)
            && (self.operations.is_empty() || self.operations.contains(&request.operation))
    }
}

impl LookUp {
    /// Gets single objects of a kind, in any namespace.
    pub fn get(group: &str, kind: &str) -> Self {
        Self {
            target: Target::kind(group, kind),
            namespace: None,
            names: Vec::new(),
            watches: false,
        }
    }

    /// Watches a kind, in every namespace.
    pub fn watch(group: &str, kind: &str) -> Self {
        Self { watches: true, ..Self::get(group, kind) }
    }
}
