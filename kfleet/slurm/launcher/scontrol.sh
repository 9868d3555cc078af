#!/bin/sh
# shellcheck disable=SC2154
# scontrol inside a job. It knows only this job.

action=$1 subject=$2 argument=$3 nodes=$SLURM_JOB_NODELIST
# shellcheck source=common.sh
. "$KFLEET_HOME/common.sh"

fail() { complain "scontrol: error: $*" && exit 1; }

require_this_job() {
    case $1 in
    "" | "$KFLEET_NUMBER" | "$(job_id)" | "${KFLEET_NUMBER}_$KFLEET_TASK_ID") ;;
    *) fail "inside a job, only that job can be named, and not $1" ;;
    esac
}

case "$action $subject" in
"show hostname" | "show hostnames")
    printf '%s\n' "${argument:-$nodes}" | "$box" tr , '\n'
    ;;
"show job" | "show jobid")
    require_this_job "$argument"
    echo "JobId=$(job_id) JobName=$job_name"
    echo "   JobState=RUNNING Partition=$SLURM_JOB_PARTITION Restarts=$SLURM_RESTART_COUNT"
    echo "   NodeList=$nodes"
    echo "   NumNodes=$job_nodes NumCPUs=$((job_nodes * node_cpus)) NumTasks=$job_tasks"
    echo "   Command=$KFLEET_JOB/script"
    ;;
"requeue "?*)
    require_this_job "$subject"
    [ -n "$requeue_code" ] || fail "this job may not be requeued, as it has --no-requeue"
    [ -s "$run/launcher" ] || fail "a job is requeued from its first node only"
    trap '' TERM
    read -r launcher <"$run/launcher"
    : >"$run/requeued"
    kill -USR1 "$launcher"
    ;;
*)
    fail "inside a job, there is only: show hostnames, show job and requeue JOB"
    ;;
esac
