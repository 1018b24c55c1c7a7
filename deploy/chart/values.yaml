# With `enforce`, a policy that denies is enforced, and pods are refused while podgate is down.
# With `warn`, every denial is a warning, nothing is changed, and pods are admitted while it is down.
mode: enforce

# The spec of the PodPolicy `podgate-default`. With null, only your own policies apply.
defaultPolicy:
  action: warn
  podSecurity:
    level: restricted

# Policy files of any kind that podgate reads, by name: --set-file policies.tenants=tenants.yaml
policies: {}
# ConfigMaps in podgate's namespace whose keys are policy files. Each key must end in .yaml, .yml or .json.
policyConfigMaps: []
# Formats whose policies are also taken from the cluster's own resources, such as kyverno or gatekeeper.
clusterFormats: []
# The namespaces from which those formats' exceptions count.
exceptionNamespaces: []
# Those of `clusterFormats` whose own controller is gone. podgate writes their CRDs and statuses.
replaceFormats: []
# Names of policies that only warn while the others enforce. `*` stands for any text.
warnPolicies: []

# What the webhooks are called for, and what podgate may read.
# With `auto`, podgate is called for a feature once a loaded policy needs it.
features:
  # Pod templates are judged when a Deployment, Job or the like is written.
  workloads: true
  # Bindings get the annotation rules, and PodPolicy `binding`.
  bindings: true
  # Who may use a PodSecurityPolicy or SCC, and CEL's `authorizer`.
  accessReviews: true
  # An SCC's check of exec and attach.
  exec: auto
  # Status updates, which can change labels and annotations. They never fail closed.
  podStatus: auto
  # Builds, DeploymentConfigs and image streams.
  openshift: auto
  yunikorn: auto
# Where YuniKorn's two ConfigMaps live.
yunikornNamespace: yunikorn

webhook:
  # Never sent to podgate, beside kube-system and its own. Add those of your CNI and DNS.
  excludeNamespaces: []
  timeoutSeconds: 10
  # More rules, beside those that podgate derives from its policies.
  extraValidatingRules: []
  extraMutatingRules: []

rbac:
  # More to read, such as the parameters of CEL policies: get, list and watch them.
  # `podgate status` prints each rule that is missing.
  extraRules: []

tls:
  # `self`: podgate makes and rotates its certificates.
  # `cert-manager`: a Certificate, from `issuerRef` or else from a CA of its own.
  # `secret`: your kubernetes.io/tls Secret `secretName`, whose CA is `caBundle`.
  source: self
  # For `self`: how long a certificate lasts, and how long each step of a rotation waits.
  lifetime: 8760h
  overlap: 5m
  issuerRef: {}
  secretName: ""
  # As PEM.
  caBundle: ""
  # Accept only callers with a certificate from the `ca.crt` of this ConfigMap, and of these names.
  clientCA:
    configMap: ""
    names: []

registry:
  # A kubernetes.io/dockerconfigjson Secret, for `images.pin`.
  credentialsSecret: ""

audit:
  # Check the whole cluster on a schedule, and write a report in each namespace.
  enabled: false
  schedule: 17 * * * *
  # `openreports` or `wgpolicy`. Its CRDs must be installed.
  reports: openreports
  extraArgs: []
  # More to list, such as the kinds in a PodPolicy's `workloads`.
  extraRules: []
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 512Mi}

monitoring:
  # For the Prometheus Operator.
  podMonitor: false
  alerts: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  labels: {}

logLevel: info
# `off`, `findings` or `all`.
decisionLog: findings

image:
  # Required: build the Containerfile, and name your copy here. A release sets its own.
  repository: ""
  # The default is the chart's appVersion.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

replicas: 2
# Private GKE clusters reach only ports 443 and 10250 of a pod. Choose another with `hostNetwork`
# and on Fargate, where the kubelet has this one.
port: 10250
metricsPort: 9090
servicePort: 443
hostNetwork: false
# How long a stopping replica goes on answering, while it is taken out of the Service.
shutdownDelaySeconds: 10
threads: 4
resources:
  requests: {cpu: 100m, memory: 64Mi}
  limits: {memory: 512Mi}
# The default is a class of the chart's own, just below the system's.
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
podLabels: {}
podAnnotations: {}
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

crds:
  install: true
  # Leave the CRDs, and so your PodPolicies and PolicyExceptions, on `helm uninstall`.
  keep: true
# For `helm template`. With `helm install`, use --create-namespace.
createNamespace: false
