//! What a template judges, and what it may ask while it does.

use podgate_document::{Arena, Path, Stored, Value};
use podgate_engine::{Answer, Meter};
use podgate_kubernetes::Kind;

use super::inventory::Wanted;
use super::matching::{Source, Subject};

/// An admission request, or a bare object that stands for one.
#[derive(Clone, Copy)]
pub(super) struct Review<'a> {
    pub arena: &'a Arena,
    /// The new object or, of a deletion, the old one.
    pub subject: Subject<'a>,
    pub old_object: Value<'a>,
    /// The fields of the AdmissionRequest. Its objects are left out or null.
    pub request: Value<'a>,
    /// Whether anybody will see a violation's path.
    pub locates: bool,
}

/// What lies outside the review: a cluster, or the objects that were given in its place.
pub(super) trait World<'a> {
    /// The Namespace of the reviewed object, which has one.
    fn namespace(&self) -> Answer<Value<'a>>;

    /// Objects of the inventory: at least the `wanted` ones. With each comes the namespace that it
    /// is in if it names none, which is empty for a cluster-scoped kind.
    fn inventory(&self, wanted: &Wanted<'_>) -> Answer<Vec<(&'a str, Stored)>>;

    /// Whether the inventory holds the objects of a namespace, and the Namespace itself.
    fn is_synced(&self, namespace: &str) -> bool;

    fn meter(&self) -> Meter<'a>;
}

/// One thing that a template objects to.
#[derive(Clone, Copy)]
pub(super) struct Violation<'a> {
    pub message: &'a str,
    pub path: Path<'a>,
}

impl<'a> Violation<'a> {
    pub fn new(message: &'a str) -> Self {
        Self { message, path: Path::ROOT }
    }
}

impl<'a> Review<'a> {
    /// The review of an object that no request carries. Its operation and its user are empty.
    pub fn bare(arena: &'a Arena, object: Value<'a>, source: Source) -> Self {
        let (kind, metadata) = (Kind::of(object), object.get("metadata"));
        let triple = |kind: Kind<'a>, key| {
            arena.map([
                ("group", kind.group.into()),
                ("version", kind.version.into()),
                (key, kind.name.into()),
            ])
        };
        let identity = ["name", "namespace"].map(|key| (key, metadata.get(key)));
        let constant = [
            ("uid", "".into()),
            ("kind", triple(kind, "kind")),
            ("resource", triple(Kind::default(), "resource")),
            ("operation", "".into()),
            ("userInfo", Value::Map(&[])),
            ("options", Value::Null),
        ];
        let request =
            arena.map(identity.into_iter().filter(|it| !it.1.text().is_empty()).chain(constant));
        let subject = Subject::new(object, kind, metadata.get("namespace").text(), source);
        Self { arena, subject, old_object: Value::Null, request, locates: false }
    }

    pub fn operation(&self) -> &'a str {
        self.request.get("operation").text()
    }

    /// Whether the new or the old object is one that `matches`.
    pub fn either(&self, matches: impl Fn(&Subject<'a>) -> Answer<bool>) -> Answer<bool> {
        let old = Subject { object: self.old_object, ..self.subject };
        Ok(matches(&self.subject)? || (!old.object.is_null() && matches(&old)?))
    }

    /// The reviewed object's Namespace, or null if it has none.
    pub fn namespace(&self, world: &dyn World<'a>) -> Answer<Value<'a>> {
        if self.subject.namespace.is_empty() { Ok(Value::Null) } else { world.namespace() }
    }
}
