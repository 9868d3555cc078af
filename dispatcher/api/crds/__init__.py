"""Kueue's v1beta2 kinds as pydantic models. Their docstrings are what `kubectl explain` shows."""
