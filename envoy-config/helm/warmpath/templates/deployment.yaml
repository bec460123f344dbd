apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "warmpath.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "warmpath.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "warmpath.selector" . | nindent 8 }}
      annotations:
        # Restarts the pods for the settings that they cannot reload.
        warmpath/restart-for: {{ list (pick .Values.config "server" "limits" "worker_tls" "replicas") (dig "observe" "otlp_endpoint" "" .Values.config) | toJson | sha256sum }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      automountServiceAccountToken: {{ include "warmpath.watched" . | fromJson | empty | not }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.preStopSeconds .Values.drainSeconds 10 }}
      securityContext: {runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "warmpath.selector" . | nindent 14 }}
      containers:
        - name: warmpath
          image: {{ printf "%s:%s" .Values.image.repository (toString (.Values.image.tag | default .Chart.AppVersion)) | quote }}
          args: [serve, --config, /etc/warmpath/warmpath.yaml]
          env: {{ toJson .Values.env }}
          {{- with .Values.envSecret }}
          envFrom: [{secretRef: {name: {{ . | quote }}}}]
          {{- end }}
          ports:
            - {name: grpc, containerPort: 9002}
            - {name: grpc-health, containerPort: 9003}
            - {name: http-metrics, containerPort: 9090}
          startupProbe: {grpc: {port: 9003, service: liveness}, periodSeconds: 2, failureThreshold: 90}
          livenessProbe: {grpc: {port: 9003, service: liveness}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6}
          readinessProbe: {grpc: {port: 9003, service: readiness}, periodSeconds: 2, timeoutSeconds: 2}
          lifecycle:
            preStop: {sleep: {seconds: {{ .Values.preStopSeconds }}}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          resources: {{ toJson .Values.resources }}
          volumeMounts:
            - {name: config, mountPath: /etc/warmpath, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- range .Values.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: {{ .Release.Name }}}}
        - {name: tmp, emptyDir: {}}
        {{- range .Values.volumes }}
        - {{ toJson . }}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "warmpath.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "warmpath.selector" . | nindent 6 }}
