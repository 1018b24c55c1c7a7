apiVersion: podgate.dev/v1
kind: PodPolicy
metadata:
  name: yunikorn
spec:
  yunikorn: {namespace: yunikorn}
---
# A server that reaches a cluster reads the cluster's ConfigMaps, unless one is given like this.
apiVersion: v1
kind: ConfigMap
metadata:
  name: yunikorn-configs
  namespace: yunikorn
data:
  admissionController.filtering.processNamespaces: ^batch-
