"""Decides which worker cluster runs each Workload, and what to write where. It does no I/O.

Two reconcilers do the work. `placement.reconciler` writes to the manager's cluster: it nominates
workers, records the winner and syncs status back. `remote.reconciler` makes one worker agree with
that record. Start with those two. `handlers` says which change runs which of them.

`arrays` cuts an array into chunks, each of which those two place like a job of its own.

Before either runs, `forecast` tells the scheduler how much room each worker has.

The reconcilers are built from these packages, each of which imports only those after it:

- `recovery`: lost workers, retries, pending cleanup and restores from a backup;
- `rejection` and `propagation`: workers that cannot run a job; ConfigMaps, Secrets and Services;
- `nomination`: which workers may join a race, and in what order;
- `node_room`: the questions to an agent about where a pod would fit, and its answers;
- `storage` and `fencing`: jobs that are tied to a worker's volumes; Leases that stop cut-off jobs;
- `core`: the view that decisions read, the steps that they return, and the remote objects;
- `clusters`: each worker's credentials, health and quotas.
"""
