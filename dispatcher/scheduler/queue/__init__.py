"""The engine's state of Workloads, queues and cohort trees. Start with `state.py`."""
