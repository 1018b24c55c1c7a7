apiVersion: v1
kind: ConfigMap
{{ include "podgate.metadata" (list . "-policies") }}
data:
  {{- include "podgate.policyFiles" . | fromJson | toYaml | nindent 2 }}
