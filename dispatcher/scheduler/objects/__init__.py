"""Translates Kubernetes objects for the admission engine, and its decisions into status writes.

Start with `admitter.py`. `read/` converts single objects, and `writes.py` builds the writes.
"""
