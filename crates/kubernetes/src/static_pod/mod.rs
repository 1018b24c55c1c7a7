//! What a kubelet makes of a manifest: the static pod that it runs, and the mirror pod that it
//! publishes.

mod changes;
mod references;
mod uid;

use jiff::Timestamp;
use podgate_document::{Draft, Invalid, Node, Value};

use crate::patch::merge;
use crate::{Kind, MIRROR_ANNOTATION, Pod, Release, annotations, api, validation};

const HASH: &str = "kubernetes.io/config.hash";
const SOURCE: &str = "kubernetes.io/config.source";
const SEEN: &str = "kubernetes.io/config.seen";
/// The annotations that are the kubelet's own, whatever a new version of the pod says.
const LOCAL: [&str; 3] = [SOURCE, SEEN, MIRROR_ANNOTATION];

/// A kubelet, and where it reads a manifest from.
#[derive(Clone, Copy, Debug)]
pub struct Kubelet<'a> {
    /// Its release, which decides the defaults and what it refuses.
    pub release: Release,
    /// The name of its node.
    pub node: &'a str,
    /// Where it finds the manifest.
    pub source: Source<'a>,
    /// When it first read the manifest.
    pub seen: Option<Timestamp>,
}

/// Where a kubelet finds a manifest.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// At this path.
    File(&'a str),
    /// At this URL.
    Url(&'a str),
}

/// Why a kubelet would not run a manifest.
#[derive(Clone, Debug)]
pub enum Rejection<'a> {
    /// It is no valid pod.
    Invalid(Invalid<'a>),
    /// It refers to an API object, which a static pod cannot read.
    Refers(Invalid<'a>),
}

/// A pod as a kubelet runs it.
#[derive(Clone, Copy, Debug)]
pub struct StaticPod<'a> {
    pod: Node<'a>,
    release: Release,
    /// Whether the manifest gives the UID, which is otherwise a hash.
    has_written_uid: bool,
}

impl<'a> From<Invalid<'a>> for Rejection<'a> {
    fn from(invalid: Invalid<'a>) -> Self {
        Self::Invalid(invalid)
    }
}

impl<'a> Kubelet<'a> {
    /// The pod that the kubelet would run for a manifest.
    pub fn read(&self, manifest: Node<'a>) -> Result<StaticPod<'a>, Rejection<'a>> {
        let pod = self.prepared(manifest)?;
        let view = Pod::new(pod.pod);
        validate(self.release, &view)?;
        // Until 1.34 such a pod was started, and only its mirror pod was refused.
        let reference = references::first(&view).filter(|_| self.release >= Release::v1(34));
        reference.map_or(Ok(pod), |found| Err(Rejection::Refers(found)))
    }

    /// An earlier version of a pod: its manifest, or the static or mirror pod that was made of it.
    pub fn recall(&self, previous: Node<'a>) -> Result<StaticPod<'a>, Invalid<'a>> {
        let decoded = decoded(self.release, previous)?;
        if Pod::new(decoded).annotations().find(HASH).is_some() {
            return Ok(StaticPod { pod: decoded, release: self.release, has_written_uid: false });
        }
        let own = only_local(Pod::new(decoded).annotations());
        Ok(self.prepared(previous)?.annotated(own))
    }

    fn prepared(&self, manifest: Node<'a>) -> Result<StaticPod<'a>, Invalid<'a>> {
        let (arena, pod) = (manifest.arena(), Pod::new(decoded(self.release, manifest)?));
        let field = |key| pod.metadata.get(key);
        if field("name").text().is_empty() {
            return Err(field("name").invalid("a static pod needs a name"));
        }
        let uid = match field("uid").text() {
            "" => uid::of(&pod, self),
            given => given,
        };
        let mut draft = Draft::new(pod.node.value());
        let name = format_args!("{}-{}", field("name").text(), self.node.to_lowercase());
        draft.set(field("name").path(), arena.format(name));
        if field("namespace").text().is_empty() {
            draft.set(field("namespace").path(), "default");
        }
        draft.set(field("uid").path(), uid);
        draft.set(pod.annotations().get(HASH).path(), uid);
        let is_file = matches!(self.source, Source::File(_));
        draft.set(pod.annotations().get(SOURCE).path(), if is_file { "file" } else { "http" });
        if let Some(seen) = self.seen {
            draft.set(pod.annotations().get(SEEN).path(), arena.format(format_args!("{seen:.9}")));
        }
        draft.set(pod.spec.get("nodeName").path(), self.node);
        if is_file {
            tolerate_eviction(&mut draft, pod.spec.get("tolerations"));
        }
        draft.set(pod.node.get("status").get("phase").path(), "Pending");
        let has_written_uid = !field("uid").is_null();
        Ok(StaticPod {
            pod: Node::root(arena, draft.finish(arena)),
            release: self.release,
            has_written_uid,
        })
    }
}

