//! What a failed validation leads to, in each namespace.

use podgate_document::Node;
use podgate_engine::Action;
use podgate_jmespath::wildcard;
use podgate_kyverno::{Host, Read, Result, WildSelector};
use serde::Deserialize;

pub(super) struct Actions {
    usual: FailureAction,
    overrides: Vec<Override>,
    emits_warning: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
enum FailureAction {
    #[default]
    #[serde(alias = "audit")]
    Audit,
    #[serde(alias = "enforce")]
    Enforce,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Override {
    action: FailureAction,
    #[serde(default)]
    namespaces: Vec<String>,
    namespace_selector: Option<WildSelector>,
}

impl Actions {
    /// What a rule's `validate` says takes the place of what the policy's `spec` does.
    pub fn read<'d>(validate: Node<'d>, spec: Node<'d>) -> Read<'d, Self> {
        let usual =
            validate.get("failureAction").present().unwrap_or(spec.get("validationFailureAction"));
        let own = Some(validate.get("failureActionOverrides")).filter(|own| own.items().len() > 0);
        Ok(Self {
            usual: usual.decode_or_default()?,
            overrides: own
                .unwrap_or(spec.get("validationFailureActionOverrides"))
                .decode_or_default()?,
            emits_warning: spec.get("emitWarning").decode_or_default()?,
        })
    }

    /// Whether the rule is enforced where no override applies.
    pub fn usually_enforce(&self) -> bool {
        self.usual == FailureAction::Enforce
    }

    pub fn in_namespace<'a>(&self, host: &dyn Host<'a>) -> Result<'a, Action> {
        let (name, mut chosen) = (host.request().namespace, self.usual);
        for Override { action, namespaces, namespace_selector } in
            self.overrides.iter().filter(|_| !name.is_empty())
        {
            let is_named = wildcard::any_matches(namespaces, name);
            let applies = match namespace_selector {
                Some(selector) if !is_named => {
                    selector.matches(host.namespace()?.get("metadata").get("labels"))
                }
                _ => is_named,
            };
            if applies {
                chosen = *action;
                break;
            }
        }
        Ok(match chosen {
            FailureAction::Enforce => Action::Deny,
            FailureAction::Audit if self.emits_warning => Action::Warn,
            FailureAction::Audit => Action::Audit,
        })
    }
}
