{{- $name := include "podgate.name" . }}
{{- $tls := .Values.tls }}
{{- if and .Values.hostNetwork (eq (int .Values.port) 10250) }}
{{- fail "with hostNetwork, port 10250 is the kubelet's: set another `port`" }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
{{ include "podgate.metadata" (list . "") }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate:
      {{- /* On the host's network, a new pod may have no node to go to until an old one has left. */}}
      maxUnavailable: {{ .Values.hostNetwork | ternary 1 0 }}
      maxSurge: 1
  selector:
    matchLabels:
      {{- include "podgate.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "podgate.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      priorityClassName: {{ .Values.priorityClassName | default $name }}
      # The delay, and then the longest that a request can take.
      terminationGracePeriodSeconds: {{ add .Values.shutdownDelaySeconds 35 }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- include "podgate.pod" . | nindent 6 }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "podgate.selector" $ | nindent 14 }}
        {{- end }}
      containers:
        - {{ include "podgate.container" . | indent 10 | trim }}
          args:
            - serve
            - --listen=:{{ .Values.port }}
            - --metrics-listen=:{{ .Values.metricsPort }}
            {{- include "podgate.policyArgs" . | nindent 12 }}
            {{- if eq .Values.mode "warn" }}
            - --action=warn
            {{- end }}
            - --install-namespace={{ .Release.Namespace }}
            - --lease={{ $name }}
            - --state-config-map={{ $name }}-state
            {{- /* A change of policies rolls the pods, so that one that does not load fails the upgrade. */}}
            - --revision={{ pick .Values "defaultPolicy" "policies" "policyConfigMaps" "extraArgs" | toJson | sha256sum | trunc 16 }}
            - --policy-config-map={{ $name }}-policies=/etc/podgate/policies
            {{- range .Values.policyConfigMaps }}
            - --policy-config-map={{ . }}=/etc/podgate/config-maps/{{ . }}
            {{- end }}
            - --webhook-rules={{ $name }}
            {{- range $feature, $resources := dict "bindings" "pods/binding,bindings" "exec" "pods/exec,pods/attach" "podStatus" "pods/status" "openshift" "builds,buildconfigs,deploymentconfigs" }}
            {{- if not (get $.Values.features $feature) }}
            - --never-call-for={{ $resources }}
            {{- end }}
            {{- end }}
            {{- range .Values.replaceFormats }}
            - --replace-format={{ . }}
            {{- end }}
            {{- if ne $tls.source "cert-manager" }}
            - --inject-ca={{ $name }}
            - --tls-overlap={{ $tls.overlap }}
            {{- end }}
            {{- if eq $tls.source "self" }}
            - --tls-secret={{ $name }}-tls
            - --tls-name={{ include "podgate.host" . }}
            - --tls-lifetime={{ $tls.lifetime }}
            {{- else }}
            - --tls-cert=/etc/podgate/tls/tls.crt
            - --tls-key=/etc/podgate/tls/tls.key
            {{- end }}
            {{- if eq $tls.source "cert-manager" }}
            - --tls-ca=/etc/podgate/tls/ca.crt
            {{- else if eq $tls.source "secret" }}
            - --tls-ca=/etc/podgate/ca/ca.crt
            {{- end }}
            {{- if $tls.clientCA.configMap }}
            - --client-ca=/etc/podgate/client-ca/ca.crt
            {{- end }}
            {{- range $tls.clientCA.names }}
            - {{ print "--client-name=" . | quote }}
            {{- end }}
            - --shutdown-delay={{ .Values.shutdownDelaySeconds }}s
            - --log-level={{ .Values.logLevel }}
            {{- /* YAML reads a bare `off` as false. */}}
            - --decision-log={{ .Values.decisionLog | default "off" }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: webhook, containerPort: {{ .Values.port }}}
            - {name: metrics, containerPort: {{ .Values.metricsPort }}}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            {{- include "podgate.volumeMounts" . | nindent 12 }}
            {{- if ne $tls.source "self" }}
            - {name: tls, mountPath: /etc/podgate/tls, readOnly: true}
            {{- end }}
            {{- if eq $tls.source "secret" }}
            - {name: ca, mountPath: /etc/podgate/ca, readOnly: true}
            {{- end }}
            {{- if $tls.clientCA.configMap }}
            - {name: client-ca, mountPath: /etc/podgate/client-ca, readOnly: true}
            {{- end }}
      volumes:
        {{- include "podgate.volumes" . | nindent 8 }}
        {{- if eq $tls.source "secret" }}
        - name: tls
          secret:
            secretName: {{ required "tls.source=secret needs tls.secretName" $tls.secretName | quote }}
        - name: ca
          configMap:
            name: {{ $name }}-ca
        {{- else if eq $tls.source "cert-manager" }}
        - name: tls
          secret:
            secretName: {{ $name }}-issued
        {{- end }}
        {{- with $tls.clientCA.configMap }}
        - name: client-ca
          configMap:
            name: {{ quote . }}
        {{- end }}
---
apiVersion: v1
kind: Service
{{ include "podgate.metadata" (list . "") }}
spec:
  selector:
    {{- include "podgate.selector" . | nindent 4 }}
  ports:
    - name: webhook
      port: {{ .Values.servicePort }}
      targetPort: webhook
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "podgate.metadata" (list . "") }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "podgate.selector" . | nindent 6 }}
{{- if not .Values.priorityClassName }}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
{{ include "podgate.clusterMetadata" (list . "") }}
value: 1000000000
description: For podgate, without which no other pod can be created.
{{- end }}
