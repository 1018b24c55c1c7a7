apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: database-nonroot
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'system:openshift:scc:nonroot-v2'}
subjects:
  - {kind: ServiceAccount, name: database}
