{{- if gt (int .Values.replicas) 1 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "kfleet.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "kfleet.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "kfleet.selectorLabels" . | nindent 6 }}
{{- end }}
{{- if not .Values.priorityClassName }}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: kfleet-system
  labels: {{- include "kfleet.labels" . | nindent 4 }}
value: 1000000000
preemptionPolicy: Never
description: For kfleet's own pods. No job preempts them, and they preempt no job.
{{- end }}
