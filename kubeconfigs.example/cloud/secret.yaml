# Apply on the manager, once the values are filled in as kubeconfig.yaml explains.
apiVersion: v1
kind: Secret
metadata:
  name: cloud
  # Only Secrets in the manager's own namespace are read.
  namespace: kueue-system
# stringData takes the plain file; data would need it base64-encoded, once.
stringData:
  kubeconfig: |
    apiVersion: v1
    kind: Config
    current-context: cloud
    contexts:
      - name: cloud
        context: {cluster: cloud, user: kfleet-remote}
    clusters:
      - name: cloud
        cluster:
          server: https://cloud.example.com
          certificate-authority-data: REPLACE_WITH_CA
    users:
      - name: kfleet-remote
        user:
          exec:
            apiVersion: client.authentication.k8s.io/v1beta1
            command: aws
            args: [--region, eu-west-1, eks, get-token, --cluster-name, batch, --output, json]
            interactiveMode: Never
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: MultiKueueCluster
metadata:
  name: cloud
spec:
  clusterSource:
    kubeConfig:
      locationType: Secret
      location: cloud
