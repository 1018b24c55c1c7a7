//! An entry of a PodPolicy's `workloads`. One that could match nothing is refused.

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// A further kind that holds a pod template.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CustomWorkload {
    /// The API group, without a version.
    #[serde(deserialize_with = "group")]
    pub group: String,
    /// The kind, such as `Task`.
    #[serde(deserialize_with = "kind")]
    pub kind: String,
    /// The path to the pod template (its `metadata` and `spec`), such as `spec.template`. `[*]` after
    /// a field steps into each item of a list. Give a kind one entry for each of its paths.
    #[serde(deserialize_with = "template")]
    pub template: String,
}

fn group<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    let is_legal = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.".contains(c);
    checked(from, "an API group without a version, such as `example.com`", |group| {
        group.chars().all(is_legal)
    })
}

fn kind<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    checked(from, "the name of one kind, such as `Task`", is_name)
}

fn template<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    let expected =
        "field names with dots between, such as `spec.template` or `spec.workers[*].template`";
    checked(from, expected, |path| {
        path.is_empty()
            || path
                .strip_prefix('.')
                .unwrap_or(path)
                .split('.')
                .all(|step| step == "*" || is_name(step.trim_end_matches("[*]")))
    })
}

fn is_name(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && text.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
}

fn checked<'de, D: Deserializer<'de>>(
    from: D,
    expected: &str,
    is_valid: impl Fn(&str) -> bool,
) -> Result<String, D::Error> {
    let text = Some(String::deserialize(from)?).filter(|text| is_valid(text));
    text.ok_or_else(|| D::Error::custom(format_args!("expected {expected}")))
}
