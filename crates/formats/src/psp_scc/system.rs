//! What the two systems call things, and the checks that they make.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum System {
    Psp,
    Scc,
}

/// One thing that a policy can ask of a pod. Each is a rule that an exception can waive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Check {
    FsGroup,
    SupplementalGroups,
    Seccomp,
    SeLinux,
    HostNetwork,
    HostPid,
    HostIpc,
    HostUsers,
    Sysctls,
    Volumes,
    HostPaths,
    RuntimeClass,
    User,
    Group,
    AppArmor,
    Privileged,
    ProcMount,
    Capabilities,
    HostPorts,
    ReadOnlyRoot,
    Escalation,
    Grant,
}

impl Check {
    /// Its place in a set of checks.
    pub fn bit(self) -> u32 {
        1 << self as u32
    }
}

impl System {
    pub fn kind(self) -> &'static str {
        self.pick("PodSecurityPolicy", "SecurityContextConstraints")
    }

    pub fn api_version(self) -> &'static str {
        self.pick("policy/v1beta1", "security.openshift.io/v1")
    }

    pub fn resource(self) -> &'static str {
        self.pick("podsecuritypolicies", "securitycontextconstraints")
    }

    /// The API groups in which a grant counts, the usual one first.
    pub fn groups(self) -> &'static [&'static str] {
        self.pick::<&[_]>(&["policy", "extensions"], &["security.openshift.io"])
    }

    /// The pod annotation that records the winner.
    pub fn annotation(self) -> &'static str {
        self.pick("kubernetes.io/psp", "openshift.io/scc")
    }

    /// The short name, as `kubectl` takes it.
    pub fn short(self) -> &'static str {
        self.pick("psp", "scc")
    }

    pub fn rule(self, check: Check) -> &'static str {
        macro_rules! id {
            ($name:literal) => {
                self.pick(concat!("psp/", $name), concat!("scc/", $name))
            };
        }
        match check {
            Check::FsGroup => id!("fs-group"),
            Check::SupplementalGroups => id!("supplemental-groups"),
            Check::Seccomp => id!("seccomp"),
            Check::SeLinux => id!("selinux"),
            Check::HostNetwork => id!("host-network"),
            Check::HostPid => id!("host-pid"),
            Check::HostIpc => id!("host-ipc"),
            Check::HostUsers => id!("host-users"),
            Check::Sysctls => id!("sysctls"),
            Check::Volumes => id!("volumes"),
            Check::HostPaths => id!("host-paths"),
            Check::RuntimeClass => id!("runtime-class"),
            Check::User => id!("run-as-user"),
            Check::Group => id!("run-as-group"),
            Check::AppArmor => id!("apparmor"),
            Check::Privileged => id!("privileged"),
            Check::ProcMount => id!("proc-mount"),
            Check::Capabilities => id!("capabilities"),
            Check::HostPorts => id!("host-ports"),
            Check::ReadOnlyRoot => id!("read-only-root"),
            Check::Escalation => id!("privilege-escalation"),
            Check::Grant => id!("no-grant"),
        }
    }

    /// The first for PodSecurityPolicy, the second for SecurityContextConstraints.
    pub fn pick<T>(self, psp: T, scc: T) -> T {
        match self {
            Self::Psp => psp,
            Self::Scc => scc,
        }
    }
}
