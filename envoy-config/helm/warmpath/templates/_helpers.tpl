{{- define "warmpath.selector" -}}
app.kubernetes.io/name: warmpath
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "warmpath.metadata" -}}
name: {{ .Release.Name }}
namespace: {{ .Release.Namespace }}
labels:
  {{- include "warmpath.selector" . | nindent 2 }}
{{- end }}

{{/* For each namespace in which pods are watched, the InferencePools that are watched there. */}}
{{- define "warmpath.watched" -}}
{{- $watched := dict }}
{{- range $pool := append (values (.Values.config.pools | default dict)) .Values.config }}
{{- with $pool.discovery }}
{{- if or .selector .inference_pool }}
{{- $namespace := .namespace | default $.Release.Namespace }}
{{- $_ := set $watched $namespace (append (get $watched $namespace | default list) .inference_pool | compact | uniq | sortAlpha) }}
{{- end }}
{{- end }}
{{- end }}
{{- toJson $watched }}
{{- end }}
