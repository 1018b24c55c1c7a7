apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: default-baseline}
spec:
  podSecurity: {level: baseline}
---
apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: default-restricted}
spec:
  action: warn
  podSecurity: {level: restricted}
