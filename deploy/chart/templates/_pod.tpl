{{/* What the webhook's pods and the audit's share. No user id is set, since OpenShift assigns one. */}}
{{- define "podgate.pod" -}}
securityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
enableServiceLinks: false
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $key, $value := pick .Values "nodeSelector" "tolerations" "affinity" }}
{{- if $value }}
{{ $key }}:
  {{- toYaml $value | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

{{- define "podgate.container" -}}
{{- $image := .Values.image -}}
name: podgate
image: {{ include "podgate.image" . | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
terminationMessagePolicy: FallbackToLogsOnError
env:
  - name: TOKIO_WORKER_THREADS
    value: {{ quote .Values.threads }}
  {{- with .Values.extraEnv }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "podgate.policyArgs" -}}
- --in-cluster
- --cluster-policies
- --policy=/etc/podgate/policies
{{- range .Values.policyConfigMaps }}
- --policy=/etc/podgate/config-maps/{{ . }}
{{- end }}
{{- range .Values.clusterFormats }}
- --cluster-format={{ . }}
{{- end }}
{{- range .Values.exceptionNamespaces }}
- --exception-namespace={{ . }}
{{- end }}
{{- range .Values.warnPolicies }}
- {{ print "--warn=" . | quote }}
{{- end }}
{{- if .Values.registry.credentialsSecret }}
- --registry-config=/etc/podgate/registry/.dockerconfigjson
{{- end }}
{{- if .Values.registry.ca }}
- --registry-ca=/etc/podgate/trust/ca.crt
{{- end }}
{{- range .Values.registry.tokenHosts }}
- {{ print "--registry-token-host=" . | quote }}
{{- end }}
{{- if .Values.registry.trustedRoot }}
- --trusted-root=/etc/podgate/trust/trusted_root.json
{{- end }}
{{- end }}

{{/* Empty if there is nothing to trust. podgate reads these files once, so new content gets a new name. */}}
{{- define "podgate.trustName" -}}
{{- with print .Values.registry.ca .Values.registry.trustedRoot }}
{{- include "podgate.name" $ }}-trust-{{ sha256sum . | trunc 8 }}
{{- end }}
{{- end }}

{{- define "podgate.volumes" -}}
- name: policies
  configMap:
    name: {{ include "podgate.name" . }}-policies
{{- range $index, $name := .Values.policyConfigMaps }}
- name: policies-{{ $index }}
  configMap:
    name: {{ quote $name }}
{{- end }}
{{- with .Values.registry.credentialsSecret }}
- name: registry
  secret:
    secretName: {{ quote . }}
{{- end }}
{{- with include "podgate.trustName" . }}
- name: trust
  configMap:
    name: {{ . }}
{{- end }}
{{- with .Values.extraVolumes }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "podgate.volumeMounts" -}}
- {name: policies, mountPath: /etc/podgate/policies, readOnly: true}
{{- range $index, $name := .Values.policyConfigMaps }}
- {name: policies-{{ $index }}, mountPath: /etc/podgate/config-maps/{{ $name }}, readOnly: true}
{{- end }}
{{- if .Values.registry.credentialsSecret }}
- {name: registry, mountPath: /etc/podgate/registry, readOnly: true}
{{- end }}
{{- if include "podgate.trustName" . }}
- {name: trust, mountPath: /etc/podgate/trust, readOnly: true}
{{- end }}
{{- with .Values.extraVolumeMounts }}
{{ toYaml . }}
{{- end }}
{{- end }}
