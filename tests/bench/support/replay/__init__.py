"""Replays a trace of jobs in simulated time, through kfleet or through a scheduler that sees all.

- `trace.py` has the workers and the teams, and makes the jobs.
- `fleet.py` joins a manager's engine and the workers' engines by a model of the race.
- `engines.py` builds those engines, from this checkout or from the last release.
- `all_seeing.py` is the scheduler to compare with. It shares no code with kfleet.
- `history.py` records what ran, and computes the figures in the same way for each of them.
"""
