# Every field of podgate.dev/v1's PodPolicy and PolicyException, as the first release had them.
apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: tenants}
spec:
  action: deny
  match:
    namespaces: ["team-*"]
    excludeNamespaces: [team-infra]
    namespaceSelector: {matchExpressions: [{key: frozen, operator: DoesNotExist}]}
    podSelector: {}
  exempt: {users: [admin], groups: [platform], runtimeClasses: [kata]}
  workloads: [{group: example.com, kind: Task, template: .spec.worker}]
  podSecurity: {level: restricted, version: v1.33, fix: true}
  antiAffinity: {topologyKeys: [kubernetes.io/hostname]}
  images:
    rewrite: [{from: docker.io, to: mirror.example/hub}]
    allow: [mirror.example]
    denyTags: [latest]
    requireDigest: false
    pin: false
  defaults:
    labels: {tier: standard}
    annotations: {example.com/owner: platform}
    nodeSelector: {disk: ssd}
    tolerations: [{key: spot, operator: Exists, effect: NoExecute, tolerationSeconds: 60}]
    env: [{name: TZ, value: UTC}, {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
    resources: {requests: {cpu: 100m}, limits: {memory: 256Mi}}
    imagePullSecrets: [{name: mirror}]
  overrides:
    labels: {billing: tenants}
    annotations: {example.com/zone: a}
    nodeSelector: {pool: tenants}
    tolerations: [{key: gpu, value: small}]
    imagePullPolicy: Always
  appArmor: {profile: runtime/default, containers: {agent: localhost/agent}}
  legacyAnnotations: convert
  binding:
    hostAnnotation: example.com/host
    taskAnnotation: example.com/task
    copyNodeLabels: [topology.kubernetes.io/zone]
    portAnnotationPrefix: example.com
  yunikorn: {namespace: yunikorn}
---
apiVersion: podgate.dev/v1
kind: PolicyException
metadata: {name: agent}
spec:
  rules: ["pod-security/host-*"]
  match:
    namespaces: [team-a]
    excludeNamespaces: []
    namespaceSelector: {}
    podSelector: {matchLabels: {app: agent}}
    containers: []
  reason: Reads host metrics
  expires: 2999-01-01
