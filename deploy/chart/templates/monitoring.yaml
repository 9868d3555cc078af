{{- $monitoring := .Values.monitoring }}
{{- $selected := merge (include "kfleet.labels" . | fromYaml) $monitoring.labels }}
{{- if include "kfleet.metricsPort" . }}
{{- $role := "kueue-metrics-reader" }}
apiVersion: v1
kind: Service
metadata:
  name: kfleet-metrics
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "kfleet.labels" . | nindent 4 }}
spec:
  selector: {{- include "kfleet.selectorLabels" . | nindent 4 }}
  ports:
    - name: https
      port: 8443
      targetPort: metrics
{{- /* Kueue has a role of this name, which grants the same. */}}
{{- $present := lookup "rbac.authorization.k8s.io/v1" "ClusterRole" "" $role }}
{{- if or (not $present) (eq (dig "metadata" "labels" "app.kubernetes.io/name" "" $present) "kfleet") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role }}
  labels: {{- include "kfleet.labels" . | nindent 4 }}
rules: {{- (.Files.Get "generated/roles.yaml" | fromYaml).metricsReader | toYaml | nindent 2 }}
{{- end }}
{{- with $monitoring.readers }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kfleet-metrics-readers
  labels: {{- include "kfleet.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $role }}
subjects:
  {{- range . }}
  - kind: ServiceAccount
    namespace: {{ dir . | quote }}
    name: {{ base . | quote }}
  {{- end }}
{{- end }}
{{- else if or $monitoring.serviceMonitor $monitoring.readers }}
{{- fail "monitoring.serviceMonitor and monitoring.readers need config.metrics.bindAddress" }}
{{- end }}

{{- if $monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "kfleet.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- toYaml $selected | nindent 4 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: kfleet
    matchExpressions:
      - key: app.kubernetes.io/component
        operator: In
        values: [{{ .Values.role }}, archive]
  endpoints:
    - port: https
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig:
        serverName: kfleet-webhook.{{ .Release.Namespace }}.svc
        ca:
          secret:
            name: kfleet-webhook
            key: ca.crt
{{- end }}

{{- if $monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "kfleet.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- toYaml $selected | nindent 4 }}
spec: {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}

{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kfleet-dashboard
  namespace: {{ quote .Release.Namespace }}
  labels: {{- merge (dict) $selected (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
data:
  kfleet.json: | {{- .Files.Get "monitoring/dashboard.json" | nindent 4 }}
{{- end }}
