# Apply on the manager, once the values are filled in as kubeconfig.yaml explains.
apiVersion: v1
kind: Secret
metadata:
  name: on-prem
  # Only Secrets in the manager's own namespace are read.
  namespace: kueue-system
# stringData takes the plain file; data would need it base64-encoded, once.
stringData:
  kubeconfig: |
    apiVersion: v1
    kind: Config
    current-context: on-prem
    contexts:
      - name: on-prem
        context: {cluster: on-prem, user: kfleet-remote}
    clusters:
      - name: on-prem
        cluster:
          server: https://on-prem.example.com:6443
          certificate-authority-data: REPLACE_WITH_CA
    users:
      - name: kfleet-remote
        user:
          token: REPLACE_WITH_TOKEN
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: MultiKueueCluster
metadata:
  name: on-prem
spec:
  clusterSource:
    kubeConfig:
      locationType: Secret
      location: on-prem
