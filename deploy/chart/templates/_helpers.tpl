{{/* A cluster runs one kfleet, so no name depends on the release's. */}}
{{- define "kfleet.name" -}}
kfleet-{{ .Values.role }}
{{- end }}

{{- define "kfleet.selectorLabels" -}}
app.kubernetes.io/name: kfleet
app.kubernetes.io/component: {{ .Values.role }}
{{- end }}

{{- define "kfleet.labels" -}}
{{ include "kfleet.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- if and .Values.controlPlaneLabel .Values.admission }}
control-plane: controller-manager
{{- end }}
{{- end }}

{{- define "kfleet.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/* Empty when the metrics have no port of their own. */}}
{{- define "kfleet.metricsPort" -}}
{{ (.Values.config.metrics | default dict).bindAddress | toString | regexFind ":[0-9]+$" | trimPrefix ":" }}
{{- end }}

{{- define "kfleet.configuration" -}}
{{- $header := dict "apiVersion" "config.kueue.x-k8s.io/v1beta2" "kind" "Configuration" }}
{{- $configuration := merge (dict "namespace" .Release.Namespace) (deepCopy .Values.config) $header }}
{{- if and (gt (int .Values.replicas) 1) (not (dig "leaderElection" "leaderElect" true $configuration)) }}
{{- fail "config.leaderElection.leaderElect is false, so replicas must be 1" }}
{{- end }}
{{- toYaml $configuration }}
{{- end }}

{{/* Takes the root context, a role's kind and name, and the binding's own name and namespace. */}}
{{- define "kfleet.binding" -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if .namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "kfleet.labels" .root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ .role | default .name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "kfleet.name" .root }}
    namespace: {{ quote .root.Release.Namespace }}
{{- end }}
