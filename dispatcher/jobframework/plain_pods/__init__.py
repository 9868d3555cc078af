"""Queues plain Pods and pod groups, through a PodJob that stands for each.

    created with a gate -> adopted by a PodJob -> recorded in its status -> ungated -> ended

`grouping.py` makes the PodJob and adopts the pods, and `operating.py` runs them where the PodJob is
started. `shapes.py` decides which pods are alike. For a PodJob that is dispatched, the manager
creates a gated copy of each pod on the winner, where the same `operating.py` lets it run.

A Pod has one attempt. Its record is written before it is ungated, so that no second pod ever runs
for it. A PodJob that is suspended after that stops its pods and fails.
"""
