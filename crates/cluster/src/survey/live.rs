//! One object of a cluster, as it would be submitted anew.

use anyhow::{Context, Result};
use kube::Client;
use kube::api::{ApiResource, DynamicObject, GetParams};
use kube::core::{Request, Resource};
use podgate_document::{Arena, Value};
use podgate_engine::Submitter;
use podgate_kubernetes::{Kind, MIRROR_ANNOTATION, Workloads};

use crate::discovery::{Served, discover};
use crate::names::is_segment;
use crate::{in_time, plainly};

/// What kubectl calls pods and the built-in workloads, less any final `s`.
const TYPES: &[&str] = &[
    "pod",
    "po",
    "deployment",
    "deploy",
    "statefulset",
    "sts",
    "daemonset",
    "ds",
    "replicaset",
    "rs",
    "replicationcontroller",
    "rc",
    "job",
    "cronjob",
    "cj",
];

/// An object as kubectl names it: `deployment/web`, or `rollouts.argoproj.io/web`.
pub struct LiveName<'a> {
    resource: &'a str,
    group: Option<&'a str>,
    name: &'a str,
}

impl<'a> LiveName<'a> {
    /// None for text that is more likely a path or a rule id.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (kind, name) = text.split_once('/')?;
        let (resource, group) =
            kind.split_once('.').map_or((kind, None), |(own, group)| (own, Some(group)));
        let lower = resource.to_lowercase();
        let is_type =
            [&*lower, lower.trim_end_matches('s')].iter().any(|word| TYPES.contains(word))
                || (!resource.is_empty() && group.is_some_and(|group| group.contains('.')));
        let is_file = [".yaml", ".yml", ".json"].iter().any(|ending| name.ends_with(ending));
        (is_type && !is_file && is_segment(name)).then_some(Self { resource, group, name })
    }

    /// Its resource, and its JSON as the cluster stores it.
    pub async fn fetch(&self, client: &Client, namespace: &str) -> Result<(ApiResource, String)> {
        let served = discover(client).await.context("cannot reach the cluster")?;
        let found = served.into_iter().find(|served| served.is_preferred && self.is_of(served));
        let Served { resource, is_namespaced, .. } =
            found.with_context(|| format!("the cluster has no resource `{}`", self.resource))?;
        let path = DynamicObject::url_path(&resource, is_namespaced.then_some(namespace));
        let request = Request::new(path).get(self.name, &GetParams::default())?;
        let text = in_time(client.request_text(request)).await?.map_err(plainly);
        Ok((resource, text.with_context(|| format!("in namespace {namespace}"))?))
    }

    fn is_of(&self, Served { resource, short_names, .. }: &Served) -> bool {
        let mut names = [&resource.plural, &resource.kind].into_iter().chain(short_names);
        names.any(|name| name.eq_ignore_ascii_case(self.resource))
            && self.group.is_none_or(|group| group == resource.group)
    }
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

impl<'a> Live<'a> {
    /// Takes an object of `resource`, as the cluster stores it.
    pub fn new(
        arena: &'a Arena,
        resource: &'a ApiResource,
        item: Value<'a>,
        workloads: &'a Workloads,
    ) -> Self {
        let owner = controlling_owner(item.get("metadata")).filter(|_| resource.kind == "Pod");
        let maker = owner.and_then(|owner| workloads.get(Kind::of(owner)));
        let controller = maker.map(|maker| maker.controller(arena).name);
        Self { arena, object: resubmitted(arena, resource, item), is_owned: false, controller }
    }

    /// Who would submit it, if that is known: a workload's controller, or a mirror pod's node.
    pub fn submitter(&self) -> Option<Submitter> {
        let owners = self.object.get("metadata").get("ownerReferences").items();
        let node = owners.iter().find(|owner| {
            Kind::of(**owner).is("", "Node")
                && owner.get("name") == self.object.get("spec").get("nodeName")
        });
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

/// A mirror pod's controller is its Node, which is no workload.
pub fn controlling_owner(metadata: Value<'_>) -> Option<Value<'_>> {
    let mut owners = metadata.get("ownerReferences").items().iter().copied();
    owners.find(|owner| owner.get("controller").is_true() && !Kind::of(*owner).is("", "Node"))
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
