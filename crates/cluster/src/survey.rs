//! Walks a cluster's workloads, its pods and whatever else policies match, and tells which workload
//! each belongs to.

use std::sync::Arc;

use anyhow::{Context, Result};
use foldhash::HashMap;
use k8s_openapi::api::core::v1::Namespace;
use kube::api::{ApiResource, GroupVersionKind, ListParams};
use kube::{Api, Client, discovery};
use podgate_document::{Arena, Value};
use podgate_engine::{PolicySet, Submitter};
use podgate_input::{Problem, Progress};
use podgate_kubernetes::MIRROR_ANNOTATION;
use podgate_kubernetes::{Kind, Operation, Workloads};
use rayon::prelude::*;

use super::coverage::{Wanted, wanted, wants_more_than_pods};
use super::discovery::discover;
use super::pages::Pages;
use super::{in_time, plainly};
use crate::runtime;

/// Kinds that only some clusters have, by group.
const EXTENSIONS: &[(&str, &str)] =
    &[("argoproj.io", "Rollout"), ("apps.openshift.io", "DeploymentConfig")];

/// Each kind comes before those that it makes, so an object's owner is known when it is met.
const BUILT_IN: &[(&str, &str)] = &[
    ("apps", "Deployment"),
    ("apps", "StatefulSet"),
    ("apps", "DaemonSet"),
    ("batch", "CronJob"),
    ("apps", "ReplicaSet"),
    ("", "ReplicationController"),
    ("batch", "Job"),
    ("", "Pod"),
];

/// A workload, or a pod that has none. These sort as a reader expects.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity {
    /// Empty for a cluster-scoped object.
    pub namespace: String,
    /// Such as `Deployment`.
    pub kind: String,
    /// Its name.
    pub name: String,
    /// Such as `apps/v1`.
    pub api_version: String,
}

/// An object of the cluster, as it would be submitted anew.
#[derive(Clone, Copy)]
pub struct Live<'a> {
    /// Holds the object.
    pub arena: &'a Arena,
    /// The object.
    pub object: Value<'a>,
    /// Whether it belongs to a workload other than itself.
    pub is_owned: bool,
    /// For a workload's pod, the user that creates it.
    pub controller: Option<&'a str>,
}

impl Live<'_> {
    /// Who would submit it, if that is known: a workload's controller, or a mirror pod's node.
    pub fn submitter(&self) -> Option<Submitter> {
        let owners = self.object.get("metadata").get("ownerReferences").items();
        let node = owners.iter().find(|owner| Kind::of(**owner).is("", "Node"));
        let is_mirror =
            self.object.get("metadata").get("annotations").find(MIRROR_ANNOTATION).is_some();
        let (user, groups) = match (self.controller, node.filter(|_| is_mirror)) {
            (Some(controller), _) => (controller.into(), Vec::new()),
            (None, Some(node)) => {
                (format!("system:node:{}", node.get("name").text()), vec!["system:nodes".into()])
            }
            (None, None) => return None,
        };
        Some(Submitter { user, groups, ..Submitter::default() })
    }
}

/// One walk over a cluster.
pub struct Survey<'a> {
    /// Reads its lists.
    pub pages: Pages<'a>,
    workloads: &'a Workloads,
    excluded_namespaces: &'a [String],
    /// The kinds of workload, owners first, and then pods.
    resources: Vec<ApiResource>,
    /// The other kinds that policies match.
    others: Vec<ApiResource>,
}

/// The workload of each object that may own others, by [`key`].
type Owners = HashMap<String, Arc<Identity>>;

impl<'a> Survey<'a> {
    /// Finds the kinds of workload to read, in one namespace or in all.
    pub fn new(
        client: &Client,
        namespace: Option<&'a str>,
        workloads: &'a Workloads,
    ) -> Result<Self> {
        let resources = runtime()
            .block_on(in_time(served_resources(client, workloads)))?
            .map_err(plainly)
            .context("cannot reach the cluster")?;
        // A mistyped namespace lists as an empty one, and would pass any audit.
        if let Some(name) = namespace {
            let found =
                runtime().block_on(in_time(Api::<Namespace>::all(client.clone()).get_opt(name)))?;
            anyhow::ensure!(!matches!(found, Ok(None)), "namespace \"{name}\" not found");
        }
        let pages = Pages::new(client.clone(), namespace);
        Ok(Self { pages, workloads, excluded_namespaces: &[], resources, others: Vec::new() })
    }

