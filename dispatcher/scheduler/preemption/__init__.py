"""Chooses the Workloads to preempt. Start with `dry_run.py`, which both algorithms use.

`classical.py` chooses by nominal quota and priority, and `fair.py` by fair share.
"""
