"""Slurm's commands. A script becomes an Indexed Job with one pod for each node or array task."""
