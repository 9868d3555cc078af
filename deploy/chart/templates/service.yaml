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
