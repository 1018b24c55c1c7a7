//! The rule ids of PodSecurityPolicy and SecurityContextConstraints, and their pages.

use podgate_engine::RuleInfo;

pub(super) const RULES: &[RuleInfo] = &[
    RuleInfo {
        id: "psp/run-as-user",
        summary: "A container's user ID is not one that the policy allows.",
        details: "\
            The container's `runAsUser` counts, else the pod's. Remove it and the policy fills \
            in the first ID of its range; the image must then work as that user. Under \
            `MustRunAsNonRoot`, ID 0 and `runAsNonRoot: false` are refused.",
    },
    RuleInfo {
        id: "psp/fs-group",
        summary: "The pod's `fsGroup` is outside the policy's ranges.",
        details: "Under `MustRunAs`, remove it and the policy fills in the first ID of its range.",
    },
    RuleInfo {
        id: "psp/supplemental-groups",
        summary: "One of the pod's `supplementalGroups` is outside the policy's ranges.",
        details: "\
            Under `MustRunAs`, remove the list and the policy fills in the first ID of its \
            range.",
    },
    RuleInfo {
        id: "psp/selinux",
        summary: "`seLinuxOptions` differs from the policy's.",
        details: "\
            All four parts must match, the empty ones too, on the pod and on each container. \
            Remove the options and the policy fills in its own.",
    },
    RuleInfo {
        id: "psp/seccomp",
        summary: "A seccomp profile is not one that the policy lists.",
        details: "\
            A policy that lists none allows none, not even `RuntimeDefault`. Fields and \
            annotations both count. Use a listed profile, or remove it to get the policy's \
            default.",
    },
    RuleInfo {
        id: "psp/privileged",
        summary: "A container is privileged, and the policy does not allow that.",
        details: "\
            Add only the capabilities that it needs, or grant its service account a policy that \
            allows privileged containers.",
    },
    RuleInfo {
        id: "psp/privilege-escalation",
        summary: "A container allows privilege escalation, and the policy does not.",
        details: "\
            Remove `allowPrivilegeEscalation: true`. This is also reported where the policy's \
            default of `false` would contradict `privileged: true` or `CAP_SYS_ADMIN`, which the \
            API server refuses.",
    },
    RuleInfo {
        id: "psp/capabilities",
        summary: "A container adds a capability that the policy does not allow.",
        details: "\
            Names are compared exactly, and `ALL` is no wildcard. The policy's required drops \
            and default adds are filled in.",
    },
    RuleInfo {
        id: "psp/read-only-root",
        summary: "A container's root filesystem is writable, and the policy needs it read-only.",
        details: "\
            Set `readOnlyRootFilesystem: true` or leave it unset, and mount an `emptyDir` \
            wherever the container writes.",
    },
    RuleInfo {
        id: "psp/host-network",
        summary: "The pod uses the node's network, and the policy does not allow that.",
        details: "Remove `hostNetwork`. With it, every container port is a host port too.",
    },
    RuleInfo {
        id: "psp/host-pid",
        summary: "The pod shares the node's process IDs, and the policy does not allow that.",
        details: "Remove `hostPID`, or grant a policy that allows it.",
    },
    RuleInfo {
        id: "psp/host-ipc",
        summary: "The pod shares the node's IPC namespace, and the policy does not allow that.",
        details: "Remove `hostIPC`, or grant a policy that allows it.",
    },
    RuleInfo {
        id: "psp/host-ports",
        summary: "A container binds a port of the node that the policy does not allow.",
        details: "Remove `hostPort`, and expose the port through a Service.",
    },
    RuleInfo {
        id: "psp/volumes",
        summary: "A volume's type or driver is not one that the policy lists.",
        details: "\
            A policy that allows `secret` also allows the projected volume of a service \
            account's token.",
    },
    RuleInfo {
        id: "psp/sysctls",
        summary: "\
            The pod sets a sysctl that the policy forbids, or an unsafe one that it does not \
            list.",
        details: "`forbiddenSysctls` comes first, then the safe set, then `allowedUnsafeSysctls`.",
    },
    RuleInfo {
        id: "psp/run-as-group",
        summary: "A container's group ID is outside the policy's ranges.",
        details: "\
            The container's `runAsGroup` counts, else the pod's. Under `MustRunAs`, remove it \
            and the policy fills in the first ID of its range.",
    },
    RuleInfo {
        id: "psp/host-paths",
        summary: "\
            A host path is outside the policy's `allowedHostPaths`, or is mounted writable where \
            they say `readOnly`.",
        details: "\
            Prefixes match whole segments: `/var/log` holds `/var/log/app`, and not `/var/logs`.",
    },
    RuleInfo {
        id: "psp/apparmor",
        summary: "A container's AppArmor profile is not one that the policy lists.",
        details: "\
            The container's `appArmorProfile` counts, else its annotation, else the pod's field. \
            A policy with a list and no default needs a profile on every container.",
    },
    RuleInfo {
        id: "psp/proc-mount",
        summary: "A container's `procMount` is not in the policy's `allowedProcMountTypes`.",
        details: "An empty list allows only `Default`.",
    },
    RuleInfo {
        id: "psp/runtime-class",
        summary: "The pod's `runtimeClassName` is not one that the policy lists.",
        details: "Use a listed class, or remove the field to get the policy's default.",
    },
    RuleInfo {
        id: "psp/no-grant",
        summary: "Neither the pod's service account nor the requester may use any policy.",
        details: "\
            Grant the verb `use` on a policy, in the pod's namespace. A workload's pods are \
            created by a controller, so a grant to the person who applies it does not count: \
            grant the service account. On files, pass the roles and bindings with `-p`. An \
            exception to this rule admits such pods unchecked.",
    },
    RuleInfo {
        id: "scc/run-as-user",
        summary: "A container's user ID is not one that the policy allows.",
        details: "\
            The container's `runAsUser` counts, else the pod's. Remove it and the policy fills \
            in the first ID of its range; the image must then work as that user. Under \
            `MustRunAsNonRoot`, ID 0 and `runAsNonRoot: false` are refused. An SCC without a \
            range of its own takes it from the namespace's `openshift.io/sa.scc.uid-range`, and \
            fails if that is missing.",
    },
    RuleInfo {
        id: "scc/fs-group",
        summary: "The pod's `fsGroup` is outside the policy's ranges.",
        details: "\
            Under `MustRunAs`, remove it and the policy fills in the first ID of its range. An \
            SCC without ranges allows only the first ID of the namespace's \
            `openshift.io/sa.scc.supplemental-groups`.",
    },
    RuleInfo {
        id: "scc/supplemental-groups",
        summary: "One of the pod's `supplementalGroups` is outside the policy's ranges.",
        details: "\
            Under `MustRunAs`, remove the list and the policy fills in the first ID of its \
            range. An SCC without ranges takes them from the namespace's \
            `openshift.io/sa.scc.supplemental-groups`.",
    },
    RuleInfo {
        id: "scc/selinux",
        summary: "`seLinuxOptions` differs from the policy's.",
        details: "\
            All four parts must match, the empty ones too, on the pod and on each container. \
            Remove the options and the policy fills in its own. An SCC without a level takes it \
            from the namespace's `openshift.io/sa.scc.mcs`.",
    },
    RuleInfo {
        id: "scc/seccomp",
        summary: "A seccomp profile is not one that the policy lists.",
        details: "\
            A policy that lists none allows none, not even `RuntimeDefault`. Fields and \
            annotations both count. Use a listed profile, or remove it to get the policy's \
            default.",
    },
    RuleInfo {
        id: "scc/privileged",
        summary: "A container is privileged, and the policy does not allow that.",
        details: "\
            Add only the capabilities that it needs, or grant its service account a policy that \
            allows privileged containers.",
    },
    RuleInfo {
        id: "scc/privilege-escalation",
        summary: "A container allows privilege escalation, and the policy does not.",
        details: "\
            Remove `allowPrivilegeEscalation: true`. This is also reported where the policy's \
            default of `false` would contradict `privileged: true` or `CAP_SYS_ADMIN`, which the \
            API server refuses.",
    },
    RuleInfo {
        id: "scc/capabilities",
        summary: "A container adds a capability that the policy does not allow.",
        details: "\
            Names are compared exactly, and `ALL` is no wildcard. The policy's required drops \
            and default adds are filled in.",
    },
    RuleInfo {
        id: "scc/read-only-root",
        summary: "A container's root filesystem is writable, and the policy needs it read-only.",
        details: "\
            Set `readOnlyRootFilesystem: true` or leave it unset, and mount an `emptyDir` \
            wherever the container writes.",
    },
    RuleInfo {
        id: "scc/host-network",
        summary: "The pod uses the node's network, and the policy does not allow that.",
        details: "Remove `hostNetwork`. With it, every container port is a host port too.",
    },
    RuleInfo {
        id: "scc/host-pid",
        summary: "The pod shares the node's process IDs, and the policy does not allow that.",
        details: "Remove `hostPID`, or grant a policy that allows it.",
    },
    RuleInfo {
        id: "scc/host-ipc",
        summary: "The pod shares the node's IPC namespace, and the policy does not allow that.",
        details: "Remove `hostIPC`, or grant a policy that allows it.",
    },
    RuleInfo {
        id: "scc/host-ports",
        summary: "A container binds a port of the node that the policy does not allow.",
        details: "Remove `hostPort`, and expose the port through a Service.",
    },
    RuleInfo {
        id: "scc/volumes",
        summary: "A volume's type or driver is not one that the policy lists.",
        details: "\
            A policy that allows `secret` also allows the projected volume of a service \
            account's token.",
    },
    RuleInfo {
        id: "scc/sysctls",
        summary: "\
            The pod sets a sysctl that the policy forbids, or an unsafe one that it does not \
            list.",
        details: "`forbiddenSysctls` comes first, then the safe set, then `allowedUnsafeSysctls`.",
    },
    RuleInfo {
        id: "scc/host-users",
        summary: "The SCC is only for pods in a user namespace.",
        details: "Set `hostUsers: false`. It is never filled in.",
    },
    RuleInfo {
        id: "scc/required-scc",
        summary: "\
            The annotation `openshift.io/required-scc` names no loaded SCC, has changed, or \
            differs from the SCC recorded on the pod.",
        details: "\
            The annotation makes one SCC the only candidate, and is fixed for the pod's life. \
            Under an exception to this rule, every SCC is a candidate.",
    },
    RuleInfo {
        id: "scc/exec",
        summary: "\
            The caller could not have created the pod that they want to exec into or attach to.",
        details: "\
            The running pod is judged as if the caller were creating it, so its service \
            account's grants count too. `review` needs the Pod, given with `-p`.",
    },
    RuleInfo {
        id: "scc/no-grant",
        summary: "Neither the pod's service account nor the requester may use any policy.",
        details: "\
            Grant the verb `use` on a policy, in the pod's namespace. A workload's pods are \
            created by a controller, so a grant to the person who applies it does not count: \
            grant the service account. On files, pass the roles and bindings with `-p`. An \
            exception to this rule admits such pods unchecked.",
    },
];
