"""Builds mirror pods and virtual Nodes. `manager/virtual_nodes` keeps them up to date.

`marking.py` labels the remote pods that are to be mirrored, so that no other pod is watched.
"""
