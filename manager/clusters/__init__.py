"""The manager's connections to its workers.

Start with `registry.py`, which keeps one `Worker` for each MultiKueueCluster. It is given a
`Connector`, which finds the route to each worker; `kubeconfig.py` is the one implementation.
`worker.py` probes a connection and judges its health, and `status.py` reports that health.
"""
