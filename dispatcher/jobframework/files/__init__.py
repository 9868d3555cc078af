"""A job's files, as its pods see them.

The manager's webhook turns the job's annotations into a plan for each pod template (`plan.py`), and
adds the containers that carry it out (`sidecar.py`). Pods reach nothing: the archive runs commands
in those containers through the worker's API server. `pods.py` reads how far a pod has got.
"""
