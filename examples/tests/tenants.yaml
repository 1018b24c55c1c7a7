apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: tenants}
spec:
  match: {namespaces: ["team-*"]}
  exempt: {groups: [platform]}
  podSecurity: {level: restricted, fix: true}
---
apiVersion: podgate.dev/v1
kind: PolicyException
metadata: {name: node-exporter}
spec:
  rules: [pod-security/host-namespaces]
  match: {namespaces: [team-metrics], podSelector: {matchLabels: {app: node-exporter}}}
  reason: Reads host metrics
  expires: 2027-06-30
