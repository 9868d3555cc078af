"""The aggregated API, through which users read their jobs' pods, logs, Events and positions.

Start with `setup.py`, and then `server.py`, which has the routes. `runs.py` reads from workers.
`archived_logs.py` asks the archive for the whole logs of pods, and `warning_events.py` copies
workers' warnings to the manager. `estimates.py` tells when waiting jobs will start.
"""
