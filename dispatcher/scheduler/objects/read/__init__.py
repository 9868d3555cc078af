"""Converts Kubernetes objects to the engine's inputs. Start with `workloads.py` or `queues.py`."""
