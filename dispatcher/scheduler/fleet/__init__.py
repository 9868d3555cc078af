"""The manager's forecast of the free room on its workers. Only dispatching queues use it.

Room is a worker's quota, less what its own tenants use and what the manager has booked there. The
forecast may be old or wrong, and no safety rests on it: each worker's own admission has the last
word.

- `model.py` has the inputs, and the interface through which the forecast asks for more.
- `worker.py` counts one worker's quota, tenants and bookings.
- `request.py` fits one job's pods into that quota.
- `holds.py` says which jobs may use room that is held for the job at the head of the line.
- `forecast.py` joins them, and books the manager's reservations.
- `choice.py` chooses a job's worker.

The decisions that use the forecast are in the scheduler's other packages. `cycle/dispatching.py`
admits a job only if it has room, `cycle/collecting.py` chooses the jobs that get a hold,
`cycle/take_back.py` takes back the quota of stalled jobs, and `preemption/plans.py` chooses
victims.

These terms are used in all of them:

- A booking is the room that one job with quota on the manager takes on one worker.
- An option is a worker that a job may use, and a prospect is how the job would fit there.
- A hold keeps a worker's room for one waiting job, which collects that room as it comes free. It is
  unrelated to `QuotaCounter.hold` and `held`, which count the quota that is in use.
- A job is stalled if it has quota on the manager, but every worker in its race declines it.
"""
