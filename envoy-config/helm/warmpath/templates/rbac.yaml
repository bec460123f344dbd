apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "warmpath.metadata" . | nindent 2 }}
{{- range $namespace, $pools := include "warmpath.watched" . | fromJson }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: {{ $.Release.Namespace }}-{{ $.Release.Name }}, namespace: {{ $namespace | quote }}}
rules:
  - {apiGroups: [''], resources: [pods], verbs: [list, watch]}
  {{- if $pools }}
  - apiGroups: [inference.networking.k8s.io]
    resources: [inferencepools]
    resourceNames: {{ toJson $pools }}
    verbs: [list, watch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: {{ $.Release.Namespace }}-{{ $.Release.Name }}, namespace: {{ $namespace | quote }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $.Release.Namespace }}-{{ $.Release.Name }}}
subjects: [{kind: ServiceAccount, name: {{ $.Release.Name }}, namespace: {{ $.Release.Namespace }}}]
{{- end }}
