"""Counts quota and usage in a tree of cohorts. Start with `tree.py`."""
