//! Thin views of a pod or a pod template. Every part keeps its path in the object that holds it.

use podgate_document::{Draft, Node};

/// The annotation that marks a kubelet's copy of a static pod.
pub const MIRROR_ANNOTATION: &str = "kubernetes.io/config.mirror";

/// A pod or a pod template.
#[derive(Clone, Copy, Debug)]
pub struct Pod<'a> {
    /// The whole of it.
    pub node: Node<'a>,
    /// Its `metadata`.
    pub metadata: Node<'a>,
    /// Its `spec`.
    pub spec: Node<'a>,
    /// `spec.securityContext`.
    pub security: Node<'a>,
    /// Init, regular and ephemeral containers, in that order.
    pub containers: &'a [Container<'a>],
}

/// One container of a pod.
#[derive(Clone, Copy, Debug)]
pub struct Container<'a> {
    /// The whole of it.
    pub node: Node<'a>,
    /// The list that it is in.
    pub kind: ContainerKind,
    /// Its name.
    pub name: &'a str,
    /// The container's own `securityContext`.
    pub security: Node<'a>,
}

/// Which of a pod's lists a container is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ContainerKind {
    /// `initContainers`, sidecars included.
    Init,
    /// `containers`.
    Regular,
    /// `ephemeralContainers`.
    Ephemeral,
}

impl ContainerKind {
    /// The list in a pod's spec that holds such containers.
    pub fn field(self) -> &'static str {
        match self {
            Self::Init => "initContainers",
            Self::Regular => "containers",
            Self::Ephemeral => "ephemeralContainers",
        }
    }
}

impl<'a> Pod<'a> {
    /// A view of anything with a pod's `metadata` and `spec`.
    pub fn new(node: Node<'a>) -> Self {
        let spec = node.get("spec");
        let kinds = [ContainerKind::Init, ContainerKind::Regular, ContainerKind::Ephemeral];
        let containers = kinds.into_iter().flat_map(|kind| {
            spec.get(kind.field()).items().map(move |node| Container {
                node,
                kind,
                name: node.value().get("name").text(),
                security: node.get("securityContext"),
            })
        });
        Self {
            node,
            metadata: node.get("metadata"),
            spec,
            security: spec.get("securityContext"),
            containers: node.arena().collect(containers),
        }
    }

    /// `metadata.labels`.
    pub fn labels(&self) -> Node<'a> {
        self.metadata.get("labels")
    }

    /// `metadata.annotations`.
    pub fn annotations(&self) -> Node<'a> {
        self.metadata.get("annotations")
    }

    /// Each of `spec.volumes`.
    pub fn volumes(&self) -> impl Iterator<Item = Node<'a>> + Clone + use<'a> {
        self.spec.get("volumes").items()
    }

    /// The first container of that name, init containers first.
    pub fn container(&self, name: &str) -> Option<&'a Container<'a>> {
        self.containers.iter().find(|container| container.name == name)
    }

    /// The container at `index` of one list.
    pub fn container_at(&self, kind: ContainerKind, index: usize) -> Option<&'a Container<'a>> {
        self.containers.iter().filter(|container| container.kind == kind).nth(index)
    }

    /// Whether `spec.os` says Windows.
    pub fn is_windows(&self) -> bool {
        self.spec.value().get("os").get("name").text() == "windows"
    }

    /// Whether it claims to be a kubelet's mirror pod.
    pub fn is_mirror(&self) -> bool {
        self.annotations().find(MIRROR_ANNOTATION).is_some()
    }

    /// A field of the container's security context or, where that is unset, of the pod's.
    pub fn effective(&self, container: &Container<'a>, field: &'a str) -> Node<'a> {
        container.security.get(field).present().unwrap_or_else(|| self.security.get(field))
    }
}

impl<'a> Container<'a> {
    /// The `image` field.
    pub fn image(&self) -> Node<'a> {
        self.node.get("image")
    }

    /// Sets the image in a draft of the object that holds this container.
    pub fn set_image(&self, draft: &mut Draft<'a>, image: &'a str) {
        draft.set(self.image().path(), image);
    }
}
