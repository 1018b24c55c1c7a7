//! The rule ids of Kubernetes' CEL admission policies, and their pages.

use podgate_engine::RuleInfo;

pub(super) const RULES: &[RuleInfo] = &[
    RuleInfo {
        id: "cel/validation",
        summary: "An expression of a ValidatingAdmissionPolicy is false.",
        details: "\
            The message is the policy's own, and the binding's `validationActions` give the \
            action. The finding points at the field that decided the result, where one did.",
    },
    RuleInfo {
        id: "cel/error",
        summary: "\
            A ValidatingAdmissionPolicy could not be evaluated, and its `failurePolicy` is \
            `Fail`.",
        details: "\
            The usual cause is `no such key`: the API server drops a field that is false, zero \
            or empty, so `object.spec.hostPID` is an error on most pods. Write \
            `object.spec.?hostPID.orValue(false)`. Other causes are missing parameters and \
            running out of the cost budget.",
    },
    RuleInfo {
        id: "cel/mutation",
        summary: "A MutatingAdmissionPolicy could not be applied.",
        details: "\
            An expression failed, a JSON Patch does not fit the object, or an ApplyConfiguration \
            touches an atomic field such as `tolerations` or `args`. Change an atomic field \
            with a JSON Patch.",
    },
];
