//! The `status` of podgate's own kinds.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Whether podgate has loaded this object.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    /// `Loaded`, and `Permitted` while podgate lacks a permission that the policy needs.
    pub conditions: Vec<Condition>,
    /// The newest version that loaded. It stays in force while the spec is broken.
    pub last_good: Option<LastGood>,
}

/// A spec as it was at one generation.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct LastGood {
    /// The object's generation at the time.
    pub generation: i64,
    /// Its spec.
    #[schemars(with = "serde_json::Map<String, Value>")]
    pub spec: Value,
}

/// One thing that is true or false of the object.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    /// `Loaded` or `Permitted`.
    pub r#type: String,
    /// `True` or `False`.
    pub status: String,
    /// The generation that this is about.
    pub observed_generation: i64,
    /// When `status` last changed.
    pub last_transition_time: String,
    /// The cause, in one word.
    pub reason: String,
    /// What is wrong.
    pub message: String,
}
