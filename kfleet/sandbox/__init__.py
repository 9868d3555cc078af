"""Real control planes on loopback, for the demo, the tests and the benchmarks.

Start with `fleet.py`, a manager and its workers, and `cluster.py`, one of them. `servers/` runs the
real programs, and `fake_kubelet/` stands in for nodes. `queues.py`, `jobs.py` and `manifests.py`
set up queues and submit jobs. `daemon/` is `kfleet sandbox up`, and `demo/` is `kfleet demo`.
"""
