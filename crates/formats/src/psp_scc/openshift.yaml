# What `--openshift` loads. OpenShift grants restricted-v2 and restricted-v3 through RBAC. Here they
# list the group themselves, so that the grant also holds where another cluster is the authorizer.
apiVersion: v1
kind: Namespace
metadata:
  name: '*'
  annotations:
    openshift.io/sa.scc.uid-range: 1000660000/10000
    openshift.io/sa.scc.supplemental-groups: 1000660000/10000
    openshift.io/sa.scc.mcs: s0:c26,c5
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: anyuid}
runAsUser: {type: RunAsAny}
fsGroup: {type: RunAsAny}
supplementalGroups: {type: RunAsAny}
seLinuxContext: {type: MustRunAs}
volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret]
requiredDropCapabilities: [MKNOD]
priority: 10
groups: [system:cluster-admins]
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: restricted-v2}
runAsUser: {type: MustRunAsRange}
fsGroup: {type: MustRunAs}
supplementalGroups: {type: RunAsAny}
seLinuxContext: {type: MustRunAs}
volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret]
requiredDropCapabilities: [ALL]
allowedCapabilities: [NET_BIND_SERVICE]
allowPrivilegeEscalation: false
seccompProfiles: [runtime/default]
groups: [system:authenticated]
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: restricted-v3}
runAsUser: {type: MustRunAsRange, uidRangeMin: 1000, uidRangeMax: 65534}
fsGroup: {type: MustRunAs, ranges: [{min: 1000, max: 65534}]}
supplementalGroups: {type: MustRunAs, ranges: [{min: 1000, max: 65534}]}
seLinuxContext: {type: MustRunAs}
volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret]
requiredDropCapabilities: [ALL]
allowedCapabilities: [NET_BIND_SERVICE]
allowPrivilegeEscalation: false
seccompProfiles: [runtime/default]
userNamespaceLevel: RequirePodLevel
groups: [system:authenticated]
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: restricted}
runAsUser: {type: MustRunAsRange}
fsGroup: {type: MustRunAs}
supplementalGroups: {type: RunAsAny}
seLinuxContext: {type: MustRunAs}
volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret]
requiredDropCapabilities: [KILL, MKNOD, SETUID, SETGID]
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: nested-container}
runAsUser: {type: MustRunAsRange, uidRangeMin: 0, uidRangeMax: 65534}
fsGroup: {type: MustRunAs, ranges: [{min: 0, max: 65534}]}
supplementalGroups: {type: MustRunAs, ranges: [{min: 0, max: 65534}]}
seLinuxContext: {type: MustRunAs, seLinuxOptions: {type: container_engine_t}}
volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret]
userNamespaceLevel: RequirePodLevel
allowedCapabilities: [SETUID, SETGID]
seccompProfiles: ['*']
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: nonroot-v2}
runAsUser: {type: MustRunAsNonRoot}
fsGroup: {type: RunAsAny}
supplementalGroups: {type: RunAsAny}
seLinuxContext: {type: MustRunAs}
volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret]
requiredDropCapabilities: [ALL]
allowedCapabilities: [NET_BIND_SERVICE]
allowPrivilegeEscalation: false
seccompProfiles: [runtime/default]
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: nonroot}
runAsUser: {type: MustRunAsNonRoot}
fsGroup: {type: RunAsAny}
supplementalGroups: {type: RunAsAny}
seLinuxContext: {type: MustRunAs}
volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret]
requiredDropCapabilities: [KILL, MKNOD, SETUID, SETGID]
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: hostmount-anyuid}
runAsUser: {type: RunAsAny}
fsGroup: {type: RunAsAny}
supplementalGroups: {type: RunAsAny}
seLinuxContext: {type: MustRunAs}
volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret, hostPath, nfs]
requiredDropCapabilities: [MKNOD]
allowHostDirVolumePlugin: true
users: [system:serviceaccount:openshift-infra:pv-recycler-controller]
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: hostmount-anyuid-v2}
runAsUser: {type: RunAsAny}
fsGroup: {type: RunAsAny}
supplementalGroups: {type: RunAsAny}
seLinuxContext: {type: RunAsAny}
volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret, hostPath, nfs]
requiredDropCapabilities: [MKNOD]
allowHostDirVolumePlugin: true
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: hostnetwork-v2}
runAsUser: {type: MustRunAsRange}
fsGroup: {type: MustRunAs}
supplementalGroups: {type: MustRunAs}
seLinuxContext: {type: MustRunAs}
volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret]
requiredDropCapabilities: [ALL]
allowedCapabilities: [NET_BIND_SERVICE]
allowPrivilegeEscalation: false
seccompProfiles: [runtime/default]
allowHostNetwork: true
allowHostPorts: true
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: hostnetwork}
runAsUser: {type: MustRunAsRange}
fsGroup: {type: MustRunAs}
supplementalGroups: {type: MustRunAs}
seLinuxContext: {type: MustRunAs}
volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret]
requiredDropCapabilities: [KILL, MKNOD, SETUID, SETGID]
allowHostNetwork: true
allowHostPorts: true
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: hostaccess}
runAsUser: {type: MustRunAsRange}
fsGroup: {type: MustRunAs}
supplementalGroups: {type: RunAsAny}
seLinuxContext: {type: MustRunAs}
volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret, hostPath]
requiredDropCapabilities: [KILL, MKNOD, SETUID, SETGID]
allowHostNetwork: true
allowHostPorts: true
allowHostPID: true
allowHostIPC: true
allowHostDirVolumePlugin: true
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: privileged}
runAsUser: {type: RunAsAny}
fsGroup: {type: RunAsAny}
supplementalGroups: {type: RunAsAny}
seLinuxContext: {type: RunAsAny}
volumes: ['*']
allowPrivilegedContainer: true
allowHostNetwork: true
allowHostPorts: true
allowHostPID: true
allowHostIPC: true
allowHostDirVolumePlugin: true
allowedCapabilities: ['*']
allowedUnsafeSysctls: ['*']
seccompProfiles: ['*']
users: [system:admin, system:serviceaccount:openshift-infra:build-controller]
groups: [system:cluster-admins, system:nodes, system:masters]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: 'system:openshift:scc:anyuid'}
rules: [{apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [use], resourceNames: [anyuid]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: 'system:openshift:scc:restricted-v2'}
rules: [{apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [use], resourceNames: [restricted-v2]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: 'system:openshift:scc:restricted-v3'}
rules: [{apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [use], resourceNames: [restricted-v3]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: 'system:openshift:scc:restricted'}
rules: [{apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [use], resourceNames: [restricted]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: 'system:openshift:scc:nested-container'}
rules: [{apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [use], resourceNames: [nested-container]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: 'system:openshift:scc:nonroot-v2'}
rules: [{apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [use], resourceNames: [nonroot-v2]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: 'system:openshift:scc:nonroot'}
rules: [{apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [use], resourceNames: [nonroot]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: 'system:openshift:scc:hostmount-anyuid'}
rules: [{apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [use], resourceNames: [hostmount-anyuid]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: 'system:openshift:scc:hostmount-anyuid-v2'}
rules: [{apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [use], resourceNames: [hostmount-anyuid-v2]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: 'system:openshift:scc:hostnetwork-v2'}
rules: [{apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [use], resourceNames: [hostnetwork-v2]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: 'system:openshift:scc:hostnetwork'}
rules: [{apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [use], resourceNames: [hostnetwork]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: 'system:openshift:scc:hostaccess'}
rules: [{apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [use], resourceNames: [hostaccess]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: 'system:openshift:scc:privileged'}
rules: [{apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [use], resourceNames: [privileged]}]
