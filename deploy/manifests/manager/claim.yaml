# Made by `make generate`. Do not edit.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: kfleet-archive
  namespace: kueue-system
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: archive
    app.kubernetes.io/version: 0.2.0
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 100Gi
