//! The rule ids of the engine's own findings, and their pages.

use crate::RuleInfo;

pub(crate) const MALFORMED: &str = "request/malformed";
pub(crate) const NO_TEMPLATE: &str = "request/no-template";
pub(crate) const TOO_LARGE: &str = "request/too-large";
/// The rule of a finding that is podgate's failure to find out, rather than an offence.
pub const LOOK_UP_FAILED: &str = "request/look-up-failed";
pub(crate) const UNKNOWN_FIELD: &str = "request/unknown-field";
pub(crate) const API_VERSION: &str = "request/api-version";
pub(crate) const UNKNOWN_RESOURCE: &str = "request/unknown-resource";
pub(crate) const INVALID: &str = "request/invalid";
pub(crate) const LIMIT_RANGER: &str = "plugin/limit-ranger";
pub(crate) const SERVICE_ACCOUNT: &str = "plugin/service-account";
pub(crate) const PRIORITY: &str = "plugin/priority";
pub(crate) const RUNTIME_CLASS: &str = "plugin/runtime-class";

/// The rules that say what Kubernetes itself would refuse. An exception waives one only by its
/// whole id, never by `*`.
pub const OF_KUBERNETES: [&str; 9] = [
    MALFORMED,
    UNKNOWN_FIELD,
    API_VERSION,
    UNKNOWN_RESOURCE,
    INVALID,
    LIMIT_RANGER,
    SERVICE_ACCOUNT,
    PRIORITY,
    RUNTIME_CLASS,
];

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
        id: UNKNOWN_FIELD,
        summary: "A pod or a built-in workload, in a file, has a field that the Kubernetes release lacks.",
        details: "\
            kubectl refuses such an object, and other clients lose the field. Mend its spelling or \
            indentation, or name your cluster's release with `--kubernetes-version`. The webhook \
            never denies a field for being unknown.",
    },
    RuleInfo {
        id: API_VERSION,
        summary: "A file's `apiVersion` is one that the Kubernetes release does not serve for its kind.",
        details: "\
            The message names the version to use, if there is one. For an older cluster, name its \
            release with `--kubernetes-version`.",
    },
    RuleInfo {
        id: UNKNOWN_RESOURCE,
        summary: "Policies name resources of a custom resource's group, but podgate had to guess its plural.",
        details: "\
            None of those names fits the kind, so those policies did not judge the object. This is \
            a warning. Put the CustomResourceDefinition among the checked files, or give it with `-p`.",
    },
    RuleInfo {
        id: INVALID,
        summary: "A request is above its limit, or a policy's change makes the pod invalid.",
        details: "\
            The API server refuses such a pod. The request or the limit may be a default, from a \
            LimitRange or a policy: set both in the container.",
    },
    RuleInfo {
        id: LIMIT_RANGER,
        summary: "A LimitRange of the pod's namespace refuses its requests or limits.",
        details: "Set amounts within the LimitRange's `min`, `max` and `maxLimitRequestRatio`.",
    },
    RuleInfo {
        id: SERVICE_ACCOUNT,
        summary: "The pod's ServiceAccount does not exist, or does not list a Secret that the pod uses.",
        details: "\
            An account counts as missing only when podgate can ask a cluster. It confines its pods \
            to its own Secrets if it has the annotation `kubernetes.io/enforce-mountable-secrets`.",
    },
    RuleInfo {
        id: PRIORITY,
        summary: "The pod's PriorityClass does not exist, or disagrees with its `priority` or `preemptionPolicy`.",
        details: "\
            The API server sets both fields before any policy runs. A mutation that sets \
            `priorityClassName` must therefore remove them. A class counts as missing only when \
            podgate can ask a cluster.",
    },
    RuleInfo {
        id: RUNTIME_CLASS,
        summary: "The pod's RuntimeClass does not exist, or disagrees with its `overhead` or `nodeSelector`.",
        details: "\
            Leave `overhead` to the class, and give no other value to a label that the class \
            selects by. A class counts as missing only when podgate can ask a cluster.",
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
