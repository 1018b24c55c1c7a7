# Valid objects that the built-in plugins, or creation itself, treat specially.
apiVersion: v1
kind: Pod
metadata: {generateName: a-prefix-that-is-longer-than-the-server-leaves-room-for-in-a-name-, namespace: default}
spec:
  serviceAccount: own
  priorityClassName: system-node-critical
  schedulingGates: [{name: wait}]
  tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists}]
  containers: [{name: a, image: a, resources: {limits: {cpu: 1, memory: 1Gi}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: mirror, namespace: default, annotations: {kubernetes.io/config.mirror: ""}}
spec:
  nodeName: node
  priorityClassName: system-cluster-critical
  tolerations: [{operator: Exists, effect: NoSchedule}]
  containers: [{name: a, image: a, resources: {requests: {cpu: 1}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata: {name: no-token, namespace: default, generation: 7}
spec:
  automountServiceAccountToken: false
  tolerations: [{operator: Exists}]
  initContainers: [{name: i, image: a}]
  containers: [{name: a, image: a, resources: {limits: {cpu: 1, memory: 1Gi}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: own-token, namespace: default}
spec:
  volumes: [{name: own}]
  containers:
  - {name: a, image: a, volumeMounts: [{name: own, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}]}
---
apiVersion: v1
kind: Pod
metadata: {name: stored-token, namespace: default}
spec:
  volumes: [{name: kube-api-access-b2c4d}]
  containers: [{name: a, image: a, resources: {limits: {cpu: 0, ephemeral-storage: 1Gi}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: pod-level, namespace: default}
spec:
  resources: {limits: {cpu: 4, memory: 1Gi}}
  initContainers:
  - {name: sidecar, image: a, restartPolicy: Always, resources: {requests: {cpu: 1}}}
  - {name: setup, image: a, resources: {requests: {cpu: 3}}}
  containers: [{name: a, image: a, resources: {requests: {cpu: 500m}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: label-keys, namespace: default, labels: {app: a, tenant: t}}
spec:
  containers: [{name: a, image: a}]
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: zone, labelSelector: {}, matchLabelKeys: [app, absent], mismatchLabelKeys: [tenant]}
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 1, podAffinityTerm: {topologyKey: zone, labelSelector: {}, mismatchLabelKeys: [app]}}
  topologySpreadConstraints:
  - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {}, matchLabelKeys: [app]}
---
apiVersion: batch/v1
kind: Job
metadata: {generateName: bare-, namespace: default}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: labelled, namespace: default, labels: {app: a}}
spec: {template: {metadata: {labels: {app: a}}, spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: manual, namespace: default}
spec:
  manualSelector: true
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: a, namespace: default}, spec: {ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: a, namespace: default}, spec: {clusterIP: None}}
---
{apiVersion: v1, kind: Service, metadata: {name: a, namespace: default}, spec: {clusterIP: None, selector: {a: b}}}
---
{apiVersion: v1, kind: Service, metadata: {name: a, namespace: default}, spec: {type: ExternalName, externalName: b}}
---
apiVersion: v1
kind: Service
metadata: {name: a, namespace: default}
spec: {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{name: a, port: 80}, {name: b, port: 81}]}
---
apiVersion: v1
kind: Service
metadata: {name: a, namespace: default}
spec: {type: NodePort, ipFamilyPolicy: PreferDualStack, ports: [{port: 80, nodePort: 30080}]}
---
{apiVersion: v1, kind: Namespace, metadata: {generateName: team-}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: a, namespace: default}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 0.5Gi}}
  dataSource: {kind: PersistentVolumeClaim, name: b}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: a}
spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /data}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: default}, secrets: [{name: b, kind: Secret}]}
---
{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: default}, stringData: {a: b}}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: a, namespace: default}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: a, namespace: default}}
---
{apiVersion: v1, kind: Endpoints, metadata: {name: a, namespace: default}}
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: a, namespace: default}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a, namespace: default}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: a}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: a, namespace: default}
spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}
