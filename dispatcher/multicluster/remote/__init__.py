"""The remote reconciler: it makes one worker's objects agree with a Workload's placement.

Start with `reconciler`. `create` puts objects on the worker, and `withdraw` takes them off.
"""
