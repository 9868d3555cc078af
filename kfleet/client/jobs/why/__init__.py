"""Explains why a job waits, does not start or has failed.

`evidence` reads what is needed from the cluster, and `explain` turns it into sentences and advice.
"""
