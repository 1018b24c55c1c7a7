//! Tolerations that the API server would accept.

use podgate_document::{Arena, Invalid, Node, Value};
use podgate_kubernetes::patch::merge;
use podgate_kubernetes::{Release, names};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Written")]
#[schemars(with = "Written")]
pub(crate) struct Toleration(Written);

/// A toleration, as in a pod.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "TolerationFields")]
struct Written {
    key: String,
    /// `Equal`, the default, or `Exists`. From Kubernetes 1.35, also `Lt` or `Gt`.
    operator: String,
    value: String,
    /// `NoSchedule`, `PreferNoSchedule` or `NoExecute`. Without one, all three.
    effect: String,
    toleration_seconds: Option<i64>,
}

impl TryFrom<Written> for Toleration {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let Written { key, operator, value, effect, toleration_seconds } = &written;
        let exists = operator == "Exists";
        let compares = is_comparison(operator);
        let fault = if !compares && !["", "Equal", "Exists"].contains(&operator.as_str()) {
            "`operator` must be `Equal` or `Exists`, or from Kubernetes 1.35 `Lt` or `Gt`"
        } else if compares && !value.parse().is_ok_and(|number: i64| number.to_string() == *value) {
            "`value` must be a whole number when `operator` is `Lt` or `Gt`"
        } else if !["", "NoSchedule", "PreferNoSchedule", "NoExecute"].contains(&effect.as_str()) {
            "`effect` must be `NoSchedule`, `PreferNoSchedule` or `NoExecute`"
        } else if key.is_empty() && !exists {
            "`operator` must be `Exists` when `key` is empty"
        } else if !key.is_empty() && !names::qualified_name(key).is_empty() {
            "`key` must be a valid label key"
        } else if exists && !value.is_empty() {
            "`value` must be empty when `operator` is `Exists`"
        } else if !compares && !names::label_value(value).is_empty() {
            "`value` must be a valid label value"
        } else if toleration_seconds.is_some() && effect != "NoExecute" {
            "`effect` must be `NoExecute` when `tolerationSeconds` is set"
        } else {
            return Ok(Self(written));
        };
        Err(fault.into())
    }
}

fn is_comparison(operator: &str) -> bool {
    matches!(operator, "Lt" | "Gt")
}

impl Toleration {
    /// Refuses a list with an operator for which `release` would refuse every pod.
    pub fn check_release(list: Node<'_>, release: Release) -> Result<(), Invalid<'_>> {
        let mut operators = list.items().map(|toleration| toleration.get("operator"));
        match operators.find(|operator| is_comparison(operator.text())) {
            Some(operator) if release < Release::v1(35) => Err(operator
                .invalid(format_args!("this operator needs Kubernetes 1.35, not {release}"))),
            _ => Ok(()),
        }
    }

    /// Whether this is for one of the two keys that the API server adds to every pod.
    pub fn is_built_in(toleration: &Value<'_>) -> bool {
        let key = toleration.get("key").text();
        key == "node.kubernetes.io/not-ready" || key == "node.kubernetes.io/unreachable"
    }

    /// A pod's tolerations with `all` in place of its own for the same keys. New keys go before
    /// the built-in ones at the end, where they would stand had the author written them.
    pub fn overriding<'a>(arena: &'a Arena, all: &[Value<'a>], own: Value<'a>) -> Value<'a> {
        let merged = merge::overridden(arena, own, "key", all);
        let mut is_new = merge::lacks(own, "key");
        let new = all.iter().filter(|toleration| is_new(toleration.get("key").text())).count();
        if new == 0 {
            return merged;
        }
        let mut items = merged.items().to_vec();
        let kept = &items[..items.len() - new];
        let end = kept.iter().rposition(|it| !Self::is_built_in(it)).map_or(0, |last| last + 1);
        items[end..].rotate_right(new);
        arena.list(items)
    }

    /// What tells one toleration from another.
    pub fn identity(toleration: Value<'_>) -> ([&str; 4], Option<i64>) {
        let [key, operator, value, effect] =
            ["key", "operator", "value", "effect"].map(|field| toleration.get(field).text());
        let operator = if operator.is_empty() { "Equal" } else { operator };
        ([key, operator, value, effect], toleration.get("tolerationSeconds").as_int())
    }

    /// Each as the API server stores it, without empty fields.
    pub fn values<'a>(all: &'a [Self], arena: &'a Arena) -> &'a [Value<'a>] {
        arena.collect(all.iter().map(|Self(written)| {
            let Written { key, operator, value, effect, toleration_seconds } = written;
            let texts =
                [("key", key), ("operator", operator), ("value", value), ("effect", effect)];
            let set = texts.into_iter().filter(|(_, text)| !text.is_empty());
            let seconds = toleration_seconds.map(|seconds| ("tolerationSeconds", seconds.into()));
            arena.map(set.map(|(field, text)| (field, text.as_str().into())).chain(seconds))
        }))
    }
}
