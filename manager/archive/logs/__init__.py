"""Keeps the whole log of every pod of every job, and serves it to the manager.

A kubelet serves only a container's newest log file, and nothing once the pod is deleted. So logs
are copied while the pods run. Nothing here writes to a job, and no eviction waits for it.

- `collector.py` watches the pods of each cluster, and starts a recorder for each.
- `pod_recorder.py` and `container_recorder.py` copy one pod's logs, within the bound that
  `streams.py` sets for each cluster.
- `storage.py` is the stored format, and `reading.py` applies a request's options to it.
- `catalog.py` finds a job's pods, and `routes.py` serves them.
- `migration.py` takes in the log tails that release 0.1.0 kept in Secrets.
"""
