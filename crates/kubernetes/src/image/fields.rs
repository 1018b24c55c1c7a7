//! Every place where an object names an image.

use podgate_document::{Draft, Invalid, Node, Value};

use super::Reference;
use crate::{ContainerKind, Kind, Pod, Workloads};

/// The kind of a plain reference, which is the only kind that a pod can hold.
pub const DOCKER_IMAGE: &str = "DockerImage";
/// The kind of a reference to a tag of an OpenShift image stream.
pub const STREAM_TAG: &str = "ImageStreamTag";
/// The kind of a reference to one image of a stream.
pub const STREAM_IMAGE: &str = "ImageStreamImage";

const STRATEGIES: [&str; 3] = ["customStrategy", "dockerStrategy", "sourceStrategy"];

/// A field that names an image.
#[derive(Clone, Copy, Debug)]
pub struct ImageField<'a> {
    /// The text of the reference.
    pub image: Node<'a>,
    /// What runs or mounts the image.
    pub holder: Holder<'a>,
}

/// What a field that names an image belongs to.
#[derive(Clone, Copy, Debug)]
pub enum Holder<'a> {
    /// A container, by its name.
    Container(ContainerKind, &'a str),
    /// An `image` volume, by its name.
    Volume(&'a str),
    /// The `from` of a build's source image at this index.
    BuildSource(usize, Node<'a>),
    /// The `from` of a build's strategy.
    BuildStrategy(Node<'a>),
}

/// What a field points at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target<'a> {
    /// The kind of the reference, such as [`STREAM_TAG`].
    pub kind: &'a str,
    /// Its namespace, if it names one.
    pub namespace: &'a str,
    /// The name of the image, tag or stream.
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
        let in_build = Self::among(Kind::of(object.value()), None, object);
        workloads.pods(object).flat_map(|pod| Self::in_pod(&pod)).chain(in_build).collect()
    }

    /// Those of an object whose pod, if it has one, has been found.
    pub fn among(kind: Kind<'_>, pod: Option<Pod<'a>>, object: Node<'a>) -> Vec<Self> {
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

    /// What the field refers to.
    pub fn target(&self) -> Target<'a> {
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

    /// The image, if the field is a plain reference and a valid one.
    pub fn reference(&self) -> Option<Reference<'a>> {
        let target = self.target();
        (target.kind == DOCKER_IMAGE).then(|| Reference::parse(target.name).ok())?
    }

    /// Makes the field a plain reference. There is no way to write any other kind.
    pub fn set(&self, draft: &mut Draft<'a>, image: &'a str) {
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
}

/// Whether a kind is OpenShift's Build or BuildConfig.
pub fn is_build(kind: Kind<'_>) -> bool {
    matches!((kind.group, kind.name), ("build.openshift.io" | "", "Build" | "BuildConfig"))
}

/// The wrongly typed fields on the way to a build's images, which would hide them.
pub fn build_type_errors<'a>(kind: Kind<'_>, object: Node<'a>) -> Vec<Invalid<'a>> {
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
