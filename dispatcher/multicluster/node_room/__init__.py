"""Tells whether a job's largest pod would fit a node of a worker, before anyone is evicted for it.

The manager cannot see a worker's pods, so it asks the agent. `messages` is the format of the
questions and answers, `inquiry` is the manager's half, and `answering` and `nodes` are the agent's.
"""
