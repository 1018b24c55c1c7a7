# Each document is a rule's `validate.podSecurity`.
{level: baseline, version: latest}
---
{level: restricted, version: latest}
---
{level: restricted, version: v1.24}
---
{level: baseline, version: v1.29}
---
level: baseline
version: latest
exclude:
- {controlName: Host Namespaces}
- {controlName: HostPath Volumes}
- {controlName: Sysctls}
- {controlName: AppArmor}
- {controlName: Capabilities, images: ["*"]}
- {controlName: Host Ports, images: ["*"]}
- {controlName: Privileged Containers, images: ["*"]}
---
level: restricted
version: latest
exclude:
- {controlName: Seccomp}
- {controlName: Seccomp, images: ["*"]}
- {controlName: Running as Non-root}
- {controlName: Running as Non-root, images: ["*"]}
- {controlName: Volume Types}
- {controlName: Privilege Escalation, images: ["*"]}
- {controlName: Capabilities, images: ["*"]}
---
level: restricted
version: latest
exclude:
- {controlName: Running as Non-root}
- {controlName: Seccomp}
- {controlName: Privilege Escalation, images: ["*"]}
- {controlName: Capabilities, images: ["*"], restrictedField: "spec.containers[*].securityContext.capabilities.drop", values: ["*"]}
- {controlName: Capabilities, images: ["*"], restrictedField: "spec.containers[*].securityContext.capabilities.add", values: ["NET_*", CHOWN]}
