apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: 'psp:confined'}
rules:
  - {apiGroups: [policy], resources: [podsecuritypolicies], resourceNames: [confined], verbs: [use]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: 'psp:confined'}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'psp:confined'}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: 'system:serviceaccounts'}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: 'psp:node-logs'}
rules:
  - {apiGroups: [policy], resources: [podsecuritypolicies], resourceNames: [node-logs], verbs: [use]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: 'psp:node-logs', namespace: logging}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'psp:node-logs'}
subjects:
  - {kind: ServiceAccount, name: shipper}
