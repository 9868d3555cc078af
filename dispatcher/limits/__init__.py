"""Budgets, and limits for each user of a team. Only the manager applies them. This does no I/O.

Start at `ledger.py`, which counts what each budget has left and says whether a job fits into it.

- `runs.py` reads from a Workload where and for how long it runs, and with what.
- `account.py` is the arithmetic of one budget.
- `status.py` saves a budget's totals, and reports that it is nearly spent.
- `users.py` counts what each user runs.
- `gate.py` puts both kinds of limit before the scheduler.
- `default_limit.py` gives a time limit to the jobs that were waiting when a budget was created.

A budget is checked twice. The scheduler admits only a job that fits on some worker, so that no
quota is held or preempted in vain. The race checks again as it selects the winner, and that is the
check on which the budget's limit rests.
"""
