//! Kubernetes' label selector.

use std::collections::BTreeMap;

use podgate_document::Value;
use schemars::JsonSchema;
use serde::Deserialize;

/// Selects by labels. An empty selector selects everything.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Selector {
    match_labels: BTreeMap<String, String>,
    #[schemars(with = "Vec<Expression>")]
    match_expressions: Vec<Requirement>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Expression {
    key: String,
    operator: Operator,
    #[serde(default)]
    values: Vec<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

/// An expression whose values suit its operator.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Expression")]
struct Requirement(Expression);

impl TryFrom<Expression> for Requirement {
    type Error = &'static str;

    fn try_from(expression: Expression) -> Result<Self, Self::Error> {
        match (expression.operator, expression.values.is_empty()) {
            (Operator::In | Operator::NotIn, true) => Err("`In` and `NotIn` need values"),
            (Operator::Exists | Operator::DoesNotExist, false) => {
                Err("`Exists` and `DoesNotExist` take no values")
            }
            _ => Ok(Self(expression)),
        }
    }
}

impl Selector {
    /// Reads a selector from its `matchExpressions` alone.
    pub fn deserialize_expressions<'de, D: serde::Deserializer<'de>>(
        list: D,
    ) -> Result<Self, D::Error> {
        Ok(Self { match_expressions: Vec::deserialize(list)?, ..Self::EVERYTHING })
    }

    /// Selects what has this label.
    pub fn label(key: &str, value: &str) -> Self {
        Self { match_labels: [(key.into(), value.into())].into(), ..Self::default() }
    }

    /// The selector with no requirements.
    pub const EVERYTHING: Self =
        Self { match_labels: BTreeMap::new(), match_expressions: Vec::new() };

    /// Whether it has no requirements.
    pub fn is_everything(&self) -> bool {
        self.match_labels.is_empty() && self.match_expressions.is_empty()
    }

    /// Whether a requirement is about this label.
    pub fn reads(&self, key: &str) -> bool {
        self.match_labels.contains_key(key)
            || self.match_expressions.iter().any(|Requirement(expression)| expression.key == key)
    }

    /// Each label that everything selected has, and the values that it may have.
    pub fn required(&self) -> impl Iterator<Item = (&str, &[String])> {
        let by_label = self
            .match_labels
            .iter()
            .map(|(key, value)| (key.as_str(), std::slice::from_ref(value)));
        let by_expression =
            self.match_expressions.iter().filter(|it| matches!(it.0.operator, Operator::In));
        by_label.chain(by_expression.map(|Requirement(it)| (it.key.as_str(), &*it.values)))
    }

    /// Whether a map of labels meets every requirement.
    pub fn matches(&self, labels: Value<'_>) -> bool {
        let label = |key| labels.find(key).map(Value::text);
        self.match_labels.iter().all(|(key, value)| label(key) == Some(value))
            && self.match_expressions.iter().all(|Requirement(expression)| {
                let label = label(&expression.key);
                let is_listed = || expression.values.iter().any(|value| label == Some(value));
                match expression.operator {
                    Operator::In => is_listed(),
                    Operator::NotIn => !is_listed(),
                    Operator::Exists => label.is_some(),
                    Operator::DoesNotExist => label.is_none(),
                }
            })
    }
}
