//! OpenShift judges exec and attach as though the caller were creating the running pod.

use podgate_document::{Node, Path};
use podgate_engine::{Answer, Finding, Findings, Unanswered, View};
use podgate_kubernetes::words::quoted;
use podgate_kubernetes::{Kind, Request, api};

use super::PolicyGroup;
use super::trial::MayChange;

impl PolicyGroup {
    pub(super) fn validate_connection<'a>(
        &'a self,
        view: &View<'a>,
        findings: &mut Findings<'a>,
    ) -> Answer<()> {
        let Request { namespace, name, subresource, .. } = view.request;
        let failed = |why: &dyn std::fmt::Display| {
            Unanswered::Failed(format!(
                "cannot judge {subresource} into pod {}: {why}",
                quoted(name)
            ))
        };
        let stored = view.facts.fetch(Kind::POD, namespace, name)?;
        let object = stored.ok_or_else(|| failed(&"not found"))?.open(view.arena);
        if let Some(error) = api::type_errors(Node::root(view.arena, object)).first() {
            return Err(failed(error));
        }
        let creation = view.creating(api::with_defaults(view.arena, view.release(), object));
        let Some((pod, _)) = self.judged(&creation) else { return Ok(()) };
        let Err(refusal) = self.select(&creation, pod, MayChange::Anything, findings.locates())?
        else {
            return Ok(());
        };
        let stands = |finding: &&Finding| creation.exception_for(finding).is_none();
        if let Some(finding) = refusal.iter().find(stands) {
            let message = format_args!(
                "{subresource} operation is not allowed because the pod's security context exceeds your permissions: {}",
                finding.summary.unwrap_or(finding.message)
            );
            findings.report(view.finding("scc/exec", Path::ROOT, message));
        }
        Ok(())
    }
}
