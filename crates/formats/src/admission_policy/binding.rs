//! A policy's bindings.

use podgate_document::{Invalid, Node, Value};
use podgate_engine::{Action, Answer, View};
use podgate_kubernetes::Kind;
use serde::{Deserialize, Serialize};

use super::params::{ParamKind, ParamRef};
use crate::common::cel::matching::Matcher;
use crate::common::cel::read::{name_of, only_fields, required};

#[derive(Debug)]
pub(super) struct Binding {
    pub name: String,
    pub policy: String,
    pub matcher: Matcher,
    /// Empty for a mutating policy.
    pub actions: Vec<ValidationAction>,
    pub param_ref: Option<ParamRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub(super) enum ValidationAction {
    Deny,
    Warn,
    Audit,
}

impl Binding {
    pub fn read(object: Node<'_>) -> Result<Self, Invalid<'_>> {
        let (name, spec, kind) = (name_of(object)?, object.get("spec"), Kind::of(object.value()));
        let actions = if kind.name.starts_with("Validating") {
            only_fields(spec, &["policyName", "paramRef", "matchResources", "validationActions"])?;
            read_actions(spec.get("validationActions"), kind.version)?
        } else {
            only_fields(spec, &["policyName", "paramRef", "matchResources"])?;
            Vec::new()
        };
        Ok(Self {
            name: name.into(),
            actions,
            param_ref: ParamRef::read(spec.get("paramRef"))?,
            policy: required(spec.get("policyName"))?.into(),
            matcher: Matcher::read(spec.get("matchResources"))?,
        })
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
    pub fn params<'a>(&self, view: &View<'a>, kind: Option<&ParamKind>) -> Answer<&'a [Value<'a>]> {
        match (&self.param_ref, kind) {
            (Some(param_ref), Some(kind)) => param_ref.find(view, kind),
            _ => Ok(&[Value::Null]),
        }
    }
}

fn read_actions<'a>(field: Node<'a>, version: &str) -> Result<Vec<ValidationAction>, Invalid<'a>> {
    use ValidationAction::{Deny, Warn};
    let actions = field.decode_or_default::<Vec<_>>()?;
    match actions[..] {
        // The first version had no such field.
        [] if version == "v1alpha1" => Ok(vec![Deny]),
        [] => Err(field.invalid("at least one validation action is required")),
        _ if actions.contains(&Deny) && actions.contains(&Warn) => {
            Err(field.invalid("must not contain both Deny and Warn"))
        }
        _ => Ok(actions),
    }
}
