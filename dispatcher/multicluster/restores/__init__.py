"""Restores of etcd from a snapshot, on the manager's cluster or on a worker.

`detection` finds out that there was one. `unrecorded` adopts the runs that a restored manager has
forgotten, and `unknown_fate` holds the jobs that may have run without leaving a trace.
"""
