//! Which of an object's images a request changes, and which it may change.

use foldhash::{HashMap, HashSet};
use podgate_document::Node;
use podgate_kubernetes::image::{Holder, ImageField};
use podgate_kubernetes::{ContainerKind, Operation};

use crate::context::{Context, Event};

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
    let old: HashSet<_> = old.iter().map(|field| (place(field), field.target())).collect();
    let is_new = |field: &ImageField<'a>| !old.contains(&(place(field), field.target()));
    // A template's pod has had podgate's changes and the old template has not, so the template as
    // written is compared. Containers without names share a place, and change together.
    let mut is_written_anew = HashMap::<_, bool>::default();
    for field in cx.owner.and(cx.submitted).iter().flat_map(ImageField::in_pod) {
        *is_written_anew.entry(place(&field)).or_default() |= is_new(&field);
    }
    fields.retain(|field| {
        is_written_anew.get(&place(field)).copied().unwrap_or_else(|| is_new(field))
    });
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
pub(super) enum Writable {
    All,
    /// Init and regular ones.
    Containers,
    EphemeralContainers,
    Nothing,
}

impl Writable {
    pub fn of(cx: &Context<'_>) -> Self {
        let is_frozen = cx.request.operation == Operation::Update
            && matches!(cx.request.kind.name, "Build" | "Job");
        match cx.pod() {
            None if is_frozen => Self::Nothing,
            Some((pod, _)) if pod.is_mirror() => Self::Nothing,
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

/// A DeploymentConfig leaves an image blank for a trigger to fill in, by an update that is judged.
fn has_image_trigger(cx: &Context<'_>) -> bool {
    let workload = cx.owner.as_ref().unwrap_or(&cx.request);
    workload.kind.name == "DeploymentConfig"
        && workload.object.get("spec").get("triggers").items().iter().any(|trigger| {
            !trigger.get("imageChangeParams").get("containerNames").items().is_empty()
        })
}
