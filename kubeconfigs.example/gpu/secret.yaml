# Apply on the manager, once the values are filled in as kubeconfig.yaml explains.
apiVersion: v1
kind: Secret
metadata:
  name: gpu
  # Only Secrets in the manager's own namespace are read.
  namespace: kueue-system
# stringData takes the plain file; data would need it base64-encoded, once.
stringData:
  kubeconfig: |
    apiVersion: v1
    kind: Config
    current-context: gpu
    contexts:
      - name: gpu
        context: {cluster: gpu, user: kfleet-remote}
    clusters:
      - name: gpu
        cluster:
          server: https://gpu.example.com:6443
          tls-server-name: kubernetes
          proxy-url: http://bastion.example.com:3128
          certificate-authority-data: REPLACE_WITH_CA
    users:
      - name: kfleet-remote
        user:
          client-certificate-data: REPLACE_WITH_CERTIFICATE
          client-key-data: REPLACE_WITH_KEY
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: MultiKueueCluster
metadata:
  name: gpu
spec:
  clusterSource:
    kubeConfig:
      locationType: Secret
      location: gpu
