"""The only code that talks to an API server.

Start with `client.py`, which has the verbs. `connect.py` makes a client from a kubeconfig, with the
help of `kubeconfig/`, and `http/` carries its requests. Every failure is an `errors.ApiError`.

kubernetes-asyncio is not the transport, for four reasons. Its models drop unknown fields and take
about 30 times as long as parsing JSON. Its watch ignores HTTP errors. Its kubeconfig loader runs
exec plugins once and with no timeout, and leaves private keys on disk. And importing it doubles a
command's start-up time. It does serve the `gcp` auth provider.
"""
