apiVersion: podgate.dev/v1
kind: PolicyException
metadata:
  name: shipper
spec:
  rules: [psp/host-paths]
  match: {namespaces: [logging], containers: [shipper]}
  reason: Keeps its read positions beside the logs
