apiVersion: podgate.dev/v1
kind: PodPolicy
metadata:
  name: tenants
spec:
  podSecurity:
    level: baseline
