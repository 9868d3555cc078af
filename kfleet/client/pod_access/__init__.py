"""Reaches into a job's pods: commands, files, ports and resource usage.

`container.py` finds the pod and opens streams to it, and the other modules build on that.
`interactive.py` runs a job that exists for one terminal session.
"""
