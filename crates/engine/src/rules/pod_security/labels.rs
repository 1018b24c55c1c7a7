//! A Namespace's `pod-security.kubernetes.io` labels, and the API server's admission under them.

use podgate_document::Value;

use super::{Level, Standard, is_judged, report};
use crate::context::Context;
use crate::facts::Answer;
use crate::rules::Rule;
use crate::{Action, Origin};

#[derive(Clone, Copy, Debug)]
pub(super) struct Modes {
    pub enforce: Standard,
    warn: Standard,
    audit: Standard,
}

impl Modes {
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

/// Predicts the API server's Pod Security admission.
pub(super) struct NamespaceLabels;

impl Rule for NamespaceLabels {
    fn validate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        let is_pod = cx.pod().is_some();
        let applies = match cx.origin {
            Origin::Webhook => false,
            // The API server only warns of a workload, on each write, and judges no pod for it.
            Origin::Review if is_pod => cx.owner.is_none() && is_judged(cx),
            Origin::Review => cx.request.subresource.is_empty(),
            Origin::Manifest => is_pod,
        };
        let Some(pod) = cx.template().filter(|_| applies) else { return Ok(()) };
        let modes = Modes::of(cx.namespace()?);
        let is_denied = is_pod && report(cx, &pod, modes.enforce, Action::Deny);
        report(cx, &pod, modes.audit, Action::Audit);
        if !is_denied {
            report(cx, &pod, modes.warn, Action::Warn);
        }
        Ok(())
    }
}
