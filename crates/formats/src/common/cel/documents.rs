//! `request` and `namespaceObject`, as the API server presents them.

use podgate_document::{Arena, Entry, Value};
use podgate_engine::{Answer, View};
use podgate_kubernetes::{Kind, Operation, Request, api};

use super::matching::is_namespace;

pub(crate) fn request<'a>(arena: &'a Arena, request: &Request<'a>) -> Value<'a> {
    let triple = |kind: Kind<'a>, key| {
        arena.map([
            ("group", kind.group.into()),
            ("version", kind.version.into()),
            (key, kind.name.into()),
        ])
    };
    let (kind, resource) = (triple(request.kind, "kind"), triple(request.resource, "resource"));
    let user = [
        ("username", request.user.name.into()),
        ("uid", request.user.uid.into()),
        ("groups", arena.list(request.user.groups.iter().map(|&group| group.into()))),
        ("extra", request.user.extra),
    ];
    // A file's requester may be unknown, but has some name.
    let unknown = request.user.name.is_empty().then_some(("username", "".into()));
    let options = match (request.options, request.operation) {
        (Value::Null, Operation::Create) => Value::Map(&[
            ("kind", Value::Str("CreateOptions")),
            ("apiVersion", Value::Str("meta.k8s.io/v1")),
        ]),
        (options, _) => options,
    };
    // Validation sees the name that `generateName` has made.
    let name = if request.name.is_empty() {
        request.object.get("metadata").get("name")
    } else {
        request.name.into()
    };
    let optional = [
        ("subResource", request.subresource.into()),
        ("requestSubResource", request.subresource.into()),
        ("name", name),
        ("namespace", if is_namespace(request) { name } else { request.namespace.into() }),
    ];
    let constant = [
        ("uid", "".into()),
        ("kind", kind),
        ("resource", resource),
        ("requestKind", kind),
        ("requestResource", resource),
        ("operation", request.operation.as_str().into()),
        ("userInfo", arena.map(user.into_iter().filter(is_set).chain(unknown))),
        ("object", Value::Null),
        ("oldObject", Value::Null),
        ("dryRun", request.dry_run.into()),
        ("options", options),
    ];
    arena.map(constant.into_iter().chain(optional.into_iter().filter(is_set)))
}

fn is_set((_, value): &Entry<'_>) -> bool {
    !matches!(value, Value::Null | Value::Str("") | Value::List([]) | Value::Map([]))
}

/// Null for a cluster-scoped object, which a Namespace is too.
pub(crate) fn namespace<'a>(view: &View<'a>) -> Answer<Value<'a>> {
    if view.request.namespace.is_empty() || is_namespace(&view.request) {
        return Ok(Value::Null);
    }
    let (arena, mut namespace) = (view.arena, view.namespace()?);
    if namespace.find("status").is_none() {
        namespace = api::with_defaults(arena, view.release(), namespace);
        namespace = api::prepared_for_create(arena, view.release(), view.made_up(), namespace);
    }
    let metadata = namespace.get("metadata").without(arena, &["managedFields", "ownerReferences"]);
    Ok(arena.map([
        ("metadata", metadata),
        ("spec", namespace.get("spec")),
        ("status", namespace.get("status")),
    ]))
}
