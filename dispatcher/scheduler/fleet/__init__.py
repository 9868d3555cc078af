"""The manager's forecast of the free room on its workers. Only dispatching queues use it.

Room is a worker's quota, less what its own tenants use and what the manager has booked there. The
forecast may be old or wrong, and no safety rests on it: each worker's own admission has the last
word.

- `model.py` has the inputs, and the interface through which the forecast asks for more.
- `worker.py` counts one worker's quota, tenants and bookings.
- `request.py` fits one job's pods into that quota.
- `holds.py` keeps room on a worker for the job at the head of the line.
- `forecast.py` joins them, and chooses a job's worker.
"""
