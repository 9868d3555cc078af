"""Slurm's commands, as a thin layer over `kfleet.client.batch`.

Start at `verbs`, which has one module for each command. `formats` and the fields lay out their
tables. `launcher` holds the shell scripts that run a batch script inside its pod.
"""
