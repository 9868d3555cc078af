"""Recovers from evictions, lost workers, and clusters that were restored from a backup.

Start with `retry`, the one path by which a job leaves its worker. `restore_detection` finds out
that a cluster was restored, and `restore_guards` says what that means for one job.
"""
