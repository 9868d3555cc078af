"""Estimates when waiting jobs will start. No decision depends on it.

A copy of the engine schedules the first jobs in line in simulated time, as if every job ran to its
time limit and no other arrived. So quota, borrowing, order, holds, backfill and preemption count
exactly as they do in real decisions.

- `model.py` has the result.
- `snapshot.py` takes what the copy needs from the engine, in one short step.
- `fixed_fleet.py` is the copy's forecast, in which the workers stay as they are.
- `replay.py` runs the copy.
- `shortfall.py` says what each worker lacks for one job.
"""
