//! Which of an object's images a request changes, and which it may change.

use foldhash::HashSet;
use podgate_document::Node;
use podgate_engine::{Event, View};
use podgate_kubernetes::image::{Holder, ImageField};
use podgate_kubernetes::{ContainerKind, Operation};

/// The image fields of the request's object, as it now stands.
pub(crate) fn all<'a>(view: &View<'a>) -> Vec<ImageField<'a>> {
    if !view.request.writes() || !matches!(view.request.subresource, "" | "ephemeralcontainers") {
        return Vec::new();
    }
    let mut fields = ImageField::among(view.request.kind, view.template(), view.object());
    if view.owner.is_some() || view.pod().is_none() {
        fields.retain(|field| !is_placeholder(field));
    }
    if has_image_trigger(view) {
        fields.retain(|field| field.container().is_none() || !field.image.text().trim().is_empty());
    }
    fields
}

/// Those of [`all`] that the request adds or changes.
pub(crate) fn changed<'a>(view: &View<'a>) -> Vec<ImageField<'a>> {
    let mut fields = all(view);
    if view.request.operation != Operation::Update {
        return fields;
    }
    let old_object = Node::root(view.arena, view.request.old_object);
    let old = ImageField::among(view.request.kind, view.previous, old_object);
    let old: HashSet<_> = old.iter().map(|field| (place(field), field.target())).collect();
    fields.retain(|field| !old.contains(&(place(field), field.target())));
    fields
}

/// What tells a field from the others across an update, in which lists can be reordered.
fn place<'a>(field: &ImageField<'a>) -> (&'static str, &'a str) {
    match field.holder {
        Holder::Container(_, name) => ("container", name),
        Holder::Volume(name) => ("volume", name),
        Holder::BuildSource(..) => ("source", ""),
        Holder::BuildStrategy(_) => ("strategy", ""),
    }
}

/// The fields that the API server lets a request change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Writable {
    All,
    /// Init and regular ones.
    Containers,
    EphemeralContainers,
    Nothing,
}

impl Writable {
    pub fn of(view: &View<'_>) -> Self {
        let is_frozen = view.request.operation == Operation::Update
            && matches!(view.request.kind.name, "Build" | "Job");
        match view.pod() {
            None if is_frozen => Self::Nothing,
            Some((pod, _)) if pod.is_mirror() && !view.is_mirror_from_node() => Self::Nothing,
            None | Some((_, Event::Create)) => Self::All,
            Some((_, Event::Update)) => Self::Containers,
            Some((_, Event::EphemeralContainers)) => Self::EphemeralContainers,
            Some((_, Event::Resize | Event::Status)) => Self::Nothing,
        }
    }

    pub fn includes(self, field: &ImageField<'_>) -> bool {
        match field.holder {
            _ if self == Self::All => true,
            Holder::Container(ContainerKind::Ephemeral, _) => self == Self::EphemeralContainers,
            Holder::Container(..) => self == Self::Containers,
            _ => false,
        }
    }
}

/// Whether the image is the word that Istio replaces as it injects a pod.
pub(crate) fn is_placeholder(field: &ImageField<'_>) -> bool {
    field.container().is_some() && field.image.text() == "auto"
}

/// Whether the node must already have the image, under the very name that is written.
pub(crate) fn is_never_pulled(view: &View<'_>, field: &ImageField<'_>) -> bool {
    let Some((holder, _)) = field.image.path().split_last() else { return false };
    let holder = view.request.object.at(holder);
    ["imagePullPolicy", "pullPolicy"].iter().any(|key| holder.get(key).text() == "Never")
}

/// A DeploymentConfig leaves an image blank for a trigger to fill in, by an update that is judged.
fn has_image_trigger(view: &View<'_>) -> bool {
    let workload = view.owner.as_ref().unwrap_or(&view.request);
    workload.kind.name == "DeploymentConfig"
        && workload.object.get("spec").get("triggers").items().iter().any(|trigger| {
            !trigger.get("imageChangeParams").get("containerNames").items().is_empty()
        })
}

/// The rule of an image that cannot be parsed.
pub const INVALID: &str = "images/invalid";
