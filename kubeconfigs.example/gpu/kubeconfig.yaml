# A GPU cluster in a private network, reached through a proxy, with a client certificate. The
# manager's configuration must allow the proxy:
#
#   kfleet:
#     workers:
#       allowedProxies:
#         - http://bastion.example.com:3128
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
      # Needed only if the server's certificate does not name the host above.
      tls-server-name: kubernetes
      # The proxy only tunnels: TLS ends at the API server.
      proxy-url: http://bastion.example.com:3128
      # base64 -w0 ca.crt
      certificate-authority-data: REPLACE_WITH_CA
users:
  - name: kfleet-remote
    user:
      # Signed by the cluster, for /O=kfleet-remote/CN=kfleet-manager. Update the Secret before it expires.
      client-certificate-data: REPLACE_WITH_CERTIFICATE
      # base64 -w0 client.key; the key must have no passphrase.
      client-key-data: REPLACE_WITH_KEY
