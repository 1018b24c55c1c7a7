//! The admission plugins that every cluster runs on a new pod, in the API server's order and words.
//!
//! The server runs [`mutate`] before any webhook, and once more if a webhook has changed the pod.
//! It runs [`validate`] on the final pod.

mod limit_ranger;
mod priority;
mod runtime_class;
mod service_account;

use podgate_document::{Arena, Invalid, Node, Value};

pub use self::service_account::may_pull_with;
use crate::api::edit::Edit;
use crate::api::{MadeUp, with_defaults};
use crate::{Kind, MIRROR_ANNOTATION, Release};

/// The kind that sets a namespace's default and extreme resources.
pub const LIMIT_RANGE: Kind = Kind::core("LimitRange");
/// The kind that gives a pod its token and pull secrets.
pub const SERVICE_ACCOUNT: Kind = Kind::core("ServiceAccount");
/// The kind that gives a pod its priority.
pub const PRIORITY_CLASS: Kind =
    Kind { group: "scheduling.k8s.io", version: "v1", name: "PriorityClass" };
/// The kind that gives a pod its overhead, and says where it can run.
pub const RUNTIME_CLASS: Kind = Kind { group: "node.k8s.io", version: "v1", name: "RuntimeClass" };
/// Every kind that the plugins read.
pub const KINDS: [Kind; 4] = [LIMIT_RANGE, SERVICE_ACCOUNT, PRIORITY_CLASS, RUNTIME_CLASS];

/// The annotation in which LimitRanger says what it has set.
pub const LIMIT_RANGER_ANNOTATION: &str = "kubernetes.io/limit-ranger";

/// What is known of an object that a pod names.
#[derive(Clone, Copy, Debug, Default)]
pub enum Lookup<'a> {
    /// Here it is.
    Found(Value<'a>),
    /// The cluster has none, so the pod is refused.
    Missing,
    /// The cluster may have one. It is taken to have no settings.
    #[default]
    Unknown,
}

/// Where the plugins get their objects. `namespace` is empty for a cluster-scoped kind.
pub trait Source<'a> {
    /// Why there is no answer yet.
    type Error;

    /// One object.
    fn get(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Result<Lookup<'a>, Self::Error>;

    /// All that are known of a kind, by name.
    fn list(&self, kind: Kind<'_>, namespace: &str) -> Result<Vec<Value<'a>>, Self::Error>;
}

/// The objects that bear on one pod. By default none is known.
#[derive(Clone, Copy, Debug, Default)]
pub struct Objects<'a> {
    limit_ranges: &'a [Value<'a>],
    /// The pod's ServiceAccount.
    pub service_account: Lookup<'a>,
    /// The class that the pod names or, if it names none, the cluster's default.
    priority_class: Lookup<'a>,
    runtime_class: Lookup<'a>,
}

impl<'a> Objects<'a> {
    /// Looks up what a defaulted pod needs. Every question is asked before an error is returned,
    /// so that the answers can be fetched together.
    pub fn of<S: Source<'a>>(
        arena: &'a Arena,
        release: Release,
        pod: Value<'a>,
        source: &S,
    ) -> Result<Self, S::Error> {
        let (spec, namespace) = (pod.get("spec"), pod.get("metadata").get("namespace").text());
        let decode = |object| with_defaults(arena, release, object);
        let get = |kind, namespace, name| match source.get(kind, namespace, name)? {
            Lookup::Found(object) => Ok(Lookup::Found(decode(object))),
            other => Ok(other),
        };
        let limit_ranges = source.list(LIMIT_RANGE, namespace);
        let service_account = get(SERVICE_ACCOUNT, namespace, service_account::name(spec));
        let priority_class = match spec.get("priorityClassName").text() {
            "" => source.list(PRIORITY_CLASS, "").map(|classes| {
                priority::default_of(&classes)
                    .map_or(Lookup::Missing, |it| Lookup::Found(decode(it)))
            }),
            name if priority::built_in(name).is_some() => Ok(Lookup::Unknown),
            name => get(PRIORITY_CLASS, "", name),
        };
        let runtime_class = match spec.get("runtimeClassName").as_str() {
            Some(name) => get(RUNTIME_CLASS, "", name),
            None => Ok(Lookup::Unknown),
        };
        Ok(Self {
            limit_ranges: arena.collect(limit_ranges?.into_iter().map(decode)),
            service_account: service_account?,
            priority_class: priority_class?,
            runtime_class: runtime_class?,
        })
    }
}

/// A built-in plugin that can refuse a pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "they go by their names in Kubernetes")]
pub enum Plugin {
    LimitRanger,
    ServiceAccount,
    Priority,
    RuntimeClass,
}

/// Why a plugin refuses a pod, and the field at fault.
pub type Refusal<'a> = (Plugin, Invalid<'a>);

/// Whether a pod is one that a cluster has stored, and so has been through the plugins.
pub fn have_run(pod: Value<'_>) -> bool {
    !pod.get("metadata").get("uid").is_null() && !pod.get("spec").get("priority").is_null()
}

/// A new, defaulted pod with the plugins' changes. What a plugin would refuse it leaves as it is,
/// for [`validate`] to report.
pub fn mutate<'a>(
    arena: &'a Arena,
    release: Release,
    made_up: &MadeUp,
    objects: &Objects<'a>,
    pod: Value<'a>,
) -> Value<'a> {
    let is_mirror = pod.get("metadata").get("annotations").find(MIRROR_ANNOTATION).is_some();
    Edit::apply(arena, release, pod, |pod| {
        for &range in objects.limit_ranges {
            limit_ranger::mutate(pod, range);
        }
        pod.within("spec", |spec| {
            if !is_mirror {
                service_account::mutate(spec, objects.service_account, made_up);
            }
            priority::mutate(spec, objects.priority_class);
            tolerate_unready_nodes(spec);
            if let Lookup::Found(class) = objects.runtime_class {
                runtime_class::mutate(spec, class);
            }
        });
    })
}

/// Why the plugins refuse a pod that they have mutated.
pub fn validate<'a>(objects: &Objects<'a>, pod: Node<'a>) -> Vec<Refusal<'a>> {
    let spec = pod.get("spec");
    let is_mirror = pod.get("metadata").get("annotations").find(MIRROR_ANNOTATION).is_some();
    let limits = objects.limit_ranges.iter().flat_map(|&range| limit_ranger::validate(spec, range));
    let account =
        if is_mirror { None } else { service_account::validate(pod, objects.service_account) };
    let priority = priority::validate(spec, objects.priority_class);
    let runtime = runtime_class::validate(spec, objects.runtime_class);
    (limits.map(|fault| (Plugin::LimitRanger, fault)))
        .chain(account.map(|fault| (Plugin::ServiceAccount, fault)))
        .chain(priority.map(|fault| (Plugin::Priority, fault)))
        .chain(runtime.into_iter().map(|fault| (Plugin::RuntimeClass, fault)))
        .collect()
}

/// The DefaultTolerationSeconds plugin.
fn tolerate_unready_nodes(spec: &mut Edit<'_>) {
    for taint in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
        let is_tolerated = spec.get("tolerations").items().iter().any(|toleration| {
            [taint, ""].contains(&toleration.get("key").text())
                && ["NoExecute", ""].contains(&toleration.get("effect").text())
        });
        if !is_tolerated {
            let toleration = spec.arena.map([
                ("key", taint.into()),
                ("operator", "Exists".into()),
                ("effect", "NoExecute".into()),
                ("tolerationSeconds", 300.into()),
            ]);
            spec.append("tolerations", &[toleration]);
        }
    }
}
