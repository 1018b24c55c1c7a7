//! The CEL variables through which a policy reaches beyond the request.

use podgate_cel::{self as cel, Call, Error, Host, Library, Result, Runtime, Timestamp, Type};
use podgate_document::{Node, Value};
use podgate_kubernetes::Kind;
use podgate_kyverno::{Reader, ResourcePath, UsedResource};

use super::run::Given;

const RESOURCE: Type<'static> = Type::Opaque("resource.Context");
const GVR: Type<'static> = Type::Opaque("schema.GroupVersionResource");
const OBJECT: Type<'static> = Type::Map(&Type::Str, &Type::Dyn);
const LABELS: Type<'static> = Type::Map(&Type::Str, &Type::Str);
const TEXTS: Type<'static> = Type::List(&Type::Str);

pub(super) const GLOBALS: [(&str, Type<'static>); 2] = [
    ("resource", RESOURCE),
    (
        "exceptions",
        Type::Struct("libs.Exception", &[("allowedImages", TEXTS), ("allowedValues", TEXTS)]),
    ),
];

/// Functions that podgate does not have, and what they do. They compile, to be refused by name.
const REFUSED: [(&str, &str); 7] = [
    ("http.Get", "calls to services"),
    ("http.Post", "calls to services"),
    ("http.Client", "calls to services"),
    ("globalContext.Get", "global context"),
    ("image.GetMetadata", "reading images from a registry"),
    ("Post", "API calls other than GET"),
    ("post", "API calls other than GET"),
];

/// A tenant's policy names no namespace: it reads only its own.
pub(super) fn declare(library: &mut Library, is_tenant: bool) {
    use Type::{Dyn, Str};
    let namespace: &[_] = if is_tenant { &[] } else { &[Str] };
    for resource in [&[RESOURCE, Str, Str][..], &[RESOURCE, GVR]] {
        let with = |rest: &[Type<'static>]| [resource, namespace, rest].concat();
        for [get, list] in [["Get", "List"], ["get", "list"]] {
            library.method(get, &with(&[Str]), OBJECT, |runtime, args| runtime.ask("get", args));
            library.method(list, &with(&[]), OBJECT, |runtime, args| runtime.ask("list", args));
            library
                .method(list, &with(&[LABELS]), OBJECT, |runtime, args| runtime.ask("list", args));
        }
    }
    for name in ["ToGVR", "toGVR"] {
        library.method(name, &[RESOURCE, Str, Str], GVR, |runtime, args| {
            runtime.opaque(
                GVR,
                [args[1], runtime.string(Kind::core(args[2].str()?).conventional_resource())?],
            )
        });
    }
    for (name, _) in REFUSED {
        for count in 1..=5 {
            let declare = if name.contains('.') { Library::function } else { Library::method };
            declare(library, name, &[Dyn; 5][..count], Dyn, |_, _| {
                Err(Error::Failed("podgate does not support this call"))
            });
        }
    }
}

/// Tells `reader` what the calls look up, and which of them podgate cannot make.
pub(super) fn note_calls<'c, 'd>(
    calls: impl Iterator<Item = &'c Call>,
    place: Node<'d>,
    reader: &mut Reader<'d>,
) {
    for Call { name, constants } in calls {
        if let Some((name, what)) = REFUSED.iter().find(|(refused, _)| refused == name) {
            reader.refuse(place, &format!("{what} (`{name}`)"));
        }
        let is_list = name.eq_ignore_ascii_case("list");
        if is_list || name.eq_ignore_ascii_case("get") {
            let [api_version, resource, namespace] = [1, 2, 3].map(|index| {
                constants.get(index).and_then(Option::as_deref).unwrap_or("*").to_owned()
            });
            reader.uses.resources.push(UsedResource { api_version, resource, namespace, is_list });
        }
    }
}

impl Host for Given<'_, '_> {
    fn global<'r>(&'r self, runtime: &Runtime<'r>, name: &str) -> Result<'r> {
        const NO_ALLOWANCES: Value<'_> =
            Value::Map(&[("allowedImages", Value::List(&[])), ("allowedValues", Value::List(&[]))]);
        match name {
            "exceptions" => {
                Ok(if self.allowances.is_null() { NO_ALLOWANCES } else { self.allowances }.into())
            }
            _ => runtime.opaque(RESOURCE, []),
        }
    }

    fn ask<'r>(
        &'r self,
        runtime: &Runtime<'r>,
        question: &str,
        arguments: &[cel::Value<'r>],
    ) -> Result<'r> {
        if question == "now" {
            return Timestamp::from_nanoseconds(self.cluster.now().as_nanosecond());
        }
        let (arena, mut texts, mut labels) = (self.cluster.arena(), Vec::new(), Vec::new());
        for &argument in &arguments[1..] {
            match argument {
                cel::Value::Map(map) => {
                    for (key, value) in map.iter() {
                        labels.push(format!("{}={}", key.str()?, value.str()?));
                    }
                }
                cel::Value::Str(text) => texts.push(arena.str(text)),
                resource => texts.extend(
                    resource.opaque()?.iter().map(|part| arena.str(part.str().unwrap_or_default())),
                ),
            }
        }
        if !self.tenant.is_empty() {
            texts.insert(2, arena.str(self.tenant));
        }
        let [api_version, resource, namespace, ref name @ ..] = *texts else {
            return Err(Error::NO_OVERLOAD);
        };
        let path = ResourcePath {
            api_version,
            resource,
            namespace,
            name: name.first().copied(),
            labels: arena.str(&labels.join(",")),
            fields: "",
        };
        match path.get(self.cluster, self.tenant) {
            Ok(answer) => Ok(answer.into()),
            Err(podgate_kyverno::Error::Interrupted) => Err(Error::Unanswered),
            Err(cause) => {
                Err(runtime.error(format_args!("failed to {question} resource: {cause}")))
            }
        }
    }
}
