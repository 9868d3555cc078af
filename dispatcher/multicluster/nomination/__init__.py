"""Decides which workers race for a Workload.

`candidates` finds those that could ever run the job, and `nominate` picks those that race now.
"""
