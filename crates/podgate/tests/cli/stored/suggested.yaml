apiVersion: podgate.dev/v1
kind: PodPolicy
metadata:
  name: suggested-restricted
spec:
  match:
    namespaces:
    - team-a
  podSecurity:
    level: restricted
---
apiVersion: podgate.dev/v1
kind: PodPolicy
metadata:
  name: suggested-images
spec:
  match:
    namespaces:
    - team-a
  images:
    allow:
    - docker.io/library/agent
---
apiVersion: podgate.dev/v1
kind: PolicyException
metadata:
  name: team-a-deployment-agent
spec:
  rules:
  - pod-security/allow-privilege-escalation
  - pod-security/capabilities
  - pod-security/host-namespaces
  - pod-security/run-as-non-root
  - pod-security/seccomp-profile
  match:
    namespaces:
    - team-a
    podSelector:
      matchLabels:
        app: agent
  reason: Needed by Deployment agent
