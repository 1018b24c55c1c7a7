//! The rule ids of OpenShift's image policy and build settings, and their pages.

use podgate_engine::RuleInfo;

pub(super) const RULES: &[RuleInfo] = &[
    RuleInfo {
        id: "images/openshift-policy",
        summary: "An ImagePolicyConfig prohibits the image.",
        details: "\
            An execution rule rejects it, none accepts it, or `resolveImages` requires an Image \
            that the cluster does not have. On files, give the Image and ImageStream objects \
            with `-p`.",
    },
    RuleInfo {
        id: "builds/defaults",
        summary: "A build pod gets the cluster's build defaults.",
        details: "\
            This rule reports nothing. A PolicyException that names it keeps the defaults from a \
            pod.",
    },
    RuleInfo {
        id: "builds/overrides",
        summary: "A build pod, or the Build inside it, differs from the build overrides.",
        details: "\
            podgate applies the overrides itself, so the mutating webhook was not called, or a \
            later webhook undid the change.",
    },
    RuleInfo {
        id: "builds/unreadable",
        summary: "\
            A build pod's `BUILD` variable is empty or holds no Build, so the build overrides \
            cannot be applied.",
        details: "\
            Make the pod with `podgate pod build`, or remove the `openshift.io/build.name` \
            annotation from a pod that runs no build.",
    },
];
