{{- with include "podgate.trustName" . -}}
apiVersion: v1
kind: ConfigMap
{{ include "podgate.metadata" (list $ (trimPrefix (include "podgate.name" $) .)) }}
data:
  ca.crt: {{ quote $.Values.registry.ca }}
  trusted_root.json: {{ quote $.Values.registry.trustedRoot }}
{{- end }}
