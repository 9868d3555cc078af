"""Lets users reach into the pods of their jobs: exec, files, ports and resource usage.

`routes.py` is the way in. `targets.py` decides which pods and containers a job's users may reach,
and `tunnels.py` relays a stream to a worker. The kubelet endpoint of virtual Nodes uses both too.
"""
