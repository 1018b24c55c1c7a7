{{- define "podgate.configuration" -}}
{{ include "podgate.clusterMetadata" (list . "") }}
  annotations:
    # Otherwise AKS rewrites each namespaceSelector, and the next upgrade conflicts with it.
    admissions.enforcer/disabled: "true"
  {{- if eq .Values.tls.source "cert-manager" }}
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
{{- end }}

{{- /* By name, because whoever may label a namespace could give it any other label. */}}
{{- define "podgate.namespaces" -}}
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: {{ include "podgate.excludedNamespaces" . }}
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

{{- /*
Two webhooks whose rules podgate writes, from what its policies declare. Nothing here states
`rules`, so Helm, Argo CD and Flux see no drift. Takes a list: the chart's context, and a phase.
*/}}
{{- define "podgate.derivedWebhooks" -}}
{{- $chart := first . -}}
{{- $phase := last . -}}
- name: policies.{{ $phase }}.podgate.dev
  failurePolicy: {{ eq $chart.Values.mode "warn" | ternary "Ignore" "Fail" }}
  {{- if eq $phase "mutate" }}
  reinvocationPolicy: IfNeeded
  {{- end }}
  timeoutSeconds: {{ $chart.Values.webhook.timeoutSeconds }}
  {{- include "podgate.client" (list $chart (print "/" $phase)) | nindent 2 }}
  {{- include "podgate.namespaces" $chart | nindent 2 }}
- name: system.{{ $phase }}.podgate.dev
  # Nodes, leases and the like: a cluster cannot recover without them.
  failurePolicy: Ignore
  timeoutSeconds: 2
  {{- include "podgate.client" (list $chart (print "/" $phase)) | nindent 2 }}
  {{- include "podgate.namespaces" $chart | nindent 2 }}
{{- end }}

{{- $features := .Values.features }}
{{- $failurePolicy := eq .Values.mode "warn" | ternary "Ignore" "Fail" }}
{{- /* `auto` leaves a feature's rules to podgate. */}}
{{- $isOn := dict }}
{{- range $name, $setting := $features }}
{{- $_ := set $isOn $name (eq (toString $setting) "true") }}
{{- end }}
{{- $changesWorkloads := or $isOn.yunikorn $isOn.openshift -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
{{ include "podgate.configuration" . }}
webhooks:
  - name: mutate.podgate.dev
    failurePolicy: {{ $failurePolicy }}
    reinvocationPolicy: IfNeeded
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    {{- include "podgate.client" (list . "/mutate") | nindent 4 }}
    {{- include "podgate.namespaces" . | nindent 4 }}
    rules:
      {{- include "podgate.podRules" $isOn | nindent 6 }}
      {{- if $changesWorkloads }}
      {{- include "podgate.workloadRules" . | nindent 6 }}
      {{- end }}
      {{- range .Values.webhook.extraMutatingRules }}
      - {{ merge . (dict "scope" "*") | toJson }}
      {{- end }}
  {{- include "podgate.derivedWebhooks" (list . "mutate") | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
{{ include "podgate.configuration" . }}
webhooks:
  - name: validate.podgate.dev
    failurePolicy: {{ $failurePolicy }}
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    {{- include "podgate.client" (list . "/validate") | nindent 4 }}
    {{- include "podgate.namespaces" . | nindent 4 }}
    rules:
      {{- include "podgate.podRules" $isOn | nindent 6 }}
      {{- if or $features.workloads $changesWorkloads }}
      {{- include "podgate.workloadRules" . | nindent 6 }}
      {{- end }}
      {{- if $isOn.exec }}
      - {apiGroups: [""], apiVersions: [v1], operations: [CONNECT], resources: [pods/exec, pods/attach], scope: Namespaced}
      {{- end }}
      {{- range .Values.webhook.extraValidatingRules }}
      - {{ merge . (dict "scope" "*") | toJson }}
      {{- end }}
  {{- include "podgate.derivedWebhooks" (list . "validate") | nindent 2 }}
  # These two refuse a policy that does not load. They fail open, so that one can always be mended.
  - name: policy-resources.podgate.dev
    failurePolicy: Ignore
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    {{- include "podgate.client" (list . "/validate-policy") | nindent 4 }}
    rules:
      - {apiGroups: [podgate.dev], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [podpolicies, policyexceptions], scope: Cluster}
      {{- range .Values.replaceFormats }}
      {{- range $group, $resources := include "podgate.formatResources" (list $ .) | fromJson }}
      - {apiGroups: [{{ $group }}], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: {{ toJson $resources }}}
      {{- end }}
      {{- end }}
  - name: policy-files.podgate.dev
    failurePolicy: Ignore
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    {{- include "podgate.client" (list . "/validate-policy") | nindent 4 }}
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ quote .Release.Namespace }}
    matchConditions:
      - name: holds-policies
        expression: {{ prepend .Values.policyConfigMaps (print (include "podgate.name" .) "-policies") | toJson | print "request.name in " | quote }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps], scope: Namespaced}
  {{- if $isOn.podStatus }}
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
