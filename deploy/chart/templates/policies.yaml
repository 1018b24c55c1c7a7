{{- $default := dict "apiVersion" "podgate.dev/v1" "kind" "PodPolicy" "metadata" (dict "name" "podgate-default") "spec" (.Values.defaultPolicy | default dict) }}
{{- $files := dict "podgate-default.yaml" (print (toYaml $default) "\n") }}
{{- range $name, $policy := .Values.policies }}
{{- $_ := set $files (print $name ".yaml") (kindIs "string" $policy | ternary $policy (toYaml $policy)) }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
{{ include "podgate.metadata" (list . "-policies") }}
  annotations:
    {{- /* The running replicas vet a change to these files, unless this changes with it. */}}
    podgate.dev/reader: {{ list (include "podgate.image" .) .Values.policyConfigMaps .Values.extraArgs | toJson | sha256sum | trunc 16 | quote }}
data:
  {{- toYaml $files | nindent 2 }}
---
# podgate keeps the policies in force here. With no `data`, applying it again changes nothing.
apiVersion: v1
kind: ConfigMap
{{ include "podgate.metadata" (list . "-state") }}
