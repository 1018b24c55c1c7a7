{{- $name := include "podgate.name" . }}
{{- $features := .Values.features }}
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
  # To keep its CA bundle, and the rules that its policies need.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [list, watch, patch]
  {{- range .Values.replaceFormats }}
  {{- range $group, $resources := include "podgate.formatResources" (list $ .) | fromJson }}
  - apiGroups: [{{ quote $group }}]
    resources: [{{ range $resources }}"{{ . }}/status", {{ end }}]
    verbs: [update]
  {{- end }}
  {{- end }}
  {{- if .Values.replaceFormats }}
  # For the kinds that a format's policies define. RBAC cannot limit this to their group.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [create, patch]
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
  # RBAC cannot limit `create` to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $name }}-state]
    verbs: [get, patch]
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
