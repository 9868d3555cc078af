"""Keeps a sandbox up in the background. `background.py` starts and stops `supervisor.py`."""
