# shellcheck shell=sh
# Prints this pod's task: the one at its completion index in a list such as 1,5-9,20-40:10.
kfleet_task_id() (
    index=$JOB_COMPLETION_INDEX IFS=,
    for range in $KFLEET_TASK_IDS; do
        step=1
        case $range in *:*) step=${range#*:} range=${range%:*} ;; esac
        count=$(((${range#*-} - ${range%-*}) / step + 1))
        if [ "$index" -lt "$count" ]; then
            echo $((${range%-*} + index * step))
            exit
        fi
        index=$((index - count))
    done
    exit 1
)
