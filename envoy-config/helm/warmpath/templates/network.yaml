apiVersion: v1
kind: Service
metadata:
  {{- include "warmpath.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "warmpath.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: 9002, targetPort: grpc, appProtocol: grpc}
    - {name: http-metrics, port: 9090, targetPort: http-metrics}
---
# For an Envoy that finds the replicas by DNS.
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}-replicas, namespace: {{ .Release.Namespace }}}
spec:
  clusterIP: None
  selector:
    {{- include "warmpath.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: 9002, targetPort: grpc, appProtocol: grpc}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "warmpath.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "warmpath.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- with .Values.networkPolicy.gateways }}
    - from: {{ toJson . }}
      ports: [{port: 9002}, {port: 9003}]
    {{- end }}
    {{- with .Values.networkPolicy.monitoring }}
    - from: {{ toJson . }}
      ports: [{port: 9090}]
    {{- end }}
{{- end }}
