# Holds the teams' pods to `restricted`, filling in what they leave out.
apiVersion: podgate.dev/v1
kind: PodPolicy
metadata:
  name: tenants
spec:
  match:
    namespaces: ["team-*"]
  podSecurity: {level: restricted, fix: true}
  antiAffinity:
    topologyKeys: [kubernetes.io/hostname]
