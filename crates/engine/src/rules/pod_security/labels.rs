//! A Namespace's `pod-security.kubernetes.io` labels, and the API server's admission under them.

use podgate_kubernetes::pod_security::Modes;

use super::{is_judged, report};
use crate::context::Context;
use crate::facts::Answer;
use crate::rules::Rule;
use crate::{Action, Origin};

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
