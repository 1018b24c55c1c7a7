# What `podgate audit` needs. Drop the rules of the flags that you do not use.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: podgate-audit}
rules:
- {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [pods, replicationcontrollers], verbs: [list]}
- {apiGroups: [apps], resources: [deployments, replicasets, statefulsets, daemonsets], verbs: [list]}
- {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [list]}
- {apiGroups: [argoproj.io], resources: [rollouts], verbs: [list]}
- {apiGroups: [apps.openshift.io], resources: [deploymentconfigs], verbs: [list]}
# --cluster-policies
- {apiGroups: [podgate.dev], resources: [podpolicies, policyexceptions], verbs: [list]}
# --write-reports
- {apiGroups: [openreports.io], resources: [reports], verbs: [list, create, patch, delete]}
- {apiGroups: [wgpolicyk8s.io], resources: [policyreports], verbs: [list, create, patch, delete]}
