"""Topology-aware scheduling: assigns pods to nodes that are as close together as they request.

Start with `assigner.py`. The engine knows only the protocol in `interface.py`.
"""
