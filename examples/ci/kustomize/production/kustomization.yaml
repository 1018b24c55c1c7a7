# The base meets `baseline`; only what kustomize builds shows that this overlay does not.
namespace: production
resources: [../base]
patches:
  - target: {kind: Pod, name: api}
    patch: '[{"op": "add", "path": "/spec/hostPID", "value": true}]'
