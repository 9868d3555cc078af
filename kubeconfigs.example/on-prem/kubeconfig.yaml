# An on-premises worker, reached directly, with a service account's token.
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
      # kubectl -n kueue-system get secret kfleet-remote-token -o jsonpath='{.data.ca\.crt}'
      certificate-authority-data: REPLACE_WITH_CA
users:
  - name: kfleet-remote
    user:
      # kubectl -n kueue-system get secret kfleet-remote-token -o jsonpath='{.data.token}' | base64 -d
      token: REPLACE_WITH_TOKEN
