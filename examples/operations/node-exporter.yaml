apiVersion: podgate.dev/v1
kind: PolicyException
metadata:
  name: node-exporter
spec:
  rules: [pod-security/host-namespaces]
  match:
    namespaces: [monitoring]
    podSelector:
      matchLabels: {app: node-exporter}
  reason: Reads host metrics
  expires: 2099-06-30
