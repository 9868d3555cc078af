# A managed cluster (here EKS), whose short-lived tokens come from an exec plugin. The program must
# be in the manager's image, and the manager's configuration must allow its command line:
#
#   kfleet:
#     workers:
#       allowedExecCommands:
#         - aws --region * eks get-token --cluster-name * --output json
apiVersion: v1
kind: Config
current-context: cloud
contexts:
  - name: cloud
    context: {cluster: cloud, user: kfleet-remote}
clusters:
  - name: cloud
    cluster:
      # aws eks describe-cluster --name batch --query 'cluster.[endpoint,certificateAuthority.data]'
      server: https://cloud.example.com
      certificate-authority-data: REPLACE_WITH_CA
users:
  - name: kfleet-remote
    user:
      # Runs with the manager pod's own cloud identity, again before each token expires.
      exec:
        apiVersion: client.authentication.k8s.io/v1beta1
        command: aws
        args: [--region, eu-west-1, eks, get-token, --cluster-name, batch, --output, json]
        interactiveMode: Never
