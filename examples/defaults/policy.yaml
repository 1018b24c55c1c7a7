apiVersion: podgate.dev/v1
kind: PodPolicy
metadata:
  name: tenants
spec:
  defaults:
    labels: {tier: standard}
    env: [{name: TZ, value: UTC}]
    resources:
      requests: {cpu: 100m, memory: 256Mi}
  overrides:
    nodeSelector: {pool: tenants}
    imagePullPolicy: Always
  appArmor:
    profile: runtime/default
