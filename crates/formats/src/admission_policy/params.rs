//! Finding a policy's parameters.

use podgate_document::{Invalid, Node, Stored, Value};
use podgate_engine::{Answer, LookUp, Unanswered, View};
use podgate_kubernetes::{Kind, Selector, api};
use serde::Deserialize;

use crate::common::cel::matching::is_built_in;
use crate::common::cel::read::required;

const NEEDS_NAMESPACE: &str =
    "cannot use namespaced paramRef in policy binding that matches cluster-scoped resources";

/// A binding's `paramRef`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct ParamRef {
    name: String,
    namespace: String,
    selector: Option<Selector>,
    parameter_not_found_action: NotFound,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
enum NotFound {
    Allow,
    #[default]
    Deny,
}

/// A policy's `paramKind`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct ParamKind {
    api_version: String,
    kind: String,
    /// Unknown for a custom kind whose definition was not given.
    #[serde(skip)]
    namespaced: Option<bool>,
}

impl ParamKind {
    pub fn read<'a>(node: Node<'a>, definitions: &[Node<'a>]) -> Result<Option<Self>, Invalid<'a>> {
        let Some(read) = node.decode::<Option<Self>>()? else { return Ok(None) };
        let kind = Kind::new(required(node.get("apiVersion"))?, required(node.get("kind"))?);
        let defines =
            |spec: &Value| kind.is(spec.get("group").text(), spec.get("names").get("kind").text());
        let mut specs = definitions.iter().map(|definition| definition.value().get("spec"));
        let namespaced = match specs.find(defines) {
            Some(spec) => Some(spec.get("scope").text() != "Cluster"),
            None if is_built_in(kind.group) => {
                Some(api::built_in_resource(kind).is_none_or(|it| it.namespaced))
            }
            None => None,
        };
        Ok(Some(Self { namespaced, ..read }))
    }

    fn kind(&self) -> Kind<'_> {
        Kind::new(&self.api_version, &self.kind)
    }
}

impl ParamRef {
    pub fn read(node: Node<'_>) -> Result<Option<Self>, Invalid<'_>> {
        match node.decode::<Option<Self>>()? {
            Some(read) if read.name.is_empty() == read.selector.is_none() => {
                Err(node.invalid("exactly one of `name` and `selector` is required"))
            }
            read => Ok(read),
        }
    }

    /// What finding the parameters reads.
    pub fn look_up(&self, of: &ParamKind) -> LookUp {
        let namespace = Some(self.namespace.clone()).filter(|name| !name.is_empty());
        LookUp { namespace, ..LookUp::watch(of.kind().group, &of.kind) }
    }

    pub fn find<'a>(&self, view: &View<'a>, of: &ParamKind) -> Answer<&'a [Value<'a>]> {
        let (kind, namespace) = (of.kind(), self.namespace(view, of)?);
        let open = |stored: &Stored| {
            view.loaded().with_custom_defaults(view.arena, stored.open(view.arena))
        };
        let params = match &self.selector {
            None => {
                view.arena.collect(view.facts.object(kind, namespace, &self.name)?.iter().map(open))
            }
            Some(selector) => {
                let all = view.facts.objects(kind, namespace)?;
                let is_selected =
                    |param: &Value| selector.matches(param.get("metadata").get("labels"));
                view.arena.collect(all.iter().map(open).filter(is_selected))
            }
        };
        let has_namespace =
            |param: &Value| !param.get("metadata").get("namespace").text().is_empty();
        if namespace.is_empty() && params.iter().any(has_namespace) {
            return fail(NEEDS_NAMESPACE);
        }
        if params.is_empty() && self.parameter_not_found_action == NotFound::Deny {
            return fail("no params found for policy binding with `Deny` parameterNotFoundAction");
        }
        Ok(params)
    }

    /// Where to look, which is nowhere in particular for a cluster-scoped kind.
    fn namespace<'s>(&'s self, view: &'s View<'_>, of: &ParamKind) -> Answer<&'s str> {
        match (of.namespaced, self.namespace.as_str()) {
            (Some(false), "") => Ok(""),
            (Some(false), _) => {
                fail("paramRef.namespace must not be provided for a cluster-scoped `paramKind`")
            }
            (Some(true), "") if view.request.namespace.is_empty() => fail(NEEDS_NAMESPACE),
            // Given objects show the scope of their kind by having no namespace.
            (None, "") if view.loaded().list(of.kind(), "").next().is_some() => Ok(""),
            (_, "") => Ok(view.request.namespace),
            (_, namespace) => Ok(namespace),
        }
    }
}

fn fail<T>(cause: &str) -> Answer<T> {
    Err(Unanswered::Failed(cause.into()))
}
