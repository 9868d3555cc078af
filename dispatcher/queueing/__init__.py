"""The controllers that both the manager and the workers' agents run.

They do on one cluster what Kueue does: make a Workload for each job, admit it, and start and stop
the job. The decisions are in `jobframework` and `scheduler`. Start with `wiring`, which lists them.
"""
