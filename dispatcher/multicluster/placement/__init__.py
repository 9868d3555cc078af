"""The placement reconciler: it picks a Workload's worker, and writes only to the manager.

Start with `reconciler`, which has the state diagram, and then read `racing`.
"""
