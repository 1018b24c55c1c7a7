//! OpenShift judges exec and attach as though the caller were creating the running pod.

use podgate_document::{Node, Path};
use podgate_kubernetes::words::quoted;
use podgate_kubernetes::{Kind, Request, api};

use super::Constraints;
use super::admission::creating;
use super::trial::Latitude;
use crate::Finding;
use crate::context::Context;
use crate::facts::{Answer, Unanswered};

impl Constraints {
    pub(super) fn validate_connection<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        let Request { namespace, name, subresource, .. } = cx.request;
        let failed = |why: &dyn std::fmt::Display| {
            Unanswered::Failed(format!(
                "cannot judge {subresource} into pod {}: {why}",
                quoted(name)
            ))
        };
        let stored = cx.facts.fetch(Kind::POD, namespace, name)?;
        let object = stored.ok_or_else(|| failed(&"not found"))?.open(cx.arena);
        if let Some(error) = api::type_errors(Node::root(cx.arena, object)).first() {
            return Err(failed(error));
        }
        let creation = creating(cx, api::with_defaults(cx.arena, object));
        let Some((pod, _)) = self.judged(&creation) else { return Ok(()) };
        let Err(findings) = self.select(&creation, pod, Latitude::Anything)? else { return Ok(()) };
        let stands =
            |finding: &&Finding| creation.exception(finding.rule, finding.container).is_none();
        if let Some(finding) = findings.iter().find(stands) {
            let message = format_args!(
                "{subresource} operation is not allowed because the pod's security context exceeds your permissions: {}",
                finding.summary.unwrap_or(finding.message)
            );
            cx.report(cx.finding("scc/exec", Path::ROOT, message));
        }
        Ok(())
    }
}
