"""Assigns a ResourceFlavor to each resource of a Workload. Start with `assignment.py`."""