fn validate<'a>(release: Release, pod: &Pod<'a>) -> Result<(), Invalid<'a>> {
    if let Some(ephemeral) = pod.spec.get("ephemeralContainers").present() {
        return Err(ephemeral.invalid("static pods do not support ephemeral containers"));
    }
    if let Some(fault) = validation::faults(release, pod).into_iter().next() {
        return Err(fault);
    }
    let mut errors = Vec::new();
    annotations::check_values(&mut errors, pod);
    annotations::check_fields(&mut errors, pod, true);
    errors.first().map_or(Ok(()), |error| Err(pod.node.invalid(&error.message)))
}

fn decoded(release: Release, manifest: Node<'_>) -> Result<Node<'_>, Invalid<'_>> {
    let (arena, kind) = (manifest.arena(), Kind::of(manifest.value()));
    if kind != Kind::POD {
        let found = format_args!("a kubelet reads only v1 Pods, and this is a {}", kind.name);
        return Err(manifest.get("kind").invalid(found));
    }
    match api::type_errors(manifest).into_iter().next() {
        Some(invalid) => Err(invalid),
        None => Ok(Node::root(arena, api::with_defaults(arena, release, manifest.value()))),
    }
}

/// No taint can evict a pod that a file keeps on its node.
fn tolerate_eviction<'a>(draft: &mut Draft<'a>, tolerations: Node<'a>) {
    const FOR_EVER: Value =
        Value::Map(&[("operator", Value::Str("Exists")), ("effect", Value::Str("NoExecute"))]);
    let is_same = |own: &Node| {
        ["key", "operator", "value", "effect"]
            .iter()
            .all(|&k| own.value().get(k) == FOR_EVER.get(k))
    };
    match tolerations.items().find(is_same) {
        Some(own) => draft.set(own.path(), FOR_EVER),
        None => draft.push(tolerations.path(), FOR_EVER),
    }
}

fn only_local(annotations: Node<'_>) -> Value<'_> {
    let all = annotations.value().entries().iter().copied();
    annotations.arena().map(all.filter(|(key, _)| LOCAL.contains(key)))
}

fn without_local(annotations: Node<'_>) -> Value<'_> {
    annotations.without(annotations.arena(), &LOCAL)
}

impl<'a> StaticPod<'a> {
    /// The Pod itself.
    pub fn object(self) -> Value<'a> {
        self.pod.value()
    }

    /// `NAMESPACE/NAME`, which no two pods of a kubelet share.
    pub fn full_name(self) -> String {
        let [namespace, name] = ["namespace", "name"].map(|key| self.metadata().get(key).text());
        format!("{namespace}/{name}")
    }

    /// This version, with the annotations that the kubelet manages as `previous` had them.
    pub fn succeeding(self, previous: Self) -> Self {
        self.annotated(only_local(previous.annotations()))
    }

    /// Whether the kubelet would see a change. The annotations that it manages make none.
    pub fn differs_from(self, previous: Self) -> bool {
        let hash = |pod: Self| pod.annotations().get(HASH).text();
        if self.has_written_uid && hash(self) != hash(previous) {
            return true;
        }
        changes::differ(self.release, self.pod, self.mirror(None), previous.pod)
    }

    /// The copy that the kubelet creates in the API server. The Node owns it, if its UID is known.
    pub fn mirror(self, node_uid: Option<&'a str>) -> Value<'a> {
        let (arena, owners) = (self.pod.arena(), self.metadata().get("ownerReferences"));
        let mut draft = Draft::new(self.object());
        let hash = self.annotations().get(HASH).value();
        draft.set(self.annotations().get(MIRROR_ANNOTATION).path(), hash);
        draft.remove(owners.path());
        if let Some(uid) = node_uid {
            let owner = arena.map([
                ("apiVersion", "v1".into()),
                ("kind", "Node".into()),
                ("name", self.pod.get("spec").get("nodeName").value()),
                ("uid", uid.into()),
                ("controller", true.into()),
            ]);
            draft.push(owners.path(), owner);
        }
        draft.finish(arena)
    }

    fn annotated(self, more: Value<'a>) -> Self {
        let (arena, own) = (self.pod.arena(), self.annotations());
        let all = merge::overlaid(arena, own.value(), more);
        Self { pod: Node::root(arena, self.pod.with(arena, own.path(), all)), ..self }
    }

    fn metadata(self) -> Node<'a> {
        self.pod.get("metadata")
    }

    fn annotations(self) -> Node<'a> {
        self.metadata().get("annotations")
    }
}
