# For `promtool test rules`. Each alert has a case that fires, and near misses that must not.
rule_files: [../../../deploy/chart/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: only the leader's view of a worker counts, and not a short loss
    interval: 1m
    input_series:
      - {series: 'kfleet_leader{job="m", instance="a"}', values: 1x10}
      - {series: 'kfleet_leader{job="m", instance="b"}', values: 0x10}
      - {series: 'kfleet_worker_healthy{job="m", instance="a", cluster="gpu"}', values: 1 0x9}
      - {series: 'kfleet_worker_healthy{job="m", instance="b", cluster="gpu"}', values: 1x10}
      - {series: 'kfleet_worker_healthy{job="m", instance="a", cluster="cloud"}', values: 1 0x3 1x5}
      - {series: 'kfleet_worker_healthy{job="m", instance="b", cluster="cloud"}', values: 0x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: KfleetWorkerLost}
      - {eval_time: 7m, alertname: KfleetNoLeader}
      - eval_time: 7m
        alertname: KfleetWorkerLost
        exp_alerts:
          - exp_labels: {job: m, cluster: gpu, severity: warning}
            exp_annotations:
              summary: The manager cannot use the worker gpu.
              runbook: docs/operators/monitoring.md#kfleetworkerlost

  - name: jobs that need an administrator name the command, but not in a short outage
    interval: 1m
    input_series:
      - {series: 'kfleet_jobs_on_lost_worker{instance="a", cluster="gpu"}', values: 3x30}
      - {series: 'kfleet_jobs_on_lost_worker{instance="a", cluster="cloud"}', values: 3x10 0x20}
      - {series: 'kfleet_jobs_held_after_restore{instance="a"}', values: 0x10 5x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: KfleetJobsOnLostWorker}
      - {eval_time: 10m, alertname: KfleetJobsHeldAfterRestore}
      - eval_time: 25m
        alertname: KfleetJobsOnLostWorker
        exp_alerts:
          - exp_labels: {cluster: gpu, severity: warning}
            exp_annotations:
              summary: Jobs wait for the lost worker gpu. If their pods are gone, run `kfleet cluster lost gpu`.
              runbook: docs/operators/monitoring.md#kfleetjobsonlostworker
      - eval_time: 25m
        alertname: KfleetJobsHeldAfterRestore
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Jobs are held after a restore of etcd. Review them with `kfleet cluster restored`.
              runbook: docs/operators/monitoring.md#kfleetjobsheldafterrestore

  - name: outputs that cannot be stored are reported, but not in a restart of the archive
    interval: 1m
    input_series:
      - {series: 'kfleet_jobs_with_unstored_outputs{instance="a", cluster="gpu"}', values: 1x2 0x7 2x10}
    alert_rule_test:
      - {eval_time: 8m, alertname: KfleetOutputsNotStored}
      - eval_time: 18m
        alertname: KfleetOutputsNotStored
        exp_alerts:
          - exp_labels: {cluster: gpu, severity: critical}
            exp_annotations:
              summary: >-
                Jobs on gpu have ended, and their outputs cannot be stored. Their pods hold their
                resources, and the outputs are lost if this lasts.
              runbook: docs/operators/monitoring.md#kfleetoutputsnotstored

  - name: each phase has its own patience, and a running job is never stuck
    interval: 1m
    input_series:
      - {series: 'kfleet_placement_oldest_seconds{instance="a", phase="Placed"}', values: 900000+60x800}
      - {series: 'kfleet_placement_oldest_seconds{instance="a", phase="Stopping"}', values: 0+60x40 0x760}
      - {series: 'kfleet_placement_oldest_seconds{instance="a", phase="Parked"}', values: 0+60x70 0x730}
      - {series: 'kfleet_placement_oldest_seconds{instance="a", phase="Racing"}', values: 0+60x800}
    alert_rule_test:
      - {eval_time: 30m, alertname: KfleetJobStuck}
      - eval_time: 38m
        alertname: KfleetJobStuck
        exp_alerts:
          - exp_labels: {phase: Stopping, severity: warning}
            exp_annotations:
              summary: A job is stuck in the phase Stopping.
              runbook: &stuck docs/operators/monitoring.md#kfleetjobstuck
      - eval_time: 68m
        alertname: KfleetJobStuck
        exp_alerts:
          - exp_labels: {phase: Parked, severity: warning}
            exp_annotations: {summary: A job is stuck in the phase Parked., runbook: *stuck}
      - {eval_time: 12h, alertname: KfleetJobStuck}
      - eval_time: 13h
        alertname: KfleetJobStuck
        exp_alerts:
          - exp_labels: {phase: Racing, severity: warning}
            exp_annotations: {summary: A job is stuck in the phase Racing., runbook: *stuck}

  - name: a full, a brisk and an idle queue are not starved
    interval: 1m
    input_series:
      - {series: 'kueue_pending_workloads{cluster_queue="starved", status="inadmissible"}', values: 3x40}
      - {series: 'kueue_reserving_active_workloads{cluster_queue="starved"}', values: 0x40}
      - {series: 'kueue_pending_workloads{cluster_queue="full", status="inadmissible"}', values: 3x40}
      - {series: 'kueue_reserving_active_workloads{cluster_queue="full"}', values: 2x40}
      - {series: 'kueue_pending_workloads{cluster_queue="brisk", status="active"}', values: 3x40}
      - {series: 'kueue_reserving_active_workloads{cluster_queue="brisk"}', values: 0x40}
      - {series: 'kueue_quota_reserved_workloads_total{cluster_queue="brisk", priority_class="low"}', values: 1+1x40}
      - {series: 'kueue_pending_workloads{cluster_queue="idle", status="active"}', values: 0x40}
    alert_rule_test:
      - {eval_time: 29m, alertname: KfleetQueueStarved}
      - eval_time: 35m
        alertname: KfleetQueueStarved
        exp_alerts:
          - exp_labels: {cluster_queue: starved, severity: warning}
            exp_annotations:
              summary: Jobs wait in starved, and none of its jobs has quota.
              runbook: docs/operators/monitoring.md#kfleetqueuestarved

  - name: a handover is quiet; two standbys, or no replica at all, are not
    interval: 1m
    input_series:
      - {series: 'kfleet_leader{job="m", instance="a"}', values: 1 0x10 stale}
      - {series: 'kfleet_leader{job="m", instance="b"}', values: 0 0 1x3 0x5 stale}
    alert_rule_test:
      - {eval_time: 5m, alertname: KfleetNoLeader}
      - eval_time: 10m
        alertname: KfleetNoLeader
        exp_alerts:
          - exp_labels: {job: m, severity: critical}
            exp_annotations: &leaderless
              summary: No replica of kfleet is seen to lead.
              runbook: docs/operators/monitoring.md#kfleetnoleader
      - eval_time: 20m
        alertname: KfleetNoLeader
        exp_alerts:
          - {exp_labels: {severity: critical}, exp_annotations: *leaderless}

  - name: a budget reaches four fifths
    interval: 1m
    input_series:
      - {series: 'kfleet_budget_used{instance="a", budget="b", resource="cpu"}', values: 0+10x10}
      - {series: 'kfleet_budget_limit{instance="a", budget="b", resource="cpu"}', values: 100x10}
    alert_rule_test:
      - {eval_time: 7m, alertname: KfleetBudgetNearlySpent}
      - eval_time: 8m
        alertname: KfleetBudgetNearlySpent
        exp_alerts:
          - exp_labels: {budget: b, resource: cpu, severity: warning}
            exp_annotations:
              summary: Budget b has used 80% or more of its cpu.
              runbook: docs/operators/monitoring.md#kfleetbudgetnearlyspent

  - name: a debt outlasts a change of leader, and one that is paid is quiet
    interval: 1m
    input_series:
      - {series: 'kfleet_clean_up_owed{instance="a", cluster="gpu"}', values: 2x30 stale}
      - {series: 'kfleet_clean_up_owed{instance="b", cluster="gpu"}', values: _x30 2x40}
      - {series: 'kfleet_clean_up_owed{instance="a", cluster="cloud"}', values: 1x20 0x50}
    alert_rule_test:
      - {eval_time: 59m, alertname: KfleetCleanUpOwed}
      - eval_time: 65m
        alertname: KfleetCleanUpOwed
        exp_alerts:
          - exp_labels: {cluster: gpu, severity: warning}
            exp_annotations:
              summary: Jobs that were given up may still run on gpu.
              runbook: docs/operators/monitoring.md#kfleetcleanupowed

  - name: jobs wait for their records, and are then let go without
    interval: 1m
    input_series:
      - {series: 'kfleet_unrecorded_workloads{job="m", instance="a"}', values: 3x70 0x10}
      - {series: 'kfleet_records_lost_total{job="m", instance="a"}', values: 0x70 3x10}
    alert_rule_test:
      - {eval_time: 59m, alertname: KfleetJobsUnrecorded}
      - {eval_time: 65m, alertname: KfleetRecordsLost}
      - eval_time: 65m
        alertname: KfleetJobsUnrecorded
        exp_alerts:
          - exp_labels: {job: m, severity: warning}
            exp_annotations:
              summary: Ended jobs wait for the archive to record them.
              runbook: docs/operators/monitoring.md#kfleetjobsunrecorded
      - eval_time: 75m
        alertname: KfleetRecordsLost
        exp_alerts:
          - exp_labels: {job: m, severity: warning}
            exp_annotations:
              summary: Jobs have left the manager without a record in the history.
              runbook: docs/operators/monitoring.md#kfleetrecordslost

  - name: standing down for longer than a takeover takes
    interval: 1m
    input_series:
      - {series: 'kfleet_standing_down{job="m", instance="a"}', values: 0 1x10}
      - {series: 'kfleet_standing_down{job="m", instance="b"}', values: 0x11}
    alert_rule_test:
      - {eval_time: 4m, alertname: KfleetStandingDown}
      - eval_time: 8m
        alertname: KfleetStandingDown
        exp_alerts:
          - exp_labels: {job: m, severity: critical}
            exp_annotations:
              summary: kfleet has found a second controller, and admits and dispatches nothing.
              runbook: docs/operators/monitoring.md#kfleetstandingdown

  - name: no replica reaches the archive for longer than a restart takes
    interval: 1m
    input_series:
      - {series: 'kfleet_archive_up{job="m", instance="a", archive="kfleet-archive"}', values: 0x20}
      - {series: 'kfleet_archive_up{job="m", instance="b", archive="kfleet-archive"}', values: 1x8 0x12}
    alert_rule_test:
      - {eval_time: 12m, alertname: KfleetArchiveDown}
      - eval_time: 16m
        alertname: KfleetArchiveDown
        exp_alerts:
          - exp_labels: {job: m, severity: warning}
            exp_annotations:
              summary: The archive does not answer the manager.
              runbook: docs/operators/monitoring.md#kfleetarchivedown

  - name: the archive's disk fills, and a standby reports no limit
    interval: 1m
    input_series:
      - {series: 'kfleet_archive_room_bytes{job="a", instance="a"}', values: 9e9x10 1e9x20}
      - {series: 'kfleet_archive_room_bytes{job="a", instance="b"}', values: 1e30x30}
    alert_rule_test:
      - {eval_time: 20m, alertname: KfleetArchiveDiskFull}
      - eval_time: 28m
        alertname: KfleetArchiveDiskFull
        exp_alerts:
          - exp_labels: {job: a, severity: warning}
            exp_annotations:
              summary: The archive's disk has less than 5 GiB left.
              runbook: docs/operators/monitoring.md#kfleetarchivediskfull
