//! Every place where an object names an image, and which of them a request changes.

use foldhash::{HashMap, HashSet};
use podgate_document::{Draft, Invalid, Node, Value};

use crate::context::{Context, Event};
use crate::{ContainerKind, Kind, Operation, Pod, Workloads};

/// The kind of a plain reference, which is the only kind that a pod can hold.
pub(super) const DOCKER_IMAGE: &str = "DockerImage";
pub(super) const STREAM_TAG: &str = "ImageStreamTag";
pub(super) const STREAM_IMAGE: &str = "ImageStreamImage";

const STRATEGIES: [&str; 3] = ["customStrategy", "dockerStrategy", "sourceStrategy"];

/// A field that names an image.
#[derive(Clone, Copy, Debug)]
pub struct ImageField<'a> {
    /// The text of the reference.
    pub image: Node<'a>,
    pub holder: Holder<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Holder<'a> {
    Container(ContainerKind, &'a str),
    Volume(&'a str),
    /// The `from` of a build's source image at this index.
    BuildSource(usize, Node<'a>),
    /// The `from` of a build's strategy.
    BuildStrategy(Node<'a>),
}

/// What a field points at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Target<'a> {
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
}

impl<'a> ImageField<'a> {
    /// Those of init, regular and ephemeral containers, then of image volumes.
    pub fn in_pod(pod: &Pod<'a>) -> impl Iterator<Item = Self> + use<'a> {
        let containers = pod.containers.iter().map(|container| Self {
            image: container.image(),
            holder: Holder::Container(container.kind, container.name),
        });
        let volumes = pod.volumes().filter_map(|volume| {
            let image = volume.get("image").present()?.get("reference");
            Some(Self { image, holder: Holder::Volume(volume.get("name").text()) })
        });
        containers.chain(volumes)
    }

    /// Those of any workload, Build or BuildConfig.
    pub fn in_object(workloads: &'a Workloads, object: Node<'a>) -> Vec<Self> {
        Self::among(Kind::of(object.value()), workloads.pod(object), object)
    }

    fn among(kind: Kind<'_>, pod: Option<Pod<'a>>, object: Node<'a>) -> Vec<Self> {
        match pod {
            Some(pod) => Self::in_pod(&pod).collect(),
            None if is_build(kind) => Self::in_build(object.get("spec")).collect(),
            None => Vec::new(),
        }
    }

    fn in_build(spec: Node<'a>) -> impl Iterator<Item = Self> {
        let sources = spec.get("source").get("images").items().enumerate();
        let sources = sources.map(|(index, source)| {
            let from = source.get("from");
            Self { image: from.get("name"), holder: Holder::BuildSource(index, from) }
        });
        sources.chain(STRATEGIES.into_iter().filter_map(move |strategy| {
            let from = spec.get("strategy").get(strategy).get("from").present()?;
            Some(Self { image: from.get("name"), holder: Holder::BuildStrategy(from) })
        }))
    }

    /// The name of the container that holds the field, if one does.
    pub fn container(&self) -> Option<&'a str> {
        if let Holder::Container(_, name) = self.holder { Some(name) } else { None }
    }

    /// Whether the field names an OpenShift image stream, as only a build's can.
    pub fn names_stream(&self) -> bool {
        matches!(self.target().kind, STREAM_TAG | STREAM_IMAGE)
    }

    pub(super) fn target(&self) -> Target<'a> {
        let name = self.image.text();
        let Some(from) = self.build_from() else {
            return Target { kind: DOCKER_IMAGE, namespace: "", name };
        };
        let kind = match from.get("kind").value() {
            Value::Null | Value::Str("") => STREAM_TAG,
            kind => kind.text(),
        };
        Target { kind, namespace: from.get("namespace").text(), name }
    }

    /// Makes the field a plain reference. There is no way to write any other kind.
    pub(super) fn set(&self, draft: &mut Draft<'a>, image: &'a str) {
        draft.set(self.image.path(), image);
        if let Some(from) = self.build_from() {
            draft.set(from.get("kind").path(), DOCKER_IMAGE);
            draft.remove(from.get("namespace").path());
        }
    }

    fn build_from(&self) -> Option<Node<'a>> {
        match self.holder {
            Holder::BuildSource(_, from) | Holder::BuildStrategy(from) => Some(from),
            Holder::Container(..) | Holder::Volume(_) => None,
        }
    }

    /// What tells the field from the others across an update, in which lists can be reordered.
    fn place(&self) -> (&'static str, &'a str) {
        match self.holder {
            Holder::Container(_, name) => ("container", name),
            Holder::Volume(name) => ("volume", name),
            Holder::BuildSource(..) => ("source", ""),
            Holder::BuildStrategy(_) => ("strategy", ""),
        }
    }
}

