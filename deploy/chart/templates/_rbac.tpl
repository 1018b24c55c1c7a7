{{/* What policies look up while they judge a pod, in the webhook and in the audit. */}}
{{- define "podgate.lookUpRules" -}}
{{- $features := .Values.features -}}
- apiGroups: [""]
  resources: [limitranges, namespaces, serviceaccounts]
  verbs: [get, list, watch]
- apiGroups: [scheduling.k8s.io]
  resources: [priorityclasses]
  verbs: [get, list, watch]
- apiGroups: [node.k8s.io]
  resources: [runtimeclasses]
  verbs: [get, list, watch]
{{- if $features.accessReviews }}
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
{{- end }}
{{- if .Values.registry.readPullSecrets }}
- apiGroups: [""]
  resources: [secrets]
  verbs: [get]
{{- end }}
{{- if has "sigstore" .Values.clusterFormats }}
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [config-policy-controller]
  verbs: [get, list, watch]
{{- end }}
{{- if $features.yunikorn }}
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [yunikorn-configs, yunikorn-defaults]
  verbs: [get, list, watch]
{{- end }}
{{- if $features.openshift }}
- apiGroups: [image.openshift.io]
  resources: [images, imagestreams]
  verbs: [get]
{{- end }}
{{- range .Values.clusterFormats }}
{{- range $group, $resources := include "podgate.formatResources" (list $ .) | fromJson }}
- apiGroups: [{{ quote $group }}]
  resources: {{ toJson $resources }}
  verbs: [list, watch]
{{- end }}
{{- end }}
{{- with .Values.rbac.extraRules }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* Binds a role to the account of its name. Takes a list: the chart's context, the role's kind, a suffix. */}}
{{- define "podgate.binding" -}}
{{- $chart := first . -}}
{{- $kind := index . 1 -}}
{{- $name := print (include "podgate.name" $chart) (last .) -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include (eq $kind "Role" | ternary "podgate.metadata" "podgate.clusterMetadata") . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote $chart.Release.Namespace }}}
{{- end }}

{{/* The resources of a policy format, by API group. Takes a list: the chart's context, and its name. */}}
{{- define "podgate.formatResources" -}}
{{- $formats := (first .).Files.Get "files/formats.json" | fromJson }}
{{- get $formats (last .) | required (printf "no format is named %s: choose from %s" (last .) (keys $formats | sortAlpha | join ", ")) | toJson }}
{{- end }}
