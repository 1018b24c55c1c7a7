//! Bindings, and the parameters that they name.

use podgate_document::{Invalid, Node, Stored, Value};
use serde::{Deserialize, Serialize};

use super::matching::{Matcher, is_built_in};
use super::read::{name_of, only_fields, required};
use crate::context::Context;
use crate::facts::{Answer, Given, Unanswered};
use crate::policy::Selector;
use crate::{Action, Kind};

#[derive(Debug)]
pub struct Binding {
    pub name: String,
    pub policy: String,
    pub matcher: Matcher,
    /// Empty for a mutating policy.
    pub actions: Vec<ValidationAction>,
    param_ref: Option<ParamRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum ValidationAction {
    Deny,
    Warn,
    Audit,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ParamRef {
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
pub struct ParamKind {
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
        let mut specs = definitions.iter().map(|definition| definition.value().get("spec"));
        let namespaced = match specs
            .find(|spec| kind.is(spec.get("group").text(), spec.get("names").get("kind").text()))
        {
            Some(spec) => Some(spec.get("scope").text() != "Cluster"),
            None => is_built_in(kind.group)
                .then(|| Given::default().discover(node.arena(), kind).namespaced),
        };
        Ok(Some(Self { namespaced, ..read }))
    }
}

impl Binding {
    pub fn read(object: Node<'_>) -> Result<Self, Invalid<'_>> {
        const FIELDS: [&str; 4] = ["policyName", "paramRef", "matchResources", "validationActions"];
        let (name, spec, kind) = (name_of(object)?, object.get("spec"), Kind::of(object.value()));
        let validates = kind.name.starts_with("Validating");
        only_fields(spec, if validates { &FIELDS } else { &FIELDS[..3] })?;

        let field = spec.get("validationActions");
        let actions = match field.decode::<Option<Vec<_>>>()?.unwrap_or_default() {
            // The first version had no such field.
            none if none.is_empty() && validates && kind.version == "v1alpha1" => {
                vec![ValidationAction::Deny]
            }
            none if none.is_empty() && validates => {
                return Err(field.invalid("at least one validation action is required"));
            }
            both if both.contains(&ValidationAction::Deny)
                && both.contains(&ValidationAction::Warn) =>
            {
                return Err(field.invalid("must not contain both Deny and Warn"));
            }
            actions => actions,
        };
        let param_ref: Option<ParamRef> = spec.get("paramRef").decode()?;
        if param_ref
            .as_ref()
            .is_some_and(|param_ref| param_ref.name.is_empty() == param_ref.selector.is_none())
        {
            return Err(spec
                .get("paramRef")
                .invalid("exactly one of `name` and `selector` is required"));
        }
        let (policy, matcher) =
            (required(spec.get("policyName"))?.into(), Matcher::read(spec.get("matchResources"))?);
        Ok(Self { name: name.into(), policy, matcher, actions, param_ref })
    }

    /// The strongest of the actions.
    pub fn action(&self) -> Action {
        let action = |action: &ValidationAction| match action {
            ValidationAction::Deny => Action::Deny,
            ValidationAction::Warn => Action::Warn,
            ValidationAction::Audit => Action::Audit,
        };
        self.actions.iter().map(action).max().unwrap_or_default()
    }

    /// The parameters to run the policy with, once each. Without any to look for, that is one null.
    pub fn params<'a>(
        &self,
        cx: &Context<'a>,
        kind: Option<&ParamKind>,
    ) -> Answer<&'a [Value<'a>]> {
        const NEEDS_NAMESPACE: &str = "cannot use namespaced paramRef in policy binding that matches cluster-scoped resources";
        let (Some(of), Some(wanted)) = (kind, &self.param_ref) else { return Ok(&[Value::Null]) };
        let fail = |cause: &str| Err(Unanswered::Failed(cause.into()));
        let kind = Kind::new(&of.api_version, &of.kind);
        let namespace = match (of.namespaced, wanted.namespace.as_str()) {
            (Some(false), "") => "",
            (Some(false), _) => {
                return fail(
                    "paramRef.namespace must not be provided for a cluster-scoped `paramKind`",
                );
            }
            (Some(true), "") if cx.request.namespace.is_empty() => return fail(NEEDS_NAMESPACE),
            // Given objects show the scope of their kind by having no namespace.
            (None, "") if cx.policies.given().list(kind, "").next().is_some() => "",
            (_, "") => cx.request.namespace,
            (_, namespace) => namespace,
        };
        let open = |stored: &Stored| stored.open(cx.arena);
        let params = match &wanted.selector {
            None => {
                cx.arena.collect(cx.facts.object(kind, namespace, &wanted.name)?.iter().map(open))
            }
            Some(selector) => {
                let is_selected =
                    |param: &Value| selector.matches(param.get("metadata").get("labels"));
                cx.arena.collect(
                    cx.facts.objects(kind, namespace)?.iter().map(open).filter(is_selected),
                )
            }
        };
        let has_namespace =
            |param: &Value| !param.get("metadata").get("namespace").text().is_empty();
        if namespace.is_empty() && params.iter().any(has_namespace) {
            return fail(NEEDS_NAMESPACE);
        }
        if params.is_empty() && wanted.parameter_not_found_action == NotFound::Deny {
            return fail("no params found for policy binding with `Deny` parameterNotFoundAction");
        }
        Ok(params)
    }
}
