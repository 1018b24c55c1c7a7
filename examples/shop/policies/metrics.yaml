apiVersion: podgate.dev/v1
kind: PolicyException
metadata: {name: metrics}
spec:
  rules: [pod-security/host-namespaces]
  match:
    namespaces: [shop]
    podSelector: {matchLabels: {app: metrics}}
  reason: Reads the node's processes
