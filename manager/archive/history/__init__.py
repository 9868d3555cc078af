"""The history: a record of every job, attempt and pod, and what they used.

    jobs and Workloads on the manager --.
    the manager's reports --------------+--> making/ --> database/ --> routes.py
    pods, wherever they run ------------'     (pure)

Whatever is recorded may arrive twice, late, or again after a restore of etcd. So rows are keyed by
UID and merged, and the daily sums only ever change by the difference that a merge makes, in the
same transaction. `manager.recording` keeps each Workload until its job has been reported here.
"""
