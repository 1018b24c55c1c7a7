# With `enforce`, a policy that denies is enforced, and pods are refused while podgate is down.
# With `warn`, every denial is a warning, nothing is changed, and pods are admitted while it is down.
mode: enforce

# The spec of the PodPolicy `podgate-default`. With `null`, only your own policies apply.
defaultPolicy:
  action: warn
  podSecurity:
    level: restricted

# Policy files of any format, by name, as text or as an object: `--set-file
# policies.tenants=tenants.yaml`.
policies: {}
# ConfigMaps in podgate's namespace whose keys are policy files. Each key must end in .yaml, .yml or .json.
policyConfigMaps: []
# Formats whose policies are also taken from the cluster's own resources, such as kyverno or gatekeeper.
clusterFormats: []
# The namespaces whose exceptions count, for the formats in `clusterFormats`.
exceptionNamespaces: []
# The formats in `clusterFormats` whose own controller you have removed. podgate then writes their
# CRDs and statuses.
replaceFormats: []
# Names of policies that only warn while the others enforce. `*` stands for any text.
warnPolicies: []

# Each feature sends podgate more requests, or gives it more permissions. With `auto`, podgate is
# called for it once a loaded policy needs it.
features:
  # Judge the pod template when a Deployment, ReplicaSet, StatefulSet, DaemonSet, Job, CronJob or
  # ReplicationController is written.
  workloads: true
  # Judge `pods/binding` and `bindings`. podgate may then get pods and watch nodes.
  bindings: true
  # Let podgate create SubjectAccessReviews, for PSPs, SCCs and CEL's `authorizer`.
  accessReviews: true
  # Judge `pods/exec` and `pods/attach`, as SCCs do. podgate may then get pods.
  exec: auto
  # Judge `pods/status`, which can change labels and annotations. These calls always fail open.
  podStatus: auto
  # Judge Builds, BuildConfigs and DeploymentConfigs, and mutate workloads. podgate may then get
  # images and image streams.
  openshift: auto
  # Mutate workloads for YuniKorn. Unless this is `false`, podgate may also watch YuniKorn's two
  # ConfigMaps, and judges the ConfigMaps in `yunikornNamespace`, failing open.
  yunikorn: auto
# Where YuniKorn's two ConfigMaps live.
yunikornNamespace: yunikorn

webhook:
  # Namespaces that podgate is never called for, beside kube-system and its own. Add those of your
  # CNI and DNS.
  excludeNamespaces: []
  # How long the API server waits for an answer.
  timeoutSeconds: 10
  # More rules for the validating webhook, beside those that podgate derives from its policies.
  extraValidatingRules: []
  # More rules for the mutating webhook.
  extraMutatingRules: []

rbac:
  # More RBAC rules for the webhook, such as for the parameters of CEL policies. `podgate status`
  # prints each rule that is missing.
  extraRules: []

tls:
  # Where the webhook's certificate comes from: `self` (podgate makes and rotates it),
  # `cert-manager` or `secret`.
  source: self
  # For `self`: how long a certificate lasts.
  lifetime: 8760h
  # For `self`: how long each step of a rotation waits.
  overlap: 5m
  # For `cert-manager`: the issuer, which must supply `ca.crt`. By default the chart asks for a CA
  # of its own.
  issuerRef: {}
  # For `secret`: your `kubernetes.io/tls` Secret.
  secretName: ""
  # For `secret`: its CA, as PEM.
  caBundle: ""
  clientCA:
    # Accept only callers with a certificate from a CA in the `ca.crt` of this ConfigMap.
    configMap: ""
    # Accept only callers whose certificate has one of these common names.
    names: []

registry:
  # A kubernetes.io/dockerconfigjson Secret, for pinning and verifying any namespace's images.
  credentialsSecret: ""
  # Also use each pod's own imagePullSecrets. This lets podgate get any Secret in the cluster; for
  # a few namespaces, grant that with Roles instead.
  readPullSecrets: false
  # PEM certificates to trust for registries, beside the usual ones.
  ca: ""
  # Token services on other hosts that may have a registry's credentials, each as REGISTRY=HOST.
  tokenHosts: []
  # The text of a Sigstore trusted_root.json, in place of the public one that is built in.
  trustedRoot: ""

audit:
  # Check the whole cluster on a schedule, and write a report in each namespace.
  enabled: false
  # When to run, as a cron expression.
  schedule: 17 * * * *
  # The kind of report: `openreports` or `wgpolicy`. Install its CRDs first.
  reports: openreports
  # More flags for `podgate audit`.
  extraArgs: []
  # More RBAC rules for the audit, to list any other kinds that your policies match.
  extraRules: []
  # The audit container's resources.
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 512Mi}

monitoring:
  # Add a PodMonitor, for the Prometheus Operator.
  podMonitor: false
  # Add a PrometheusRule, for the Prometheus Operator.
  alerts: false
  # Add a dashboard, as a ConfigMap for Grafana's sidecar.
  dashboard: false
  # More labels for the monitoring objects, so that your Prometheus selects them.
  labels: {}

# `error`, `warn`, `info` or `debug`.
logLevel: info
# Which decisions to log: `off`, `findings` or `all`.
decisionLog: findings

image:
  # Required: build the Containerfile, and name your copy here. A release sets its own.
  repository: ""
  # The image's tag. By default, the chart's `appVersion`.
  tag: ""
  # Pins the image, as `sha256:...`.
  digest: ""
  # The image's pull policy.
  pullPolicy: IfNotPresent
  # Names of the Secrets for pulling it.
  pullSecrets: []

# How many replicas answer.
replicas: 2
# The webhook's port in the pod. Private GKE clusters reach only 443 and 10250. Choose another with
# `hostNetwork` and on Fargate, where the kubelet has this one.
port: 10250
# The port of `/metrics` and the probes.
metricsPort: 9090
# The Service's port.
servicePort: 443
# Use the node's network, for a control plane that cannot reach pod addresses.
hostNetwork: false
# How long a stopping replica goes on answering, while it is taken out of the Service.
shutdownDelaySeconds: 10
# Worker threads in each pod.
threads: 4
# The webhook container's resources. Keep the memory limit at 512Mi or above.
resources:
  requests: {cpu: 100m, memory: 64Mi}
  limits: {memory: 512Mi}
# By default, a class of the chart's own, just below the system's.
priorityClassName: ""
# For podgate's pods.
nodeSelector:
  kubernetes.io/os: linux
# For podgate's pods.
tolerations: []
# For podgate's pods.
affinity: {}
# More labels for the webhook's pods.
podLabels: {}
# More annotations for the webhook's pods.
podAnnotations: {}
# More flags for `podgate serve`.
extraArgs: []
# More environment variables.
extraEnv: []
# More volumes.
extraVolumes: []
# More volume mounts.
extraVolumeMounts: []

crds:
  # Install the CRDs of PodPolicy and PolicyException.
  install: true
  # Leave the CRDs, and so your PodPolicies and PolicyExceptions, on `helm uninstall`.
  keep: true
# Render the Namespace too, for `helm template`. With `helm install`, use `--create-namespace`.
createNamespace: false
