apiVersion: v1
kind: ConfigMap
metadata:
  name: kfleet-config
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "kfleet.labels" . | nindent 4 }}
data:
  config.yaml: | {{- include "kfleet.configuration" . | nindent 4 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kfleet-launcher
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "kfleet.labels" . | nindent 4 }}
data:
  image: {{ include "kfleet.image" . | quote }}
