"""Numbered batch jobs, which behave as Slurm's do.

A script becomes an Indexed Job with one pod for each node or array task. Start at `submit`:
`script` and `options` read the request, `layout` sizes the pods, and `manifest` builds the Job.
Afterwards `queries` and `records` give jobs in Slurm's states, and `control` cancels or holds
them.
"""
