"""Feeds the scheduler's forecast of the workers' room from the caches that dispatch keeps.

`source.py` is the way in. The forecast itself is in `dispatcher.scheduler.fleet`.
"""
