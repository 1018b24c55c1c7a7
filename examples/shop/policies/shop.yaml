apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: shop}
spec:
  match: {namespaces: [shop]}
  podSecurity: {level: restricted, fix: true}
