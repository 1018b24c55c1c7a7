//! The pod that a Build's strategy calls for, before any settings.

use std::collections::BTreeMap;

use podgate_document::{Invalid, Node, Value, read_json};
use podgate_kubernetes::{Kind, go, names};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::build::{BUILD_NAME, EditedFields, Method, OS_LABEL, Strategy};
use super::{env, volumes};
use crate::common::edits::as_label_value;

/// The image that runs Docker and Source builds, unless another is given.
pub const BUILDER_IMAGE: &str = "quay.io/openshift/origin-docker-builder:latest";
const API_VERSION: &str = "build.openshift.io/v1";
const WEEK_IN_SECONDS: i64 = 7 * 24 * 60 * 60;

/// What OpenShift's build controller knows beside the Build.
#[derive(Clone, Debug)]
pub struct Options {
    /// The namespace of a Build that names none.
    pub namespace: String,
    /// The image that runs Docker and Source builds.
    pub builder_image: String,
    /// Whether the Build's service account may run as root, and so may a Source build's image.
    pub allows_root: bool,
}

/// The fields of a Build's `spec` that its pod's layout depends on.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec<'a> {
    service_account: &'a str,
    node_selector: BTreeMap<&'a str, &'a str>,
    completion_deadline_seconds: Option<i64>,
}

/// A container of a build pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    GitClone,
    ExtractImageContent,
    ManageDockerfile,
    Build,
}

/// A Build, as what decides its pod's containers and volumes.
pub(super) struct Layout<'a, 'o> {
    pub name: &'a str,
    pub spec: Node<'a>,
    pub strategy: Strategy<'a>,
    typed: Spec<'a>,
    pub options: &'o Options,
}

pub(super) fn from_strategy<'a>(
    build: Node<'a>,
    options: &Options,
) -> Result<Value<'a>, Invalid<'a>> {
    let (arena, kind) = (build.arena(), Kind::of(build.value()));
    if !kind.is("build.openshift.io", "Build") && !kind.is("", "Build") {
        let found = format_args!("expected a {API_VERSION} Build, found {}", kind.name);
        return Err(build.get("kind").invalid(found));
    }
    build.decode::<EditedFields>()?;
    let (name, namespace) =
        (build.get("metadata").get("name"), build.get("metadata").get("namespace"));
    if let Some(why) = names::subdomain(name.text()).first() {
        return Err(name.invalid(format_args!("a valid name is required: {why}")));
    }
    let place = namespace.as_str().filter(|it| !it.is_empty()).unwrap_or(&options.namespace);
    let placed = build.with(arena, namespace.path(), arena.str(place));
    let build = Node::root(arena, placed.with(arena, build.get("apiVersion").path(), API_VERSION));

    let (name, spec) = (name.text(), build.get("spec"));
    let strategy = Strategy::of(build).ok_or_else(|| {
        spec.get("strategy").invalid(format_args!(
            "no supported build strategy defined for Build {place}/{name}: only Docker, Source \
             and Custom builds have a pod"
        ))
    })?;
    let layout = Layout { name, spec, strategy, typed: spec.decode()?, options };
    let pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": layout.metadata(build.value().get("metadata")),
        "spec": layout.pod_spec(build.value())?,
    });
    read_json(arena, arena.format(pod)).map_err(|error| build.invalid(error))
}

/// `base-suffix`, with a hash in place of what does not fit in `most` bytes.
pub(super) fn suffixed(base: &str, suffix: &str, most: usize) -> String {
    if base.len() + 1 + suffix.len() <= most {
        return format!("{base}-{suffix}");
    }
    let fnv = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    let hash = base.bytes().fold(0x811c_9dc5, fnv);
    let kept = &base[..base.floor_char_boundary(most.saturating_sub(suffix.len() + 10))];
    format!("{}-{hash:08x}-{suffix}", kept.trim_end_matches('.'))
}

