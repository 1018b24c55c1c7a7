//! The rule ids of the API server's own checks, and their pages.

use podgate_engine::RuleInfo;

pub(super) const RULES: &[RuleInfo] = &[
    RuleInfo {
        id: "pod-security/privileged",
        summary: "A container is privileged (baseline).",
        details: "\
            `securityContext.privileged: true` gives a container every device and capability of \
            its host. Remove it, and add only the capabilities that the program needs.",
    },
    RuleInfo {
        id: "pod-security/host-namespaces",
        summary: "The pod shares the host's network, process or IPC namespace (baseline).",
        details: "\
            With `hostNetwork`, `hostPID` or `hostIPC` a pod can watch and reach everything else \
            on its node. Remove the field, or set it to false.",
    },
    RuleInfo {
        id: "pod-security/host-path-volumes",
        summary: "The pod mounts a folder of the host (baseline).",
        details: "\
            A `hostPath` volume can expose the node's credentials and its container runtime. Use \
            an `emptyDir` or a `persistentVolumeClaim`. At `restricted` it is reported as \
            `pod-security/restricted-volumes`.",
    },
    RuleInfo {
        id: "pod-security/host-ports",
        summary: "A container takes a port of the host (baseline).",
        details: "\
            Remove `hostPort`, and expose the port through a Service. Under `hostNetwork`, the \
            API server makes every container port a host port.",
    },
    RuleInfo {
        id: "pod-security/host-probes",
        summary: "A probe or lifecycle hook names a `host` (baseline, from v1.34).",
        details: "\
            The kubelet would connect there from the node's own network. Remove `host` to reach \
            the pod itself.",
    },
    RuleInfo {
        id: "pod-security/capabilities",
        summary: "\
            A container adds a capability that its level forbids or, at `restricted`, does not \
            drop `ALL`.",
        details: "\
            `baseline` allows adding `AUDIT_WRITE`, `CHOWN`, `DAC_OVERRIDE`, `FOWNER`, `FSETID`, \
            `KILL`, `MKNOD`, `NET_BIND_SERVICE`, `SETFCAP`, `SETGID`, `SETPCAP`, `SETUID` and \
            `SYS_CHROOT`. From v1.22, `restricted` allows only `NET_BIND_SERVICE` and needs \
            `capabilities: {drop: [ALL]}`; from v1.25 it spares Windows pods. `fix` adds `ALL` \
            to the drops.",
    },
    RuleInfo {
        id: "pod-security/apparmor-profile",
        summary: "AppArmor is turned off, in a field or an annotation (baseline).",
        details: "Leave `appArmorProfile` unset, or use the type `RuntimeDefault` or `Localhost`.",
    },
    RuleInfo {
        id: "pod-security/selinux-options",
        summary: "\
            The pod or a container sets an SELinux user or role, or a type that is not for \
            containers (baseline).",
        details: "\
            The allowed types are `container_t`, `container_init_t`, `container_kvm_t` and, from \
            v1.31, `container_engine_t`. Any `level` is allowed.",
    },
    RuleInfo {
        id: "pod-security/proc-mount",
        summary: "A container unmasks `/proc` (baseline).",
        details: "\
            Leave `procMount` unset or `Default`. From v1.35, `baseline` allows any value in a \
            pod with `hostUsers: false`.",
    },
    RuleInfo {
        id: "pod-security/seccomp-profile",
        summary: "Seccomp is turned off or, at `restricted`, not turned on.",
        details: "\
            Set `seccompProfile: {type: RuntimeDefault}` on the pod or on each container; \
            `Localhost` passes too. Before v1.19 the check reads the seccomp annotations \
            instead, and from v1.25 `restricted` spares Windows pods. `fix` sets the profile \
            that an annotation names, else `RuntimeDefault`.",
    },
    RuleInfo {
        id: "pod-security/sysctls",
        summary: "The pod sets a sysctl that can affect other pods (baseline).",
        details: "\
            The safe ones are `kernel.shm_rmid_forced` and, under `net.ipv4.`: \
            `ip_local_port_range`, `ip_unprivileged_port_start`, `ping_group_range` and \
            `tcp_syncookies`; from v1.27 `ip_local_reserved_ports`; from v1.29 `tcp_fin_timeout` \
            and the three `tcp_keepalive_` ones; from v1.32 `tcp_rmem` and `tcp_wmem`; from \
            v1.37 `tcp_notsent_lowat` and `tcp_slow_start_after_idle`.",
    },
    RuleInfo {
        id: "pod-security/windows-host-process",
        summary: "A Windows container runs as a process of the host (baseline).",
        details: "Remove `windowsOptions.hostProcess`, or set it to false.",
    },
    RuleInfo {
        id: "pod-security/allow-privilege-escalation",
        summary: "\
            A container does not set `allowPrivilegeEscalation: false` (restricted, from v1.8).",
        details: "\
            Without it, a setuid program such as `sudo` can gain privileges. From v1.25 Windows \
            pods are spared. `fix` sets it, except beside `privileged` or `CAP_SYS_ADMIN`, where \
            the API server would refuse it.",
    },
    RuleInfo {
        id: "pod-security/restricted-volumes",
        summary: "A volume is of a type that reaches storage directly (restricted).",
        details: "\
            The allowed types are `configMap`, `csi`, `downwardAPI`, `emptyDir`, `ephemeral`, \
            `image`, `persistentVolumeClaim`, `projected` and `secret`. Mount other storage \
            through a PersistentVolume.",
    },
    RuleInfo {
        id: "pod-security/run-as-non-root",
        summary: "A container is not required to run as a user other than root (restricted).",
        details: "\
            Set `runAsNonRoot: true` on the pod or on each container. The image then needs a \
            numeric `USER`, or the pod a `runAsUser`, or the container will not start. From \
            v1.35 a pod with `hostUsers: false` is spared. `fix` sets it, except beside \
            `runAsUser: 0`.",
    },
    RuleInfo {
        id: "pod-security/run-as-user",
        summary: "The pod or a container asks for user 0 (restricted, from v1.23).",
        details: "\
            Use another user id, or leave `runAsUser` unset. From v1.35 a pod with `hostUsers: \
            false` is spared.",
    },
    RuleInfo {
        id: "pod-security/unknown-field",
        summary: "A `securityContext` has a key that podgate does not know.",
        details: "\
            If it is no typo, it is newer than this podgate, and a later standard may forbid it. \
            This is a warning. Upgrade podgate to have the key judged.",
    },
    RuleInfo {
        id: "annotations/mirror-pod",
        summary: "\
            The mirror pod annotation is set without `spec.nodeName`, or an update adds, changes \
            or removes it.",
        details: "\
            `kubernetes.io/config.mirror` marks the copy of a static pod that a kubelet \
            publishes. An empty value counts as set. Leave it out of your own pods.",
    },
    RuleInfo {
        id: "annotations/apparmor",
        summary: "\
            An AppArmor annotation is invalid, disagrees with the field, or is added, changed or \
            removed by an update.",
        details: "\
            `container.apparmor.security.beta.kubernetes.io/NAME` must name a container, and be \
            empty, `runtime/default`, `unconfined` or `localhost/PROFILE`. Prefer \
            `securityContext.appArmorProfile`, which replaces it.",
    },
    RuleInfo {
        id: "annotations/seccomp",
        summary: "A seccomp annotation is invalid, or disagrees with the field.",
        details: "\
            Its value must be `runtime/default`, `docker/default`, `unconfined` or \
            `localhost/PATH`, with a relative path that has no `..`. These annotations have had \
            no effect since Kubernetes 1.27: use `securityContext.seccompProfile`.",
    },
    RuleInfo {
        id: "annotations/node-name",
        summary: "A status update changes `spec.nodeName`.",
        details: "Only a Binding places a pod on a node, and only once.",
    },
];
