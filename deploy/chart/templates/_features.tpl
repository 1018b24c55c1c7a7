{{/* The policy files, as a map from file name to text. */}}
{{- define "podgate.policyFiles" -}}
{{- $default := dict "apiVersion" "podgate.dev/v1" "kind" "PodPolicy" "metadata" (dict "name" "podgate-default") "spec" (.Values.defaultPolicy | default dict) }}
{{- $files := dict "podgate-default.yaml" (print (toYaml $default) "\n") }}
{{- range $name, $policy := .Values.policies }}
{{- $_ := set $files (print $name ".yaml") (kindIs "string" $policy | ternary $policy (toYaml $policy)) }}
{{- end }}
{{- toJson $files }}
{{- end }}

{{/* `features`, with each `auto` decided. */}}
{{- define "podgate.features" -}}
{{- $text := include "podgate.policyFiles" . }}
{{- $yunikorn := .Values.features.yunikorn }}
{{- $yunikorn = kindIs "bool" $yunikorn | ternary $yunikorn (regexMatch "yunikorn(\\\\\")?:" $text) }}
{{- $needed := dict
  "exec" (or (contains "SecurityContextConstraints" $text) (not (empty .Values.policyConfigMaps)))
  "podStatus" (or (contains "pods/status" $text) $yunikorn)
  "openshift" (regexMatch "ImagePolicyConfig|Build(Defaults|Overrides)Config|config\\.openshift\\.io" $text)
  "yunikorn" $yunikorn }}
{{- $features := dict }}
{{- range $name, $setting := .Values.features }}
{{- $_ := set $features $name (kindIs "bool" $setting | ternary $setting (get $needed $name)) }}
{{- end }}
{{- toJson $features }}
{{- end }}

{{/*
The webhook rules that the CEL policies of one kind ask for, less any on `*` or `pods/status`.
Takes a list: the chart's context, and the kind.
*/}}
{{- define "podgate.celRules" -}}
{{- $kind := last . }}
{{- $rules := list }}
{{- range $text := include "podgate.policyFiles" (first .) | fromJson }}
{{- range $part := regexSplit "(?m)^---" $text -1 }}
{{- $document := fromYaml $part }}
{{- range $policy := $document.items | default (list $document) }}
{{- if eq ($policy.kind | default "") $kind }}
{{- range $rule := dig "spec" "matchConstraints" "resourceRules" list $policy }}
{{- $resources := list }}
{{- range $rule.resources }}
{{- if not (regexMatch "\\*|^pods/status$" .) }}{{ $resources = append $resources . }}{{ end }}
{{- end }}
{{- if $resources }}
{{- $rules = append $rules (set (pick $rule "apiGroups" "apiVersions" "operations" "scope") "resources" $resources) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- uniq $rules | toJson }}
{{- end }}
