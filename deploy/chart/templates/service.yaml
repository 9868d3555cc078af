apiVersion: v1
kind: Service
metadata:
  name: kfleet-webhook
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "kfleet.labels" . | nindent 4 }}
spec:
  selector: {{- include "kfleet.selectorLabels" . | nindent 4 }}
  ports:
    - name: webhooks
      port: 443
      targetPort: webhooks
    {{- if eq .Values.role "manager" }}
    - name: user-api
      port: 9444
      targetPort: user-api
    {{- end }}
