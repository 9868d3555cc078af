"""`kfleet demo`: runs a few jobs on a sandbox fleet. Start with `steps.py`."""