    /// Also reads every other kind that `policies` match.
    pub fn and_matched_by(self, policies: &PolicySet) -> Result<Self> {
        let matched =
            matched_resources(&self.pages.client, policies, self.pages.namespace.is_some());
        let mut others = runtime().block_on(matched)?;
        others.retain(|other| !self.resources.iter().any(|known| is_same_kind(known, other)));
        Ok(Self { others, ..self })
    }

    /// Leaves these namespaces out.
    pub fn excluding(self, excluded_namespaces: &'a [String]) -> Self {
        Self { excluded_namespaces, ..self }
    }

    /// Runs `visit` on each object, in parallel, and hands `gather` its result with the object's
    /// workload. A workload comes before what it owns. Returns the kinds that could not be listed.
    pub fn run<T: Send>(
        &self,
        visit: impl Fn(Live<'_>) -> T + Sync,
        mut gather: impl FnMut(Arc<Identity>, T),
    ) -> Result<Vec<Problem>> {
        let (mut owners, mut problems) = (Owners::default(), Vec::new());
        for resource in self.resources.iter().chain(&self.others) {
            let is_other = self.others.contains(resource);
            let is_pod = resource.kind == "Pod";
            let noun = if is_pod { "pods" } else { "objects" };
            let mut progress = None;
            let listed = self.pages.each(resource, &ListParams::default(), |page| {
                let total = page.remaining.map(|remaining| page.items.len() + remaining);
                let progress = progress.get_or_insert_with(|| Progress::start(noun, total));
                let met = page.items.par_iter().map_init(Arena::new, |arena, &item| {
                    arena.reset();
                    let (workload, live) = self.meet(arena, resource, item, &owners);
                    (workload, live.filter(|live| !self.is_excluded(live.object)).map(&visit))
                });
                let met: Vec<_> = met.collect();
                for ((workload, result), item) in met.into_iter().zip(page.items) {
                    if !is_pod && !is_other {
                        let kind = Kind::new(&resource.api_version, &resource.kind);
                        let name = item.get("metadata").get("name").text();
                        owners.insert(key(&workload.namespace, kind, name), Arc::clone(&workload));
                    }
                    if let Some(result) = result {
                        gather(workload, result);
                    }
                }
                progress.advance(page.items.len());
            });
            match listed.context("cannot be listed") {
                Ok(()) => {}
                Err(error) if is_pod => return Err(error.context("pods")),
                Err(error) => {
                    problems.push(Problem::of_file(resource.plural.clone(), format!("{error:#}")));
                }
            }
        }
        Ok(problems)
    }

    /// As in a webhook's `namespaceSelector`, a Namespace counts as being in itself.
    fn is_excluded(&self, object: Value<'_>) -> bool {
        let key = if Kind::of(object).is("", "Namespace") { "name" } else { "namespace" };
        self.excluded_namespaces.iter().any(|name| name == object.get("metadata").get(key).text())
    }

    /// The item's workload, and the item unless it is only that workload's history.
    fn meet<'i>(
        &'i self,
        arena: &'i Arena,
        resource: &'i ApiResource,
        item: Value<'i>,
        owners: &Owners,
    ) -> (Arc<Identity>, Option<Live<'i>>) {
        let (metadata, is_pod) = (item.get("metadata"), resource.kind == "Pod");
        let namespace = metadata.get("namespace").text();
        let identity = |object: Value<'_>, name: Value<'_>| {
            let [kind, api_version] =
                ["kind", "apiVersion"].map(|key| object.get(key).text().into());
            Arc::new(Identity {
                namespace: namespace.into(),
                kind,
                name: name.text().into(),
                api_version,
            })
        };
        let object = resubmitted(arena, resource, item);
        let owner = controlling_owner(metadata).filter(|_| !self.others.contains(resource));
        let listed = owner.and_then(|owner| {
            owners.get(&key(namespace, Kind::of(owner), owner.get("name").text()))
        });
        let (workload, is_owned) = match (listed, owner) {
            (Some(workload), _) if is_history(item) => return (Arc::clone(workload), None),
            (Some(workload), _) => (Arc::clone(workload), true),
            (None, Some(owner)) if is_pod => (identity(owner, owner.get("name")), true),
            _ => (identity(object, metadata.get("name")), false),
        };
        let maker = owner.filter(|_| is_pod).and_then(|owner| self.workloads.get(Kind::of(owner)));
        let controller = maker.map(|maker| maker.controller(arena).name);
        (workload, Some(Live { arena, object, is_owned, controller }))
    }
}

