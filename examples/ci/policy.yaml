apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: hardened}
spec:
  podSecurity: {level: restricted, fix: true}
