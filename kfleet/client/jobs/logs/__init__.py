"""Reads a job's logs, and follows them through outages, restarts and moves between workers.

Start at `reader`, which chooses the pods. `pod_log` keeps one pod's stream open, and
`dispatcher.api.formats.log_lines` removes the repeats and finds the gaps that reopening it causes.
"""
