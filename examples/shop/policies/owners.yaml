apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: owners}
spec:
  require: {labels: [team]}
