//! Walks a cluster's workloads, its pods and whatever else policies match, and tells which workload
//! each belongs to.

mod kinds;
mod live;

use std::sync::Arc;

use anyhow::{Context, Result};
use foldhash::HashMap;
use k8s_openapi::api::core::v1::Namespace;
use kube::api::{ApiResource, ListParams};
use kube::{Api, Client};
use podgate_document::{Arena, Value};
use podgate_engine::PolicySet;
use podgate_input::{Problem, Progress};
use podgate_kubernetes::{Kind, Workloads};
use rayon::prelude::*;

use self::kinds::{Matched, is_same_kind, matched_resources, served_resources};
use self::live::controlling_owner;
pub use self::live::{Live, LiveName};
use crate::pages::Pages;
use crate::{in_time, plainly, runtime};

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

/// One walk over a cluster.
pub struct Survey<'a> {
    /// Reads its lists.
    pub pages: Pages<'a>,
    workloads: &'a Workloads,
    excluded_namespaces: &'a [String],
    /// The kinds of workload, owners first, and then pods.
    resources: Vec<ApiResource>,
    /// The other kinds that policies match.
    others: Vec<Matched>,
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
        others.retain(|other| {
            !self.resources.iter().any(|known| is_same_kind(known, &other.resource))
        });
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
        let workloads = self.resources.iter().map(|resource| (resource, None));
        for (resource, other) in
            workloads.chain(self.others.iter().map(|other| (&other.resource, Some(other))))
        {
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
                    if !is_pod && other.is_none() {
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
                // A tenant's policy must not keep everybody's reports from being written.
                Err(error) if other.is_some_and(|other| other.is_for_tenants_only) => {
                    anstream::eprintln!("note: {} are not judged: {error:#}", resource.plural);
                }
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
        let live = Live::new(arena, resource, item, self.workloads);
        let owner = controlling_owner(metadata).filter(|_| self.resources.contains(resource));
        let listed = owner.and_then(|owner| {
            owners.get(&key(namespace, Kind::of(owner), owner.get("name").text()))
        });
        let (workload, is_owned) = match (listed, owner) {
            (Some(workload), _) if is_history(item) => return (Arc::clone(workload), None),
            (Some(workload), _) => (Arc::clone(workload), true),
            (None, Some(owner)) if is_pod => (identity(owner, owner.get("name")), true),
            _ => (identity(live.object, metadata.get("name")), false),
        };
        (workload, Some(Live { is_owned, ..live }))
    }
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
