# For Google Cloud's Managed Service for Prometheus. See docs/operators/monitoring.md.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kfleet-metrics-reader
  namespace: kueue-system
---
apiVersion: v1
kind: Secret
metadata:
  name: kfleet-metrics-token
  namespace: kueue-system
  annotations:
    kubernetes.io/service-account.name: kfleet-metrics-reader
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kfleet-metrics-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kueue-metrics-reader
subjects:
  - kind: ServiceAccount
    name: kfleet-metrics-reader
    namespace: kueue-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kfleet-metrics-token
  namespace: kueue-system
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [kfleet-metrics-token]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kfleet-metrics-token
  namespace: kueue-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kfleet-metrics-token
subjects:
  - kind: ServiceAccount
    name: collector
    namespace: gmp-system # gke-gmp-system on Autopilot
---
apiVersion: monitoring.googleapis.com/v1
kind: PodMonitoring
metadata:
  name: kfleet
  namespace: kueue-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: kfleet
  endpoints:
    - port: metrics
      scheme: https
      interval: 30s
      tls:
        # To verify, the collector would have to read the Secret that also holds the CA's key.
        insecureSkipVerify: true
      authorization:
        type: Bearer
        credentials:
          secret:
            name: kfleet-metrics-token
            key: token
