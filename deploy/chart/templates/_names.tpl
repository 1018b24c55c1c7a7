{{- define "podgate.name" -}}
{{- contains "podgate" .Release.Name | ternary .Release.Name (print .Release.Name "-podgate") | trunc 46 | trimSuffix "-" -}}
{{- end }}

{{- define "podgate.labels" -}}
app.kubernetes.io/name: podgate
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Selects the webhook's pods, and not the audit's. */}}
{{- define "podgate.selector" -}}
{{ include "podgate.labels" . }}
app.kubernetes.io/component: webhook
{{- end }}

{{/* Each takes a list: the chart's context, and a suffix for the name. */}}
{{- define "podgate.clusterMetadata" -}}
metadata:
  name: {{ include "podgate.name" (first .) }}{{ last . }}
  labels:
    {{- include "podgate.labels" (first .) | nindent 4 }}
{{- end }}

{{- define "podgate.metadata" -}}
metadata:
  name: {{ include "podgate.name" (first .) }}{{ last . }}
  namespace: {{ (first .).Release.Namespace | quote }}
  labels:
    {{- include "podgate.labels" (first .) | nindent 4 }}
{{- end }}

{{- define "podgate.host" -}}
{{ include "podgate.name" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "podgate.image" -}}
{{- $image := .Values.image -}}
{{ required "no podgate image is published yet: build the Containerfile, and set image.repository" $image.repository }}:{{ $image.tag | default .Chart.AppVersion }}{{ with $image.digest }}@{{ . }}{{ end }}
{{- end }}

{{- define "podgate.excludedNamespaces" -}}
{{ concat (list "kube-system" .Release.Namespace) .Values.webhook.excludeNamespaces | uniq | toJson }}
{{- end }}
