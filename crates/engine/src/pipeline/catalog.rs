//! The rule ids of the engine's own findings, and their pages.

use crate::RuleInfo;

pub(crate) const MALFORMED: &str = "request/malformed";
pub(crate) const NO_TEMPLATE: &str = "request/no-template";
pub(crate) const TOO_LARGE: &str = "request/too-large";
pub(crate) const LOOK_UP_FAILED: &str = "request/look-up-failed";

/// The findings of the engine itself.
pub const RULES: &[RuleInfo] = &[
    RuleInfo {
        id: MALFORMED,
        summary: "\
            A field has a type that the API server refuses, such as `privileged: \"true\"`, or \
            containers stand outside the pod's `spec`.",
        details: "\
            Read as unset, such a field could let a pod through, so no other rule judges the \
            object until it is mended. For a placeholder that is filled in later, an exception \
            can name this rule; a `*` does not cover it.",
    },
    RuleInfo {
        id: NO_TEMPLATE,
        summary: "\
            An object of a kind that a policy lists under `workloads` has no pod template at the \
            policy's path.",
        details: "\
            No pod was judged, so this is a warning. If the object has containers elsewhere, it \
            is denied as `request/malformed`. Check the entry's `template`.",
    },
    RuleInfo {
        id: TOO_LARGE,
        summary: "The policies' changes would add more than 6 MiB to the object.",
        details: "\
            The API server stores no object above 3 MiB, so podgate stops before it has built \
            one. No exception waives this.",
    },
    RuleInfo {
        id: LOOK_UP_FAILED,
        summary: "\
            A policy needs something from the cluster or a registry that could not be fetched.",
        details: "\
            The message gives the cause. Doubt never admits, so the finding takes the action of \
            the policy that asked, and no exception waives it.",
    },
    RuleInfo {
        id: "exception/expiring",
        summary: "A PolicyException that this pod relies on expires within 14 days.",
        details: "Mend the pod, or renew the exception by moving its `expires`.",
    },
];
