{{- if .Values.certManager.enabled }}
{{- $namespace := .Release.Namespace }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: kfleet-webhook
  namespace: {{ quote $namespace }}
  labels: {{- include "kfleet.labels" . | nindent 4 }}
spec:
  secretName: kfleet-webhook
  dnsNames:
    - kfleet-webhook.{{ $namespace }}.svc
  issuerRef: {{- .Values.certManager.issuerRef | default (dict "name" "kfleet-ca") | toYaml | nindent 4 }}
{{- if not .Values.certManager.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: kfleet-self-signed
  namespace: {{ quote $namespace }}
spec:
  selfSigned: {}
---
# A lasting authority, so that a renewed serving certificate is trusted at once.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: kfleet-ca
  namespace: {{ quote $namespace }}
spec:
  isCA: true
  commonName: kfleet-ca
  secretName: kfleet-ca
  duration: 87600h
  privateKey:
    rotationPolicy: Never
  issuerRef:
    name: kfleet-self-signed
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: kfleet-ca
  namespace: {{ quote $namespace }}
spec:
  ca:
    secretName: kfleet-ca
{{- end }}
{{- end }}
