"""What the manager and the agent need to run as a process: start-up, ports, install and logs.

Start with `main.py`, which leads from the command line to `replica.py`, the life of one replica.
`process.py` is what a process's wiring fills in. `installation/` keeps the CRDs, webhooks and
certificates registered, `rbac/` defines the roles, and `metrics/` serves Prometheus.
"""
