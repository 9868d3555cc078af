"""Stops jobs on a worker that is cut off, so that the manager can safely run them elsewhere.

Start with `fence`, the manager's half. `fence_agent` is the half that runs on the worker.
"""
