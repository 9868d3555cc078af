"""The real programs of a sandbox cluster as child processes, and the network between clusters.

Start with `control_plane.py`.
"""
