//! The rule ids of a PodPolicy, and their pages.

use podgate_engine::RuleInfo;

pub(super) const RULES: &[RuleInfo] = &[
    RuleInfo {
        id: "anti-affinity/topology-key",
        summary: "Required pod anti-affinity uses a topology key that the policy does not list.",
        details: "\
            With a wide key such as a zone, one pod can keep every matching pod out of that \
            zone. Use a key from `antiAffinity.topologyKeys`, or move the term to \
            `preferredDuringSchedulingIgnoredDuringExecution`. An update is judged only when it \
            changes the terms.",
    },
    RuleInfo {
        id: "images/invalid",
        summary: "An image is not a reference that a container runtime can pull.",
        details: "\
            The form is `[HOST[:PORT]/]PATH[:TAG][@DIGEST]`, with the path in lowercase. The API \
            server accepts any text as an image, but no rule can tell where such an image comes \
            from, so every image policy refuses it.",
    },
    RuleInfo {
        id: "images/allow",
        summary: "An image is not under any prefix in `images.allow`.",
        details: "\
            Prefixes match whole segments of the full name, after rewriting: `nginx` is \
            `docker.io/library/nginx`, and `quay.io/team` does not cover `quay.io/team-b`. Use \
            an allowed image, or add a `rewrite` that sends this one to a mirror.",
    },
    RuleInfo {
        id: "images/deny-tags",
        summary: "An image has a tag that `images.denyTags` lists.",
        details: "\
            An image with neither tag nor digest has the tag `latest`. A digest after a denied \
            tag does not excuse the tag. Name a fixed version, or only a digest.",
    },
    RuleInfo {
        id: "images/require-digest",
        summary: "An image has no digest, and the policy sets `images.requireDigest`.",
        details: "\
            A tag can be moved to other content; a digest cannot. Write `NAME:TAG@sha256:...`, \
            or have `podgate mutate --resolve-tags` write it under a policy with `pin: true`.",
    },
    RuleInfo {
        id: "images/pin",
        summary: "An image's tag could not be pinned to a digest.",
        details: "\
            The message gives the cause. podgate asks only registries that `allow` or a \
            rewrite's `to` names, and commands on files ask only with `--resolve-tags`. An image \
            that reaches validation without a digest is refused too: a later webhook changed \
            it, or the mutating webhook was not called. An exception to this rule leaves the tag \
            as it is.",
    },
    RuleInfo {
        id: "images/verify",
        summary: "An image lacks a signature or an attestation that `images.verify` asks for.",
        details: "\
            The message says which signer was wanted, where podgate looked, and what it found. \
            Signatures are looked for beside the image that the pod runs, so a mirror needs them \
            too. Commands on files ask registries only with `--resolve-tags`.",
    },
    RuleInfo {
        id: "images/stale",
        summary: "A registry is failing, so its last good answer about an image was used.",
        details: "\
            This is a warning. Once the answer is older than `--registry-grace`, pods with the \
            image are denied until the registry recovers.",
    },
    RuleInfo {
        id: "images/rewrite",
        summary: "An image could not be rewritten.",
        details: "\
            The result was no valid reference, or the rewrites of several policies lead in a \
            circle. An exception to this rule leaves a pod's images where they are, as the \
            mirror's own pods need.",
    },
    RuleInfo {
        id: "defaults/unset",
        summary: "A policy that only reports would fill in a field that the pod leaves unset.",
        details: "\
            Under `action: deny` the field is filled in, and nothing is reported. No pod is \
            denied for lacking a default.",
    },
    RuleInfo {
        id: "overrides/labels",
        summary: "A label differs from the policy's `overrides.labels`.",
        details: "\
            An update is judged only on the labels that it changes. Set the label as the message \
            says, or leave it to podgate.",
    },
    RuleInfo {
        id: "overrides/annotations",
        summary: "An annotation differs from the policy's `overrides.annotations`.",
        details: "\
            An update is judged only on the annotations that it changes. podgate does not add an \
            annotation that would take the pod past the API server's limit of 256 KiB.",
    },
    RuleInfo {
        id: "overrides/node-selector",
        summary: "A key of `spec.nodeSelector` differs from the policy's `overrides.nodeSelector`.",
        details: "The pod's other keys stay.",
    },
    RuleInfo {
        id: "overrides/tolerations",
        summary: "\
            The pod's tolerations for a key differ from the policy's `overrides.tolerations`.",
        details: "\
            For each key that the policy names, the pod has exactly the policy's tolerations. \
            Those for other keys stay.",
    },
    RuleInfo {
        id: "overrides/image-pull-policy",
        summary: "\
            A container or image volume has another pull policy than \
            `overrides.imagePullPolicy`.",
        details: "Init containers and new ephemeral containers count too.",
    },
    RuleInfo {
        id: "overrides/selector",
        summary: "An overridden label would take a workload's pods out of its own selector.",
        details: "\
            Its controller would disown each new pod and make another, without end. Select by a \
            label that no policy overrides, or use the overriding value in the selector and the \
            template.",
    },
    RuleInfo {
        id: "scheduling/daemon-set",
        summary: "A DaemonSet's pods get a `nodeSelector` that its template lacks.",
        details: "\
            The controller makes a pod for each node that the template allows. A pod whose node \
            lacks the label then stays Pending. Put the same selector in the template. This is \
            only a warning.",
    },
    RuleInfo {
        id: "pod-security/root-image",
        summary: "`podSecurity.fix` sets `runAsNonRoot` for a container that has no `runAsUser`.",
        details: "\
            The kubelet then refuses to start an image whose user is root, or is a name rather \
            than a number. Set `runAsUser`. If the image has a numeric user, set `runAsNonRoot: \
            true` yourself. This is only a warning.",
    },
    RuleInfo {
        id: "apparmor/profile",
        summary: "A container has another AppArmor profile than the policy's `appArmor` gives it.",
        details: "\
            The profile is the container's `securityContext.appArmorProfile`, or else the pod's. \
            An AppArmor annotation for the container must name the same one. Windows pods have \
            no AppArmor, and are left alone.",
    },
    RuleInfo {
        id: "yunikorn/scheduling",
        summary: "\
            A pod gets YuniKorn's scheduler name, labels and annotations, and a workload its \
            creator's identity.",
        details: "\
            This rule reports nothing. A PolicyException that names it keeps these changes from \
            a pod or workload.",
    },
    RuleInfo {
        id: "yunikorn/user-info-forbidden",
        summary: "\
            The requester may not set `yunikorn.apache.org/user.info`, which tells the scheduler \
            whose quota a pod uses.",
        details: "\
            Remove the annotation: podgate writes it from the request's user. A service that \
            submits pods for others must match `admissionController.accessControl.externalUsers` \
            or `externalGroups`.",
    },
    RuleInfo {
        id: "yunikorn/user-info-invalid",
        summary: "\
            `yunikorn.apache.org/user.info` is not JSON with a string `user` and a list of \
            strings `groups`.",
        details: "An example is `{\"user\":\"alice\",\"groups\":[\"dev\"]}`.",
    },
    RuleInfo {
        id: "yunikorn/user-info-changed",
        summary: "\
            An update or a Binding adds, changes or removes a pod's \
            `yunikorn.apache.org/user.info`.",
        details: "This holds for every requester. Create a new pod instead.",
    },
    RuleInfo {
        id: "yunikorn/configuration",
        summary: "\
            The YuniKorn scheduler refuses the queue configuration that this ConfigMap would \
            lead to.",
        details: "\
            The message is the scheduler's own. A scheduler that cannot be reached refuses \
            nothing.",
    },
    RuleInfo {
        id: "binding/annotations",
        summary: "\
            A Binding lacks the host, task id or node label annotations that the policy's \
            `binding` calls for.",
        details: "\
            podgate adds them itself, so the policy only reports, the mutating webhook was not \
            called, or a later webhook undid the change.",
    },
    RuleInfo {
        id: "legacy/init-containers",
        summary: "\
            Init containers or their statuses are in an alpha or beta annotation, which the API \
            server silently drops.",
        details: "\
            The pod would start without them. No webhook sees these annotations, so convert the \
            file: with `legacyAnnotations: convert` in a PodPolicy, `podgate mutate` and \
            `podgate check --fix --unsafe-fixes` move them into `spec.initContainers`.",
    },
    RuleInfo {
        id: "legacy/ignored",
        summary: "An annotation that once steered scheduling or sysctls no longer has any effect.",
        details: "\
            Use the field that the message names. With `legacyAnnotations: convert`, podgate \
            moves the tolerations and affinity annotations into their fields.",
    },
    RuleInfo {
        id: "legacy/unreadable",
        summary: "A legacy annotation that is to be converted is not JSON of the right shape.",
        details: "\
            The message names the key and the fault. Nothing is converted until it is mended. \
            Where the beta annotation is present, the alpha one is not read.",
    },
    RuleInfo {
        id: "require/labels",
        summary: "The pod lacks a label that `require.labels` lists.",
        details: "\
            Add the label, with a value, to the pod template. A label on the workload itself \
            does not reach its pods. An update is judged only when it removes or empties the \
            label.",
    },
    RuleInfo {
        id: "require/annotations",
        summary: "The pod lacks an annotation that `require.annotations` lists.",
        details: "\
            Add the annotation, with a value, to the pod template. An update is judged only when \
            it removes or empties the annotation.",
    },
    RuleInfo {
        id: "require/requests",
        summary: "A container does not request a resource that `require.requests` lists.",
        details: "\
            Set `resources.requests` on each container and init container. A limit counts, since \
            Kubernetes copies it to the request. So do a LimitRange's default, a policy's \
            default, and a request for the whole pod.",
    },
    RuleInfo {
        id: "require/limits",
        summary: "A container has no limit for a resource that `require.limits` lists.",
        details: "\
            Set `resources.limits` on each container and init container. A LimitRange's default, \
            a policy's default, and a limit for the whole pod count too.",
    },
    RuleInfo {
        id: "require/probes",
        summary: "A container lacks a probe that `require.probes` lists.",
        details: "\
            Give each container and sidecar the probe. Ordinary init containers need none, and \
            nor do pods that run to completion, such as a Job's.",
    },
    RuleInfo {
        id: "require/service-account",
        summary: "The pod runs as its namespace's `default` service account.",
        details: "\
            Every pod that names no account shares that one, and all that is granted to it. \
            Create a ServiceAccount for the workload, and name it in `serviceAccountName`.",
    },
];
