//! The kinds that a survey reads.

use anyhow::Result;
use kube::api::{ApiResource, GroupVersionKind};
use kube::{Client, discovery};
use podgate_engine::{Phase, PolicySet};
use podgate_kubernetes::{Operation, Workloads};

use crate::coverage::{Wanted, wanted, wants_more_than_pods};
use crate::discovery::discover;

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

/// A kind that is no workload, and that a policy matches.
pub struct Matched {
    pub resource: ApiResource,
    /// Whether each policy that matches it is limited to some namespaces.
    pub is_for_tenants_only: bool,
}

/// The kinds of workload that this cluster has, owners first.
pub async fn served_resources(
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
pub async fn matched_resources(
    client: &Client,
    policies: &PolicySet,
    in_namespace: bool,
) -> Result<Vec<Matched>> {
    let served = if wants_more_than_pods(policies) { discover(client).await? } else { Vec::new() };
    let is_judged = |want: &Wanted<'_>| {
        want.is_audited && want.phase != Phase::Mutate && want.operation == Operation::Create
    };
    let is_listable = |Wanted { served, path, .. }: &Wanted<'_>| {
        *path == served.resource.plural
            && served.allows("list")
            && (served.is_namespaced || !in_namespace)
    };
    let mut matched = Vec::<Matched>::new();
    for want in wanted(policies, &served).filter(is_judged).filter(is_listable) {
        let (resource, is_for_tenants_only) = (&want.served.resource, !want.namespaces.is_empty());
        match matched.iter_mut().find(|known| is_same_kind(&known.resource, resource)) {
            Some(known) => known.is_for_tenants_only &= is_for_tenants_only,
            None => matched.push(Matched { resource: resource.clone(), is_for_tenants_only }),
        }
    }
    Ok(matched)
}

pub fn is_same_kind(a: &ApiResource, b: &ApiResource) -> bool {
    a.group == b.group && a.kind == b.kind
}
