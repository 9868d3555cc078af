# shellcheck shell=sh disable=SC2154
# Runs one node's tasks of a step, and leaves the highest exit code in the step's folder.
# Arguments: the step, this node's place in it, its place in the job, its first rank, its tasks.

# shellcheck source=common.sh
. "$KFLEET_HOME/common.sh"
step=$1 place=$2 node=$3 first_rank=$4 count=$5 step_folder=$run/steps/$1
# shellcheck source=/dev/null
. "$step_folder/settings"
# srun passes signals on to the tasks, which must be seen to their end.
trap : HUP INT QUIT TERM USR1 USR2
host=$(own_host)
[ "$job_nodes" = 1 ] || host=$(host_of "$node")

# PATTERN PIPE: what a task writes into the pipe is labelled. If it has a file, it goes there and to
# the pod's log, and not to srun's own output.
pass_on() {
    trap '' HUP TERM USR1 USR2
    file=/dev/null
    if [ -n "$1" ]; then
        file=$(file_name "$1" "$step" "$node" "$rank")
        exec >"$run/log"
    fi
    if [ -n "$step_label" ]; then
        while IFS= read -r line || [ -n "$line" ]; do
            printf "%${#last_rank}d: %s\n" "$rank" "$line"
        done <"$2" | "$box" tee -a -- "$file"
    else
        "$box" tee -a -- "$file" <"$2"
    fi
}

describe_task() {
    "$box" cat "$step_folder/environment" "$run/node-variables"
    exports SLURM_PROCID "$rank" SLURM_LOCALID "$local_rank" SLURM_NODEID "$place" \
        SLURMD_NODENAME "$host" SLURM_GTIDS "$("$box" seq -s , "$first_rank" $((first_rank + count - 1)))"
    echo 'export SLURM_TASK_PID=$$'
    if [ "$step_gpus" -gt 0 ]; then
        gpu=$((local_rank * step_gpus))
        exports CUDA_VISIBLE_DEVICES "$("$box" seq -s , "$gpu" $((gpu + step_gpus - 1)))"
    fi
    printf 'cd -- %s\n' "$(quote "$PWD")"
    [ -z "$step_input" ] || printf 'exec <%s\n' "$(quote "$(file_name "$step_input" "$step" "$node" "$rank")")"
    [ -n "$step_input" ] || [ "$rank" = 0 ] || echo 'exec </dev/null'
    printf 'exec %s\n' "$step_command"
}

start_task() {
    task=$step_folder/task-$local_rank
    "$box" mkdir "$task"
    describe_task >"$task/command"
    if [ -n "$step_label$step_output$step_error" ]; then
        "$box" mkfifo "$task/out" "$task/err"
        pass_on "$step_output" "$task/out" &
        pass_on "${step_error:-$step_output}" "$task/err" >&2 &
        # In this shell, the end of an earlier task could interrupt the opening of a pipe.
        (spawn "$task") >"$task/out" 2>"$task/err"
    else
        spawn "$task"
    fi
    (
        trap '' HUP TERM USR1 USR2
        read -r code <"$task/done"
        echo "$code" >"$task/code"
        [ "$code" = 0 ] || complain "srun: error: $host: task $rank: Exited with exit code $code"
    ) &
}

open_files() {
    for wanted in "$step_output" "$step_error"; do
        [ -n "$wanted" ] || continue
        # srun has already emptied a file that the tasks of all nodes share.
        case $wanted in *%*[Nnt]*) mode=$step_open_mode ;; *) mode=append ;; esac
        open_output "$(file_name "$wanted" "$step" "$node" "$rank")" "$mode" || return 1
    done
}

for_each_task() {
    local_rank=0
    while [ "$local_rank" -lt "$count" ]; do
        rank=$((first_rank + local_rank))
        "$1" || return 1
        local_rank=$((local_rank + 1))
    done
}

highest=1
if cd -- "$step_dir" && for_each_task open_files && for_each_task start_task; then
    until wait; do :; done
    highest=0
    for code_file in "$step_folder"/task-*/code; do
        read -r code <"$code_file"
        [ "$code" -le "$highest" ] || highest=$code
    done
fi
echo "$highest" >"$step_folder/code"
