apiVersion: podgate.dev/v1
kind: PodPolicy
metadata:
  name: legacy
spec:
  legacyAnnotations: convert
