{{- define "podgate.configuration" -}}
{{ include "podgate.clusterMetadata" (list . "") }}
  {{- if eq .Values.tls.source "cert-manager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ include "podgate.name" . }}
  {{- end }}
{{- end }}

{{- /* Takes a list: the chart's context, and a path. An empty caBundle would wipe the injected one. */}}
{{- define "podgate.client" -}}
{{- $values := (first .).Values -}}
admissionReviewVersions: [v1]
sideEffects: None
clientConfig:
  service:
    name: {{ include "podgate.name" (first .) }}
    namespace: {{ (first .).Release.Namespace | quote }}
    path: {{ last . }}
    port: {{ $values.servicePort }}
  {{- if eq $values.tls.source "secret" }}
  caBundle: {{ required "tls.source=secret needs tls.caBundle" $values.tls.caBundle | b64enc }}
  {{- end }}
{{- end }}

{{- /* By name, because whoever may label a namespace could give it any other label. */}}
{{- define "podgate.namespaces" -}}
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: {{ concat (list "kube-system" .Release.Namespace) .Values.webhook.excludeNamespaces | uniq | toJson }}
{{- end }}

{{- /* Each rule states its scope: left to the default, it would conflict with a server-side apply. */}}
{{- define "podgate.podRules" -}}
- {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods], scope: Namespaced}
- {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/ephemeralcontainers, pods/resize], scope: Namespaced}
{{- if .bindings }}
- {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding, bindings], scope: Namespaced}
{{- end }}
{{- if .openshift }}
- {apiGroups: [apps.openshift.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deploymentconfigs], scope: Namespaced}
- {apiGroups: [build.openshift.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [builds, buildconfigs], scope: Namespaced}
{{- end }}
{{- end }}

{{- define "podgate.workloadRules" -}}
- {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [replicationcontrollers], scope: Namespaced}
- {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [daemonsets, deployments, replicasets, statefulsets], scope: Namespaced}
- {apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [cronjobs, jobs], scope: Namespaced}
{{- end }}

{{- $features := include "podgate.features" . | fromJson }}
{{- $changesWorkloads := or $features.yunikorn $features.openshift -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
{{ include "podgate.configuration" . }}
webhooks:
  - name: mutate.podgate.dev
    # A pod that misses a change is still validated.
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    {{- include "podgate.client" (list . "/mutate") | nindent 4 }}
    {{- include "podgate.namespaces" . | nindent 4 }}
    rules:
      {{- include "podgate.podRules" $features | nindent 6 }}
      {{- if $changesWorkloads }}
      {{- include "podgate.workloadRules" . | nindent 6 }}
      {{- end }}
      {{- range concat (include "podgate.celRules" (list . "MutatingAdmissionPolicy") | fromJsonArray) .Values.webhook.extraMutatingRules }}
      - {{ merge . (dict "scope" "*") | toJson }}
      {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
{{ include "podgate.configuration" . }}
webhooks:
  - name: validate.podgate.dev
    failurePolicy: {{ eq .Values.mode "warn" | ternary "Ignore" "Fail" }}
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    {{- include "podgate.client" (list . "/validate") | nindent 4 }}
    {{- include "podgate.namespaces" . | nindent 4 }}
    rules:
      {{- include "podgate.podRules" $features | nindent 6 }}
      {{- if or $features.workloads $changesWorkloads }}
      {{- include "podgate.workloadRules" . | nindent 6 }}
      {{- end }}
      {{- if $features.exec }}
      - {apiGroups: [""], apiVersions: [v1], operations: [CONNECT], resources: [pods/exec, pods/attach], scope: Namespaced}
      {{- end }}
      {{- range concat (include "podgate.celRules" (list . "ValidatingAdmissionPolicy") | fromJsonArray) .Values.webhook.extraValidatingRules }}
      - {{ merge . (dict "scope" "*") | toJson }}
      {{- end }}
  {{- if $features.podStatus }}
  - name: status.podgate.dev
    # A kubelet must always be able to report.
    failurePolicy: Ignore
    timeoutSeconds: 2
    {{- include "podgate.client" (list . "/validate") | nindent 4 }}
    {{- include "podgate.namespaces" . | nindent 4 }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/status], scope: Namespaced}
  {{- end }}
  {{- if $features.yunikorn }}
  - name: yunikorn.podgate.dev
    failurePolicy: Ignore
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    {{- include "podgate.client" (list . "/validate") | nindent 4 }}
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ quote .Values.yunikornNamespace }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps], scope: Namespaced}
  {{- end }}
