# What `podgate audit` needs. Drop the rules of the flags that you do not use.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: podgate-audit}
rules:
- {apiGroups: [""], resources: [namespaces, limitranges, serviceaccounts], verbs: [get, list, watch]}
- {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get, list, watch]}
- {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [pods, replicationcontrollers], verbs: [list]}
- {apiGroups: [apps], resources: [deployments, replicasets, statefulsets, daemonsets], verbs: [list]}
- {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [list]}
- {apiGroups: [argoproj.io], resources: [rollouts], verbs: [list]}
- {apiGroups: [apps.openshift.io], resources: [deploymentconfigs], verbs: [list]}
# The policies that the webhook enforces. The ConfigMap is named after the install.
- {apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], verbs: [list]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [podgate-state], verbs: [get]}
# The same, and --cluster-policies
- {apiGroups: [podgate.dev], resources: [podpolicies, policyexceptions], verbs: [list]}
# --write-reports
- {apiGroups: [openreports.io], resources: [reports, clusterreports], verbs: [list, create, patch, delete]}
- {apiGroups: [wgpolicyk8s.io], resources: [policyreports, clusterpolicyreports], verbs: [list, create, patch, delete]}
