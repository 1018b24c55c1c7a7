//! The rule id of Gatekeeper's policies, and its page.

use podgate_engine::RuleInfo;

pub(super) const RULES: &[RuleInfo] = &[RuleInfo {
    id: "gatekeeper/*",
    summary: "A Gatekeeper constraint is violated, or a mutator cannot be applied.",
    details: "\
        The rule is named after the constraint's kind, such as `gatekeeper/K8sRequiredLabels`, \
        and the policy after the constraint. The message is the template's own. A template that \
        fails, or runs out of steps or memory, counts as violated.",
}];
