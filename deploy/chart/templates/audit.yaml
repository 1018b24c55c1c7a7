{{- if .Values.audit.enabled }}
{{- $audit := .Values.audit -}}
apiVersion: v1
kind: ServiceAccount
{{ include "podgate.metadata" (list . "-audit") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "podgate.clusterMetadata" (list . "-audit") }}
rules:
  {{- include "podgate.lookUpRules" . | nindent 2 }}
  - {apiGroups: [""], resources: [pods, replicationcontrollers], verbs: [list]}
  - {apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: [list]}
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [list]}
  - {apiGroups: [argoproj.io], resources: [rollouts], verbs: [list]}
  - {apiGroups: [apps.openshift.io], resources: [deploymentconfigs], verbs: [list]}
  - {apiGroups: [podgate.dev], resources: [podpolicies, policyexceptions], verbs: [list]}
  {{- if eq $audit.reports "openreports" }}
  - {apiGroups: [openreports.io], resources: [reports, clusterreports], verbs: [list, create, patch, delete]}
  {{- else }}
  - {apiGroups: [wgpolicyk8s.io], resources: [policyreports, clusterpolicyreports], verbs: [list, create, patch, delete]}
  {{- end }}
  {{- with $audit.extraRules }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
---
{{ include "podgate.binding" (list . "ClusterRole" "-audit") }}
---
apiVersion: batch/v1
kind: CronJob
{{ include "podgate.metadata" (list . "-audit") }}
spec:
  schedule: {{ quote $audit.schedule }}
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      backoffLimit: 1
      activeDeadlineSeconds: 1800
      template:
        metadata:
          labels:
            {{- include "podgate.labels" . | nindent 12 }}
            app.kubernetes.io/component: audit
        spec:
          serviceAccountName: {{ include "podgate.name" . }}-audit
          restartPolicy: Never
          {{- include "podgate.pod" . | nindent 10 }}
          containers:
            - {{ include "podgate.container" . | indent 14 | trim }}
              args:
                - audit
                {{- include "podgate.policyArgs" . | nindent 16 }}
                {{- range include "podgate.excludedNamespaces" . | fromJsonArray }}
                - --exclude-namespace={{ . }}
                {{- end }}
                - --write-reports={{ $audit.reports }}
                - --exit-zero
                {{- range $audit.extraArgs }}
                - {{ quote . }}
                {{- end }}
              resources:
                {{- toYaml $audit.resources | nindent 16 }}
              volumeMounts:
                {{- include "podgate.volumeMounts" . | nindent 16 }}
          volumes:
            {{- include "podgate.volumes" . | nindent 12 }}
{{- end }}
