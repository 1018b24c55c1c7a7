//! A Namespace's `pod-security.kubernetes.io` labels.

use podgate_document::Value;

use super::{Level, Standard};

/// The standard that a Namespace sets for each mode.
#[derive(Clone, Copy, Debug)]
pub struct Modes {
    /// Pods below this are denied.
    pub enforce: Standard,
    /// Below this, the requester is warned.
    pub warn: Standard,
    /// Below this, the audit log says so.
    pub audit: Standard,
}

impl Modes {
    /// Reads the labels of a Namespace. A malformed `enforce` counts as `restricted`.
    pub fn of(namespace: Value<'_>) -> Self {
        let labels = namespace.get("metadata").get("labels").entries();
        let label = |name| {
            let is_it = |key: &str| key.strip_prefix("pod-security.kubernetes.io/") == Some(name);
            labels.iter().find(|(key, _)| is_it(key)).map(|(_, value)| value.text())
        };
        let mode = |level, version, if_malformed| Standard {
            level: label(level)
                .map_or(Level::Privileged, |text| text.parse().unwrap_or(if_malformed)),
            version: label(version).and_then(|text| text.parse().ok()).unwrap_or_default(),
        };
        let enforce = mode("enforce", "enforce-version", Level::Restricted);
        let mut warn = mode("warn", "warn-version", Level::Privileged);
        // Unless told otherwise, workloads are warned of what their pods will be denied.
        if label("warn").is_none()
            && label("enforce").is_some_and(|text| text.parse::<Level>().is_ok())
        {
            warn.level = enforce.level;
            warn.version =
                if label("warn-version").is_some() { warn.version } else { enforce.version };
        }
        Self { enforce, warn, audit: mode("audit", "audit-version", Level::Privileged) }
    }
}
