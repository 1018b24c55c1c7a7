apiVersion: podgate.dev/v1
kind: PodPolicy
metadata:
  name: placement
spec:
  binding:
    hostAnnotation: k8s.mesosphere.io/bindingHost
    taskAnnotation: k8s.mesosphere.io/taskId
    copyNodeLabels: [topology.kubernetes.io/zone]
---
# A server that reaches a cluster reads the cluster's Nodes.
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels:
    topology.kubernetes.io/zone: west-1
