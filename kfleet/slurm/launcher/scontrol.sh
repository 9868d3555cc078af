#!/bin/sh
# scontrol inside a job. Scripts use it to find the job's nodes.

case "$1 $2" in
"show hostname" | "show hostnames")
    printf '%s\n' "${3:-$SLURM_JOB_NODELIST}" | "$KFLEET_HOME/busybox" tr , '\n'
    ;;
*)
    echo "scontrol: error: inside a job, there is only: scontrol show hostnames" >&2
    exit 1
    ;;
esac
