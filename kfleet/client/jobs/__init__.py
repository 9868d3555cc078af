"""Finds, watches and changes jobs that have been submitted.

Start at `summary`, which derives a job's state from its Job and its Workload. `lookup` and
`listing` produce such summaries, and `waiting`, `control`, `logs` and `why` take them.
"""
