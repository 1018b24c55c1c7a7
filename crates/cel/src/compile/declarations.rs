//! The names that an admission policy can use, and their types.

use super::Role;
use crate::library::{authorizer, net};
use crate::program::Input;
use crate::types::Type::{self, *};

const STRINGS: Type = List(&Str);
const STRING_MAP: Type = Map(&Str, &Str);

const KIND: Type =
    Struct("kubernetes.GroupVersionKind", &[("group", Str), ("version", Str), ("kind", Str)]);
const RESOURCE: Type = Struct(
    "kubernetes.GroupVersionResource",
    &[("group", Str), ("version", Str), ("resource", Str)],
);
const USER: Type = Struct(
    "kubernetes.UserInfo",
    &[("username", Str), ("uid", Str), ("groups", STRINGS), ("extra", Map(&Str, &STRINGS))],
);
const REQUEST: Type = Struct(
    "kubernetes.AdmissionRequest",
    &[
        ("kind", KIND),
        ("resource", RESOURCE),
        ("subResource", Str),
        ("requestKind", KIND),
        ("requestResource", RESOURCE),
        ("requestSubResource", Str),
        ("name", Str),
        ("namespace", Str),
        ("operation", Str),
        ("userInfo", USER),
        ("dryRun", Bool),
        ("options", Dyn),
    ],
);

const METADATA: Type = Struct(
    "kubernetes.NamespaceMetadata",
    &[
        ("name", Str),
        ("generateName", Str),
        ("namespace", Str),
        ("labels", STRING_MAP),
        ("annotations", STRING_MAP),
        ("UID", Str),
        ("creationTimestamp", Timestamp),
        ("deletionGracePeriodSeconds", Int),
        ("deletionTimestamp", Timestamp),
        ("generation", Int),
        ("resourceVersion", Str),
        ("finalizers", STRINGS),
    ],
);
const CONDITION: Type = Struct(
    "kubernetes.NamespaceCondition",
    &[
        ("status", Str),
        ("type", Str),
        ("lastTransitionTime", Timestamp),
        ("message", Str),
        ("reason", Str),
    ],
);
const NAMESPACE: Type = Struct(
    "kubernetes.Namespace",
    &[
        ("metadata", METADATA),
        ("spec", Struct("kubernetes.NamespaceSpec", &[("finalizers", STRINGS)])),
        (
            "status",
            Struct(
                "kubernetes.NamespaceStatus",
                &[("conditions", List(&CONDITION)), ("phase", Str)],
            ),
        ),
    ],
);

pub const JSON_PATCH: Type =
    Struct("JSONPatch", &[("op", Str), ("path", Str), ("from", Str), ("value", Dyn)]);

pub fn input(name: &str, role: Role) -> Option<(Input, Type<'static>)> {
    Some(match name {
        "object" => (Input::Object, Dyn),
        "oldObject" => (Input::OldObject, Dyn),
        "request" => (Input::Request, REQUEST),
        "namespaceObject" => (Input::Namespace, NAMESPACE),
        "params" => (Input::Params, Dyn),
        "authorizer" if role != Role::Message => (Input::Authorizer, authorizer::AUTHORIZER),
        "authorizer.requestResource" if role != Role::Message => {
            (Input::RequestResource, authorizer::RESOURCE_CHECK)
        }
        _ => return None,
    })
}

/// The type that a name such as `int` stands for.
pub fn named_type(name: &str) -> Option<&'static Type<'static>> {
    const NAMED: &[Type] = &[
        Null,
        Bool,
        Int,
        Uint,
        Double,
        Str,
        Bytes,
        Duration,
        Timestamp,
        List(&Dyn),
        Map(&Dyn, &Dyn),
        Optional(&Dyn),
        Meta(&Dyn),
        net::IP,
        net::CIDR,
    ];
    NAMED.iter().find(|named| named.name() == name)
}

/// The type that `name{...}` builds. Only a mutation can build one.
pub fn constructible(name: &str, role: Role) -> Option<Type<'_>> {
    match name {
        _ if !role.mutates() => None,
        "JSONPatch" => Some(JSON_PATCH),
        _ => (name == "Object" || name.starts_with("Object.")).then_some(Open(name)),
    }
}
