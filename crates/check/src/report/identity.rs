//! What makes a finding the same one from run to run, however the lines around it move.

use std::hash::Hasher;

use serde::{Deserialize, Serialize};

use super::{Finding, Judged};

/// A finding, without its line, its wording or its severity. Baselines store these.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Identity {
    pub file: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub rule: String,
    pub policy: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    container: String,
    /// The path, without positions in lists.
    #[serde(skip_serializing_if = "String::is_empty")]
    field: String,
    /// The field's value, so that a known `NET_RAW` does not excuse a new `SYS_ADMIN`. Where no one
    /// value is at fault, the message.
    #[serde(skip_serializing_if = "String::is_empty")]
    detail: String,
}

impl Finding {
    pub(crate) fn identity(&self, object: &Judged) -> Identity {
        Identity {
            file: self.place.as_ref().map(|it| it.file.portable_name()).unwrap_or_default(),
            kind: object.kind.to_string(),
            namespace: object.namespace.to_string(),
            name: if object.has_random_name { "*" } else { &object.name }.into(),
            rule: self.rule.to_string(),
            policy: self.policy.to_string(),
            container: self.container.as_deref().unwrap_or_default().into(),
            field: without_positions(&self.path),
            detail: match &self.found {
                Some(value) => value.to_string(),
                None if self.is_unset => String::new(),
                None => without_positions(&self.message),
            },
        }
    }
}

impl Identity {
    /// A hash that is the same on every machine.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(&serde_json::to_vec(self).unwrap_or_default());
        hasher.finish()
    }
}

/// `ports[2]` becomes `ports[]`, and `/ports/2/` becomes `/ports//`.
fn without_positions(text: &str) -> String {
    let pieces = text.split_inclusive(['[', '/']).map(|piece| {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        if rest.starts_with([']', '/']) { rest } else { piece }
    });
    pieces.collect()
}