/// The kinds of workload that this cluster has, owners first.
async fn served_resources(
    client: &Client,
    workloads: &Workloads,
) -> kube::Result<Vec<ApiResource>> {
    let served = client.list_api_groups().await?.groups;
    let mut resources = Vec::new();
    for (group, kind) in workloads.added().chain(EXTENSIONS.iter().copied()) {
        let is_new = |known: &ApiResource| known.group != group || known.kind != kind;
        if served.iter().any(|served| served.name == group)
            && resources.iter().all(is_new)
            && !BUILT_IN.contains(&(group, kind))
        {
            let found = discovery::group(client, group).await?.resources_by_stability();
            let mut found = found.into_iter().map(|(resource, _)| resource);
            resources.extend(found.find(|resource| resource.kind == kind));
        }
    }
    let built_in = BUILT_IN.iter().map(|(group, kind)| GroupVersionKind::gvk(group, "v1", kind));
    resources.extend(built_in.map(|kind| ApiResource::from_gvk(&kind)));
    Ok(resources)
}

/// The kinds whose objects some policy judges as they are written, each in one version.
async fn matched_resources(
    client: &Client,
    policies: &PolicySet,
    in_namespace: bool,
) -> Result<Vec<ApiResource>> {
    let served = if wants_more_than_pods(policies) { discover(client).await? } else { Vec::new() };
    let mut resources = Vec::new();
    for Wanted { served, path, operation, .. } in wanted(policies, &served) {
        if operation == Operation::Create
            && path == served.resource.plural
            && served.allows("list")
            && (served.is_namespaced || !in_namespace)
            && !resources.iter().any(|known| is_same_kind(known, &served.resource))
        {
            resources.push(served.resource.clone());
        }
    }
    Ok(resources)
}

fn is_same_kind(a: &ApiResource, b: &ApiResource) -> bool {
    a.group == b.group && a.kind == b.kind
}

/// A mirror pod's controller is its Node, which is no workload.
fn controlling_owner(metadata: Value<'_>) -> Option<Value<'_>> {
    let mut owners = metadata.get("ownerReferences").items().iter().copied();
    owners.find(|owner| owner.get("controller").is_true() && !Kind::of(*owner).is("", "Node"))
}

/// An owner reference reaches only within its own namespace.
fn key(namespace: &str, kind: Kind<'_>, name: &str) -> String {
    [namespace, kind.group, kind.name, name].join("/")
}

/// An old revision, a finished Job or a finished pod: none will ask for admission again.
fn is_history(object: Value<'_>) -> bool {
    let status = object.get("status");
    let ends_job = |condition: &Value<'_>| {
        ["Complete", "Failed"].contains(&condition.get("type").text())
            && condition.get("status").text() == "True"
    };
    match object.get("spec").find("containers") {
        Some(_) => ["Succeeded", "Failed"].contains(&status.get("phase").text()),
        None => {
            object.get("spec").get("replicas") == Value::Int(0)
                || status.get("conditions").items().iter().any(ends_job)
        }
    }
}

/// The item with the kind that a list leaves out, and without what the cluster added once it was
/// admitted: its status, its field managers, and the node that the scheduler chose.
fn resubmitted<'a>(arena: &'a Arena, resource: &'a ApiResource, item: Value<'a>) -> Value<'a> {
    let without = |map: Value<'a>, unwanted| {
        arena.map(map.entries().iter().copied().filter(|&(key, _)| key != unwanted))
    };
    // A binding has no field manager, so a `nodeName` that has one was written by the author.
    let managers = item.get("metadata").get("managedFields").items();
    let sets_node =
        |manager: &Value| manager.get("fieldsV1").get("f:spec").find("f:nodeName").is_some();
    let was_scheduled =
        resource.kind == "Pod" && !managers.is_empty() && !managers.iter().any(sets_node);
    let fields = item.entries().iter().filter_map(|&(key, value)| match key {
        "apiVersion" | "kind" | "status" => None,
        "metadata" => Some((key, without(value, "managedFields"))),
        "spec" if was_scheduled => Some((key, without(value, "nodeName"))),
        _ => Some((key, value)),
    });
    let kind = [("apiVersion", resource.api_version.as_str()), ("kind", resource.kind.as_str())];
    arena.map(kind.into_iter().map(|(key, value)| (key, value.into())).chain(fields))
}
