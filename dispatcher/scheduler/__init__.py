"""Decides which Workloads get quota, which are preempted, and why the others wait. It does no I/O.

Start with `engine.py`, whose inputs and decisions are in `model.py`. From the top down:

- `objects/` translates Kubernetes objects for the engine, and its decisions into status writes.
- `engine.py` and `engine_state.py` are the engine's interface.
- `estimates/` runs a copy of the engine ahead in time, to tell when waiting jobs will start.
- `cycle/` is the scheduling cycle: it nominates the head of each queue, and admits or preempts.
  To nominate a Workload is to propose its admission, as in Kueue. Nominating workers for a race
  is a different step, in `dispatcher.multicluster.nomination`.
- `preemption/` chooses victims.
- `fleet/` forecasts the free room on workers, for the queues of a manager that dispatch.
- `queue/` holds the state of Workloads, LocalQueues and ClusterQueues.
- `topology/` assigns pods to nodes, for flavors that have a Topology.
- `flavors/` assigns a ResourceFlavor to each resource of a pod set.
- `quota/` is the arithmetic of borrowing and lending in a tree of cohorts.
"""
