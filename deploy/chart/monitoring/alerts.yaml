# A Prometheus rule file. The chart wraps it in a PrometheusRule.
groups:
  - name: kfleet
    rules:
      - alert: KfleetWorkerLost
        # Standbys have connections too, but only the leader's matter.
        expr: |
          max without (instance, pod) (
            kfleet_worker_healthy and on (job, instance) kfleet_leader == 1
          ) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The manager cannot use the worker {{ $labels.cluster }}.
          runbook: docs/operators/monitoring.md#kfleetworkerlost

      - alert: KfleetJobsOnLostWorker
        expr: max without (instance, pod) (kfleet_jobs_on_lost_worker) > 0
        for: 20m
        labels:
          severity: warning
        annotations:
          summary: >-
            Jobs wait for the lost worker {{ $labels.cluster }}. If their pods are gone, run
            `kfleet cluster lost {{ $labels.cluster }}`.
          runbook: docs/operators/monitoring.md#kfleetjobsonlostworker

      - alert: KfleetJobsHeldAfterRestore
        expr: max without (instance, pod) (kfleet_jobs_held_after_restore) > 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: Jobs are held after a restore of etcd. Review them with `kfleet cluster restored`.
          runbook: docs/operators/monitoring.md#kfleetjobsheldafterrestore

      - alert: KfleetOutputsNotStored
        expr: max without (instance, pod) (kfleet_jobs_with_unstored_outputs) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: >-
            Jobs on {{ $labels.cluster }} have ended, and their outputs cannot be stored. Their pods
            hold their resources, and the outputs are lost if this lasts.
          runbook: docs/operators/monitoring.md#kfleetoutputsnotstored

      - alert: KfleetJobStuck
        expr: |
          max without (instance, pod) (
            kfleet_placement_oldest_seconds{phase=~"Stopping|WorkerLost"} > 30 * 60
            or kfleet_placement_oldest_seconds{phase=~"Waiting|Parked"} > 3600
            or kfleet_placement_oldest_seconds{phase="Racing"} > 12 * 3600
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A job is stuck in the phase {{ $labels.phase }}.
          runbook: docs/operators/monitoring.md#kfleetjobstuck

      - alert: KfleetQueueStarved
        # A queue that is full is not starved, nor is one whose jobs end between two scrapes.
        expr: |
          sum without (instance, pod, replica_role, status) (kueue_pending_workloads) > 0
          unless
          sum without (instance, pod, replica_role) (kueue_reserving_active_workloads) > 0
          unless
          sum without (instance, pod, replica_role, priority_class) (
            increase(kueue_quota_reserved_workloads_total[10m])
          ) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Jobs wait in {{ $labels.cluster_queue }}, and none of its jobs has quota.
          runbook: docs/operators/monitoring.md#kfleetqueuestarved

      - alert: KfleetBudgetNearlySpent
        expr: max without (instance, pod) (kfleet_budget_used / kfleet_budget_limit) >= 0.8
        labels:
          severity: warning
        annotations:
          summary: Budget {{ $labels.budget }} has used 80% or more of its {{ $labels.resource }}.
          runbook: docs/operators/monitoring.md#kfleetbudgetnearlyspent

      - alert: KfleetJobsUnrecorded
        expr: max without (instance, pod) (kfleet_unrecorded_workloads) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: Ended jobs wait for the archive to record them.
          runbook: docs/operators/monitoring.md#kfleetjobsunrecorded

      - alert: KfleetRecordsLost
        expr: sum without (instance, pod) (increase(kfleet_records_lost_total[1h])) > 0
        labels:
          severity: warning
        annotations:
          summary: Jobs have left the manager without a record in the history.
          runbook: docs/operators/monitoring.md#kfleetrecordslost

      - alert: KfleetNoLeader
        expr: max without (instance, pod) (kfleet_leader) == 0 or absent(kfleet_leader)
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: No replica of kfleet is seen to lead.
          runbook: docs/operators/monitoring.md#kfleetnoleader

      - alert: KfleetCleanUpOwed
        expr: max without (instance, pod) (kfleet_clean_up_owed) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: Jobs that were given up may still run on {{ $labels.cluster }}.
          runbook: docs/operators/monitoring.md#kfleetcleanupowed

      - alert: KfleetStandingDown
        expr: max without (instance, pod) (kfleet_standing_down) == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: kfleet has found a second controller, and admits and dispatches nothing.
          runbook: docs/operators/monitoring.md#kfleetstandingdown

      - alert: KfleetArchiveDown
        expr: max without (instance, pod, archive) (kfleet_archive_up) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The archive does not answer the manager.
          runbook: docs/operators/monitoring.md#kfleetarchivedown

      - alert: KfleetArchiveDiskFull
        expr: min without (instance, pod) (kfleet_archive_room_bytes) < 5 * 2^30
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The archive's disk has less than 5 GiB left.
          runbook: docs/operators/monitoring.md#kfleetarchivediskfull