pub(super) fn is_build(kind: Kind<'_>) -> bool {
    matches!((kind.group, kind.name), ("build.openshift.io" | "", "Build" | "BuildConfig"))
}

/// The wrongly typed fields on the way to a build's images, which would hide them.
pub(crate) fn build_type_errors<'a>(kind: Kind<'_>, object: Node<'a>) -> Vec<Invalid<'a>> {
    if !is_build(kind) {
        return Vec::new();
    }
    let spec = object.get("spec");
    let (source, strategy) = (spec.get("source"), spec.get("strategy"));
    let (map, list, text) = (Value::Map(&[]), Value::List(&[]), Value::Str(""));
    let holders = source.get("images").items().chain(STRATEGIES.map(|name| strategy.get(name)));
    let references = holders.flat_map(|holder| {
        let from = holder.get("from");
        let fields = ["kind", "namespace", "name"].map(|key| (from.get(key), text));
        [(holder, map), (from, map)].into_iter().chain(fields)
    });
    let outer = [(spec, map), (source, map), (strategy, map), (source.get("images"), list)];
    let errors = outer.into_iter().chain(references).filter_map(|(node, like)| {
        let (expected, found) = (like.type_name(), node.present()?.value().type_name());
        (expected != found)
            .then(|| node.invalid(format_args!("expected {expected}, found {found}")))
    });
    errors.take(crate::api::MAX_TYPE_ERRORS).collect()
}

/// The image fields of the request's object, as it now stands.
pub(super) fn all<'a>(cx: &Context<'a>) -> Vec<ImageField<'a>> {
    if !cx.request.writes() || !matches!(cx.request.subresource, "" | "ephemeralcontainers") {
        return Vec::new();
    }
    let mut fields = ImageField::among(cx.request.kind, cx.template(), cx.object());
    if has_image_trigger(cx) {
        fields.retain(|field| field.container().is_none() || !field.image.text().trim().is_empty());
    }
    fields
}

/// Those of [`all`] that the request adds or changes.
pub(super) fn changed<'a>(cx: &Context<'a>) -> Vec<ImageField<'a>> {
    let mut fields = all(cx);
    if cx.previous.is_none() && cx.request.operation != Operation::Update {
        return fields;
    }
    let old_object = Node::root(cx.arena, cx.request.old_object);
    let old = ImageField::among(cx.request.kind, cx.previous, old_object);
    let old: HashSet<_> = old.iter().map(|field| (field.place(), field.target())).collect();
    // A template's pod has had podgate's changes and the old template has not.
    let written = cx.owner.and(cx.submitted).into_iter().flat_map(|pod| ImageField::in_pod(&pod));
    let written: HashMap<_, _> = written.map(|field| (field.place(), field.target())).collect();
    fields.retain(|field| {
        let target = written.get(&field.place()).copied().unwrap_or_else(|| field.target());
        !old.contains(&(field.place(), target))
    });
    fields
}

/// Whether the API server lets this request change the field.
pub(super) fn is_writable(cx: &Context<'_>, field: &ImageField<'_>) -> bool {
    let Some((pod, event)) = cx.pod() else {
        let is_immutable = matches!(cx.request.kind.name, "Build" | "Job");
        return !(is_immutable && cx.request.operation == Operation::Update);
    };
    !pod.is_mirror()
        && match field.holder {
            _ if event == Event::Create => true,
            Holder::Container(ContainerKind::Ephemeral, _) => event == Event::EphemeralContainers,
            Holder::Container(..) => event == Event::Update,
            _ => false,
        }
}

/// A DeploymentConfig leaves an image blank for a trigger to fill in, by an update that is judged.
fn has_image_trigger(cx: &Context<'_>) -> bool {
    let workload = cx.owner.as_ref().unwrap_or(&cx.request);
    workload.kind.name == "DeploymentConfig"
        && workload.object.get("spec").get("triggers").items().iter().any(|trigger| {
            !trigger.get("imageChangeParams").get("containerNames").items().is_empty()
        })
}
