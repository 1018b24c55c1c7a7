{{- $name := include "podgate.name" . }}
{{- if eq .Values.tls.source "self" -}}
# podgate fills this in. With no `data` here, applying it again changes nothing.
apiVersion: v1
kind: Secret
{{ include "podgate.metadata" (list . "-tls") }}
{{- else if eq .Values.tls.source "secret" -}}
# podgate copies this into the webhook configurations. If Helm did, the two would conflict over the
# field whenever `tls.source` changed.
apiVersion: v1
kind: ConfigMap
{{ include "podgate.metadata" (list . "-ca") }}
data:
  ca.crt: {{ required "tls.source=secret needs tls.caBundle" .Values.tls.caBundle | quote }}
{{- else -}}
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "podgate.metadata" (list . "") }}
spec:
  secretName: {{ $name }}-issued
  dnsNames: [{{ include "podgate.host" . }}]
  issuerRef:
    {{- .Values.tls.issuerRef | default (dict "name" $name) | toYaml | nindent 4 }}
{{- if not .Values.tls.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "podgate.metadata" (list . "") }}
spec:
  ca: {secretName: {{ $name }}-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "podgate.metadata" (list . "-ca") }}
spec:
  isCA: true
  commonName: podgate CA
  secretName: {{ $name }}-ca
  duration: 87600h
  # A renewed CA keeps its key, so certificates from before and after are both trusted.
  privateKey: {rotationPolicy: Never}
  issuerRef: {name: {{ $name }}-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "podgate.metadata" (list . "-self-signed") }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
