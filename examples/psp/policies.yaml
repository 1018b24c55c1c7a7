# Any pod may use `confined`. Only the log shipper may read the node's logs.
apiVersion: policy/v1beta1
kind: PodSecurityPolicy
metadata:
  name: confined
  annotations:
    seccomp.security.alpha.kubernetes.io/allowedProfileNames: runtime/default
    seccomp.security.alpha.kubernetes.io/defaultProfileName: runtime/default
spec:
  allowPrivilegeEscalation: false
  requiredDropCapabilities: [ALL]
  runAsUser: {rule: MustRunAs, ranges: [{min: 10000, max: 19999}]}
  fsGroup: {rule: MustRunAs, ranges: [{min: 10000, max: 19999}]}
  supplementalGroups: {rule: RunAsAny}
  seLinux: {rule: RunAsAny}
  volumes: [configMap, emptyDir, persistentVolumeClaim, secret]
---
apiVersion: policy/v1beta1
kind: PodSecurityPolicy
metadata:
  name: node-logs
spec:
  runAsUser: {rule: RunAsAny}
  fsGroup: {rule: RunAsAny}
  supplementalGroups: {rule: RunAsAny}
  seLinux: {rule: RunAsAny}
  volumes: [hostPath, secret]
  allowedHostPaths: [{pathPrefix: /var/log, readOnly: true}]