impl<'a> Layout<'a, '_> {
    pub fn source(&self, field: &'a str) -> Node<'a> {
        self.spec.get("source").get(field)
    }

    pub fn is_custom(&self) -> bool {
        self.strategy.method == Method::Custom
    }

    fn is_privileged(&self) -> bool {
        self.strategy.variable("BUILD_PRIVILEGED").and_then(go::parse_bool) != Some(false)
    }

    /// `build` is the Build's own metadata.
    fn metadata(&self, build: Value<'_>) -> Json {
        let mut metadata = json!({
            "name": suffixed(self.name, "build", 253),
            "namespace": build.get("namespace"),
            "labels": {BUILD_NAME: as_label_value(self.name)},
            "annotations": {BUILD_NAME: self.name},
        });
        if !self.is_privileged() {
            let annotations = &mut metadata["annotations"];
            annotations["io.openshift.builder"] = json!("");
            annotations["io.kubernetes.cri-o.Devices"] = json!("/dev/fuse:rwm");
            annotations["io.kubernetes.cri-o.userns-mode"] = json!("auto:size=65536");
        }
        // The API server refuses an owner without a UID, which only a stored Build has.
        if !build.get("uid").text().is_empty() {
            metadata["ownerReferences"] = json!([{
                "apiVersion": API_VERSION, "kind": "Build", "name": self.name,
                "uid": build.get("uid"), "controller": true,
            }]);
        }
        metadata
    }

    fn pod_spec(&self, build: Value<'a>) -> Result<Json, Invalid<'a>> {
        let Spec { service_account, node_selector, completion_deadline_seconds } = &self.typed;
        let mut spec = json!({
            "serviceAccountName": if service_account.is_empty() { "builder" } else { service_account },
            "restartPolicy": "Never",
            "activeDeadlineSeconds": completion_deadline_seconds.unwrap_or(WEEK_IN_SECONDS),
            "nodeSelector": node_selector,
        });
        spec["nodeSelector"][OS_LABEL] = json!("linux");

        let (env, mounts) = (env::shared(self, build)?, volumes::mounts(self)?);
        let container = |step| {
            let mut container = self.container(step)?;
            let mut env: Vec<_> = env.iter().map(|variable| json!(variable)).collect();
            let mut mounted = Vec::new();
            for mount in mounts.iter().filter(|mount| mount.steps.contains(&step)) {
                env.extend(mount.variables());
                mounted.push(mount.in_container());
            }
            (container["env"], container["volumeMounts"]) = (json!(env), json!(mounted));
            Ok(container)
        };
        if !self.is_custom() {
            spec["initContainers"] = self.init_steps().map(container).collect::<Result<_, _>>()?;
        }
        spec["containers"] = json!([container(Step::Build)?]);
        spec["volumes"] = volumes::declared(&mounts);
        Ok(spec)
    }

    /// Those of a Docker or Source build.
    fn init_steps(&self) -> impl Iterator<Item = Step> {
        let has = |field| !self.source(field).is_null();
        let steps = [
            (Step::GitClone, has("git") || has("binary")),
            (Step::ExtractImageContent, self.source("images").items().len() > 0),
            (Step::ManageDockerfile, true),
        ];
        steps.into_iter().filter_map(|(step, is_needed)| is_needed.then_some(step))
    }

    /// The step that receives the source.
    fn fetching_step(&self) -> Step {
        if self.is_custom() { Step::Build } else { Step::GitClone }
    }

    fn container(&self, step: Step) -> Result<Json, Invalid<'a>> {
        let name = match (step, self.strategy.method) {
            (Step::GitClone, _) => "git-clone",
            (Step::ExtractImageContent, _) => "extract-image-content",
            (Step::ManageDockerfile, _) => "manage-dockerfile",
            (Step::Build, Method::Docker) => "docker-build",
            (Step::Build, Method::Source) => "sti-build",
            (Step::Build, Method::Custom) => "custom-build",
        };
        let mut container = if self.is_custom() {
            let image = self.strategy.node.get("from").get("name");
            if image.text().is_empty() {
                return Err(image.invalid("a Custom build needs the image that runs it"));
            }
            json!({"name": name, "image": image.value()})
        } else {
            let image = &self.options.builder_image;
            json!({"name": name, "image": image, "args": [format!("openshift-{name}")]})
        };
        let is_forced = self.is_custom() && self.strategy.node.get("forcePull").is_true();
        container["imagePullPolicy"] = json!(if is_forced { "Always" } else { "IfNotPresent" });
        container["terminationMessagePolicy"] = json!("FallbackToLogsOnError");
        container["securityContext"] = self.security_context(step);
        if let Some(resources) = self.spec.get("resources").present() {
            container["resources"] = json!(resources.value());
        }
        if step == self.fetching_step() && !self.source("binary").is_null() {
            (container["stdin"], container["stdinOnce"]) = (json!(true), json!(true));
        }
        Ok(container)
    }

    fn security_context(&self, step: Step) -> Json {
        match step {
            Step::GitClone | Step::ManageDockerfile => json!({
                "privileged": false, "runAsUser": 0, "runAsGroup": 0,
                "seccompProfile": {"type": "RuntimeDefault"},
                "capabilities": {"drop": ["ALL"], "add": ["CHOWN", "DAC_OVERRIDE"]},
            }),
            _ if self.is_privileged() => json!({
                "privileged": true, "runAsUser": 0, "runAsGroup": 0,
                "seccompProfile": {"type": "Unconfined"},
            }),
            _ => json!({
                "privileged": false,
                "seccompProfile": {"type": "Unconfined"},
                "capabilities": {"add": ["CAP_SETFCAP"], "drop": ["CAP_KILL", "CAP_MKNOD"]},
            }),
        }
    }

    pub fn exposes_docker_socket(&self) -> bool {
        self.is_custom() && self.strategy.node.get("exposeDockerSocket").is_true()
    }
}
