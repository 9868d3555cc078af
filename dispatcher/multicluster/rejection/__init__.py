"""A worker that cannot run a job rejects it, and is left out of that job's races for a while.

Quota says nothing about a worker's policies, nodes or version, so these are found out by trying:

- `preview` asks a worker what it would store, where it may rewrite the job or drop a field;
- `startup` watches a winner until a pod has started, and `diagnosis` says why none has;
- `verdicts` reads the outcome from the remote Workload;
- `backoff` records rejections in the placement, and decides when those workers are tried again.

A job that every worker has rejected is parked, like one that fits no worker.
"""
