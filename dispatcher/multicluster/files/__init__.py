"""What dispatch does for a job with files. The archive moves them, and dispatch never calls it.

Such a job is parked while the archive is down or an input is unfinished (`nomination.file_waits`),
and passes over a worker on which the archive lacks a right (`access.py`). `outputs.py` notices
outputs that wait to be stored, and fails the job if they wait for too long.
"""
