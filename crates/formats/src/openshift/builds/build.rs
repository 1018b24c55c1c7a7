//! A Build, and the pod that carries it in its `BUILD` variable.

use podgate_document::{Arena, Node, Value, read_json};
use podgate_engine::{Event, View};
use podgate_kubernetes::patch::merge;
use podgate_kubernetes::{Container, ContainerKind, Pod};
use serde::Deserialize;

use crate::common::edits::Plan;

/// The annotation that makes a pod a build pod, and the label beside it.
pub(super) const BUILD_NAME: &str = "openshift.io/build.name";
pub(super) const BUILD_VARIABLE: &str = "BUILD";
/// A build always runs on Linux, whatever the settings say.
pub(super) const OS_LABEL: &str = "kubernetes.io/os";

/// The API server stores no larger object.
pub(super) const MAX_POD_BYTES: usize = 3 << 20;

/// The variables that may reach the privileged containers of a Docker or Source build.
const TRUSTED: &[&str] = &[
    "BUILD_LOGLEVEL",
    "GIT_SSL_NO_VERIFY",
    "GIT_LFS_SKIP_SMUDGE",
    "LANG",
    "HTTP_PROXY",
    "http_proxy",
    "HTTPS_PROXY",
    "https_proxy",
    "NO_PROXY",
    "no_proxy",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    Docker,
    Source,
    Custom,
}

#[derive(Clone, Copy)]
pub(super) struct Strategy<'a> {
    pub method: Method,
    pub node: Node<'a>,
}

impl<'a> Strategy<'a> {
    pub fn of(build: Node<'a>) -> Option<Self> {
        let all = build.get("spec").get("strategy");
        let known = [
            (Method::Docker, "dockerStrategy"),
            (Method::Source, "sourceStrategy"),
            (Method::Custom, "customStrategy"),
        ]
        .map(|(method, key)| Self { method, node: all.get(key) });
        // OpenShift gives a Docker build that has no settings empty ones.
        let bare = (all.get("type").text() == "Docker").then_some(known[0]);
        known.into_iter().find(|strategy| !strategy.node.is_null()).or(bare)
    }

    pub fn env(self) -> Node<'a> {
        self.node.get("env")
    }

    pub fn variable(self, name: &str) -> Option<&'a str> {
        merge::named(self.env().value(), name).map(|variable| variable.get("value").text())
    }

    /// Whether the build's containers get this variable of the strategy's.
    pub fn passes_on(self, variable: Value<'_>) -> bool {
        self.method == Method::Custom || TRUSTED.contains(&variable.get("name").text())
    }
}

/// The types of the fields that build settings edit, so that none is taken for unset.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct EditedFields<'a> {
    spec: Option<Box<Self>>,
    source: Option<Box<Self>>,
    git: Option<Box<Self>>,
    output: Option<Box<Self>>,
    strategy: Option<Box<Self>>,
    docker_strategy: Option<Box<Self>>,
    source_strategy: Option<Box<Self>>,
    custom_strategy: Option<Box<Self>>,
    env: Vec<Self>,
    image_labels: Vec<Self>,
    name: &'a str,
    value: &'a str,
    force_pull: bool,
    incremental: bool,
}

/// A pod whose Build has been read.
pub(super) struct BuildPod<'a> {
    pub pod: Pod<'a>,
    /// The Build, as the root of its own tree.
    pub build: Node<'a>,
    pub strategy: Option<Strategy<'a>>,
    json: &'a str,
}

impl<'a> BuildPod<'a> {
    /// The request's pod, if it is a new build pod.
    pub fn requested(view: &View<'a>) -> Option<Pod<'a>> {
        let (pod, event) = view.pod()?;
        (event == Event::Create && pod.annotations().find(BUILD_NAME).is_some()).then_some(pod)
    }

    pub fn read(pod: &Pod<'a>) -> Result<Self, String> {
        let arena = pod.node.arena();
        let first = pod.container_at(ContainerKind::Regular, 0).ok_or("pod has no containers")?;
        let variable = merge::named(first.node.value().get("env"), BUILD_VARIABLE);
        let json = variable.unwrap_or_default().get("value").text();
        if json.is_empty() {
            return Err(format!("the {BUILD_VARIABLE} environment variable is empty"));
        }
        // Each container gets a copy, which must not multiply a request into gigabytes.
        if json.len().saturating_mul(pod.containers.len()) > MAX_POD_BYTES {
            return Err(format!("a copy of {BUILD_VARIABLE} in each container would pass 3 MiB"));
        }
        let build = Node::root(arena, read_json(arena, json).map_err(|error| error.to_string())?);
        build.decode::<EditedFields>().map_err(|invalid| invalid.to_string())?;
        if build.is_null() || build.get("kind").as_str().is_some_and(|kind| kind != "Build") {
            return Err(format!("{BUILD_VARIABLE} holds no Build"));
        }
        Ok(Self { pod: *pod, build, strategy: Strategy::of(build), json })
    }

    pub fn is_custom(&self) -> bool {
        self.strategy.is_some_and(|strategy| strategy.method == Method::Custom)
    }

    pub fn image_labels(&self) -> Node<'a> {
        self.build.get("spec").get("output").get("imageLabels")
    }

    pub fn containers(&self) -> impl Iterator<Item = &'a Container<'a>> + use<'a> {
        self.pod.containers.iter().filter(|container| container.kind != ContainerKind::Ephemeral)
    }

    /// Plans for every container to hold `build`, and those of `extra` that it lacks.
    pub fn write(&self, plan: &mut Plan<'a>, build: Value<'a>, extra: &[Value<'a>]) {
        let arena = self.build.arena();
        let json = if build == self.build.value() { self.json } else { arena.format(build) };
        let variable = [named_value(arena, BUILD_VARIABLE, json)];
        for container in self.containers() {
            let env = container.node.get("env");
            let filled = merge::filled(arena, env.value(), "name", extra.iter().copied());
            plan.within(container.name)
                .set(env, merge::overridden(arena, filled, "name", &variable));
        }
    }
}

/// A variable or an image label.
pub(super) fn named_value<'a>(arena: &'a Arena, name: &'a str, value: &'a str) -> Value<'a> {
    arena.map([("name", name.into()), ("value", value.into())])
}
