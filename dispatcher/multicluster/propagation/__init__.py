"""Sends a job's ConfigMaps, Secrets and headless Service to the worker that runs it.

`snapshot` copies them on the manager before the first race, so that every attempt gets the same
content. `apply` then creates them on the winner, before the job. Start with those two.
"""
