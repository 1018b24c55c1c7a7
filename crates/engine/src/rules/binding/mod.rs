//! Annotations on a Binding.

use super::Entry;
use crate::policy::Input;

#[derive(Clone, Debug, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {}

pub(super) fn load(_: &mut Input<'_>) -> Vec<Entry> {
    Vec::new()
}
