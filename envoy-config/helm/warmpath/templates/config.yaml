{{- $config := deepCopy .Values.config }}
{{- if not (or $config.workers $config.discovery $config.pools) }}
{{- fail "Say where the workers are, as in --set config.discovery.inference_pool=llm or --set config.discovery.selector=app=vllm" }}
{{- end }}
{{- $server := dict "bind" "0.0.0.0" "port" 9002 "health_port" 9003 "metrics_port" 9090 "drain_seconds" (int .Values.drainSeconds) }}
{{- $_ := set $config "server" (merge $server ($config.server | default dict)) }}
{{- if .Values.policyClasses }}
{{- $_ := set $config "admission" (merge (dict "policy_classes" "policy-classes.yaml") ($config.admission | default dict)) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "warmpath.metadata" . | nindent 2 }}
data:
  # Through JSON, or Helm would write large whole numbers with an exponent.
  warmpath.yaml: {{ toPrettyJson $config | quote }}
  {{- with .Values.policyClasses }}
  policy-classes.yaml: {{ toPrettyJson . | quote }}
  {{- end }}
