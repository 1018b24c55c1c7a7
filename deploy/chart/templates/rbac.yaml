{{- $name := include "podgate.name" . }}
{{- $features := include "podgate.features" . | fromJson }}
{{- $keepsCertificates := eq .Values.tls.source "self" -}}
apiVersion: v1
kind: ServiceAccount
{{ include "podgate.metadata" (list . "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "podgate.clusterMetadata" (list . "") }}
rules:
  {{- include "podgate.lookUpRules" . | nindent 2 }}
  - apiGroups: [podgate.dev]
    resources: [podpolicies, policyexceptions]
    verbs: [list, watch]
  - apiGroups: [podgate.dev]
    resources: [podpolicies/status, policyexceptions/status]
    verbs: [update]
  {{- if or $features.bindings $features.exec }}
  # The pod that is being bound or entered.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  {{- end }}
  {{- if $features.bindings }}
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  {{- end }}
  {{- if $keepsCertificates }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [list, watch, patch]
  {{- end }}
---
{{ include "podgate.binding" (list . "ClusterRole" "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "podgate.metadata" (list . "") }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ $name }}]
    verbs: [get, update]
  # To put it back if it is deleted. RBAC cannot limit `create` to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  {{- if $keepsCertificates }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $name }}-tls]
    verbs: [list, watch, patch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  {{- end }}
---
{{ include "podgate.binding" (list . "Role" "") }}
{{- if $features.yunikorn }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-yunikorn
  namespace: {{ quote .Values.yunikornNamespace }}
  labels:
    {{- include "podgate.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}-yunikorn
  namespace: {{ quote .Values.yunikornNamespace }}
  labels:
    {{- include "podgate.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-yunikorn}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
  {{- if .Values.audit.enabled }}
  - {kind: ServiceAccount, name: {{ $name }}-audit, namespace: {{ quote .Release.Namespace }}}
  {{- end }}
{{- end }}
