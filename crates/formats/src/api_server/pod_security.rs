//! Predicts the API server's Pod Security admission, under a Namespace's labels.

use podgate_document::Value;
use podgate_engine::{Action, Answer, Findings, Rule, View};
use podgate_kubernetes::Kind;
use podgate_kubernetes::pod_security::{Level, Modes, Standard};

use crate::common::pod_security::{is_judged, report, warn_of_unknown};

pub(super) struct NamespaceLabels;

/// Whether an object is a Namespace that sets a Pod Security mode.
pub(super) fn has_labels(object: Value<'_>) -> bool {
    let mut labels = object.get("metadata").get("labels").entries().iter();
    Kind::of(object).is("", "Namespace")
        && labels.any(|(key, _)| key.starts_with("pod-security.kubernetes.io/"))
}

impl Rule for NamespaceLabels {
    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        let is_pod = view.pod().is_some();
        // The API server only warns of a workload. For a manifest, its pod's verdict says more.
        let applies = if is_pod {
            is_judged(view)
        } else {
            !view.is_manifest() && view.request.subresource.is_empty()
        };
        let Some(pod) = view.template().filter(|_| applies) else { return Ok(()) };
        let modes = Modes::of(view.namespace()?);
        let mut hold_to = |standard: Standard, action| {
            report(
                view,
                findings,
                &pod,
                standard,
                standard.version.capped_at(view.release()),
                action,
            )
        };
        let is_denied = is_pod && hold_to(modes.enforce, Action::Deny);
        hold_to(modes.audit, Action::Audit);
        if !is_denied {
            hold_to(modes.warn, Action::Warn);
        }
        if [modes.enforce, modes.audit, modes.warn]
            .iter()
            .any(|mode| mode.level > Level::Privileged)
        {
            warn_of_unknown(view, findings, &pod);
        }
        Ok(())
    }
}
