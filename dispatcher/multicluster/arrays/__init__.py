"""Spreads the tasks of one Indexed Job over many workers. All writes go to the manager's cluster.

The array asks for room with a Workload, which is admitted and raced like any other. Once it has a
winner, the array's ledger gives that attempt some indexes, and only then is a Job sent to the
worker. Such an attempt is a chunk. Three rules keep each index on one worker at a time, and keep a
finished one from running again:

1. The ledger and the finished indexes are in the Job's status, and change in one compare-and-swap.
   An index is given out only if it is neither finished nor in an open chunk.
2. A chunk stays open until its remote Job has ended, or its placement has moved past the attempt.
   That happens only once the pods are confirmed gone, or the loss policy gives them up.
3. A remote Job is deleted only after the array's Job has all that it reported.

`reconciler` is the way in. It gathers an `array.Array`, and has the other modules change it:

- `eligibility`: whether the Job is spread at all;
- `progress`: what the workers report, and which chunks have ended;
- `endings`: the Job's limits and policies;
- `assignment`: new chunks and those that must close, with their sizes from `sizing`;
- `status`: the write to the Job;
- `workloads`: the writes to the chunks' Workloads.

`handlers` says which change runs it. `core.chunks` has what the other reconcilers need of a chunk.
"""
