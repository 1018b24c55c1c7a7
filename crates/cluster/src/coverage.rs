//! From the requests that rules declare to the resources of one cluster.

use podgate_engine::{Phase, PolicySet, Requests, Target};
use podgate_kubernetes::{Operation, glob};

use crate::discovery::Served;

/// What keeps a cluster alive, or lets it recover, as API groups and resources.
const SYSTEM: &[(&str, &str)] = &[
    ("", "endpoints"),
    ("", "events"),
    ("", "nodes*"),
    ("", "serviceaccounts/token"),
    ("*", "*/status"),
    ("apiregistration.k8s.io", "*"),
    ("authentication.k8s.io", "*"),
    ("authorization.k8s.io", "*"),
    ("certificates.k8s.io", "*"),
    ("coordination.k8s.io", "*"),
    ("discovery.k8s.io", "*"),
    ("events.k8s.io", "*"),
    ("flowcontrol.apiserver.k8s.io", "*"),
    ("podgate.dev", "*"),
    ("storage.k8s.io", "csinodes"),
];
const CONNECTIONS: [&str; 4] = ["attach", "exec", "portforward", "proxy"];

/// One operation on one resource that a rule must be called for.
pub struct Wanted<'a> {
    /// Whether it changes the object, judges it, or both.
    pub phase: Phase,
    /// The namespaces that the rule is limited to, if it is.
    pub namespaces: &'a [String],
    /// Whether an audit should read the resource for the rule.
    pub is_audited: bool,
    /// The resource, in a version that the rule reads.
    pub served: &'a Served,
    /// Such as `services` or `pods/exec`.
    pub path: String,
    /// The operation.
    pub operation: Operation,
    /// Whether the cluster needs it to work while podgate is down. No `*` stands for such a one.
    pub is_system: bool,
}

/// Some requests, and what matters of the rule that declares them.
struct Declared<'a> {
    requests: Requests,
    namespaces: &'a [String],
    is_audited: bool,
}

/// Each rule's requests for anything but pods and the built-in workloads, which podgate always gets.
fn declared(policies: &PolicySet) -> impl Iterator<Item = Declared<'_>> {
    let rules = policies.compiled().iter().filter(|rule| !rule.needs.predicts_api_server);
    let own = rules.flat_map(|rule| {
        let (namespaces, is_audited) =
            (&*rule.policy.scope.namespaces, rule.needs.audits_other_kinds);
        let beyond_pods =
            rule.needs.requests.iter().filter(|requests| requests.target != Target::Pods);
        beyond_pods.map(move |requests| Declared {
            requests: requests.clone(),
            namespaces,
            is_audited,
        })
    });
    own.chain(policies.workloads().added().map(|(group, kind)| {
        let requests = Requests::writes(Target::kind(group, kind)).during(Phase::Validate);
        Declared { requests, namespaces: &[], is_audited: true }
    }))
}

/// Whether [`wanted`] could give anything, so that discovery is worth its cost.
pub fn wants_more_than_pods(policies: &PolicySet) -> bool {
    declared(policies).next().is_some()
}

/// What the policies must be called for, of what the cluster serves.
pub fn wanted<'a>(
    policies: &'a PolicySet,
    served: &'a [Served],
) -> impl Iterator<Item = Wanted<'a>> {
    declared(policies).flat_map(move |declared| {
        let namespaces = declared.namespaces;
        // A tenant's policy must not put podgate in the way of cluster-scoped objects.
        let is_in_reach = |served: &&Served| {
            namespaces.is_empty() || served.is_namespaced || served.resource.plural == "namespaces"
        };
        served.iter().filter(is_in_reach).flat_map(move |served| wanted_of(&declared, served))
    })
}

fn wanted_of<'a>(declared: &Declared<'a>, served: &'a Served) -> Vec<Wanted<'a>> {
    let Declared { ref requests, namespaces, is_audited } = *declared;
    let (resource, mut wanted) = (&served.resource, Vec::new());
    if requests.version.as_ref().is_some_and(|version| !glob::matches(version, &resource.version)) {
        return wanted;
    }
    let subresources = served.subresources.iter().filter_map(|sub| {
        let kind = sub.response_kind.as_ref()?;
        let group = kind.group.as_deref().unwrap_or_default();
        Some((sub.subresource.as_deref()?, (group, kind.kind.as_deref()?), &sub.verbs))
    });
    let own = ("", (&*resource.group, &*resource.kind), &served.verbs);
    for (subresource, kind, verbs) in [own].into_iter().chain(subresources) {
        let (patterns, actual) = match &requests.target {
            Target::Kind { group, kind: name } => ((group, name), kind),
            Target::Resource { group, resource: name } => {
                ((group, name), (&*resource.group, &*resource.plural))
            }
            Target::Pods => continue,
        };
        if !(glob::matches(patterns.1, actual.1)
            && glob::matches(patterns.0, actual.0)
            && glob::matches(&requests.subresource, subresource))
        {
            continue;
        }
        let path = [&resource.plural, subresource].join("/").trim_end_matches('/').to_owned();
        let is_system = SYSTEM
            .iter()
            .any(|(group, own)| glob::matches(group, &resource.group) && glob::matches(own, &path));
        let is_named = !patterns.1.contains('*')
            && (subresource.is_empty() || subresource == requests.subresource);
        let operations = operations(subresource, verbs)
            .filter(|operation| {
                requests.operations.is_empty() || requests.operations.contains(operation)
            })
            .filter(|_| is_named || !is_system);
        wanted.extend(operations.map(|operation| Wanted {
            phase: requests.phase,
            is_audited,
            namespaces,
            served,
            path: path.clone(),
            operation,
            is_system,
        }));
    }
    wanted
}

/// The operations that admission can see of a resource with these verbs.
fn operations(subresource: &str, verbs: &[String]) -> impl Iterator<Item = Operation> {
    let is_connection = CONNECTIONS.contains(&subresource);
    let writes = |verb: &str| !is_connection && verbs.iter().any(|own| own == verb);
    [
        (Operation::Create, writes("create")),
        (Operation::Update, writes("update") || writes("patch")),
        (Operation::Delete, writes("delete")),
        (Operation::Connect, is_connection),
    ]
    .into_iter()
    .filter_map(|(operation, is_possible)| is_possible.then_some(operation))
}
