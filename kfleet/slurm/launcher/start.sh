# shellcheck shell=sh disable=SC2154,SC2317
# The container's command. The first node runs the script; the others serve its steps until it ends.

"$KFLEET_HOME/busybox" mkdir -p "$KFLEET_HOME/run/batch" "$KFLEET_HOME/run/steps" || exit 1
export -p >"$KFLEET_HOME/run/batch/command"
# shellcheck source=common.sh
. "$KFLEET_HOME/common.sh"
# shellcheck source=../../client/submit/task_id.sh
. "$KFLEET_HOME/task_id.sh"

# These stay as they are on each node, when a step brings the script's environment along.
save_node_variables() {
    for name in HOSTNAME JOB_COMPLETION_INDEX KFLEET_HOME KFLEET_JOB KFLEET_KEY KFLEET_POD_IP \
        NVIDIA_VISIBLE_DEVICES; do
        eval "[ -z \"\${$name:-}\" ] || exports $name \"\$$name\""
    done >"$run/node-variables"
}

stop() {
    : >"$run/stopping"
    signal_processes "$1" - "$run/batch" "$run"/steps/*/task-*
}

# After SIGTERM the tasks may use their time to save their work, even if the script has gone.
wait_for_tasks() {
    for pid_file in "$run"/steps/*/task-*/pid; do
        while [ -s "$pid_file" ] && read -r pid <"$pid_file" && kill -0 "$pid" 2>/dev/null; do
            "$box" sleep 0.2
        done
    done
}

# What a step writes to a file of its own goes into this pipe, and so only to the pod's log.
open_log() {
    "$box" mkfifo "$run/log"
    "$box" tee <"$run/log" &
    copiers=$!
    exec 9>"$run/log"
}

# Closes the output, and waits until it has been copied.
close_streams() {
    exec 5>&- 6>&- 9>&-
    # A daemon that the script has left may hold the output open.
    # shellcheck disable=SC2086
    { "$box" sleep 10 && kill $copiers; } >/dev/null 2>&1 &
    timer=$!
    for copier in $copiers; do wait_for "$copier"; done
    kill "$timer" 2>/dev/null
}

serve_steps() {
    "$box" mkfifo "$run/end"
    # nc ignores SIGCHLD. Busybox's shell undoes that, where bash would pass it on to the tasks.
    # shellcheck disable=SC2016
    "$box" nc -ll -p "$port" "$KFLEET_POD_IP" \
        -e "$box" sh -c 'exec /bin/sh "$KFLEET_HOME/serve.sh"' </dev/null 9>&- &
    server=$!
    "$box" cat "$run/end" &
    ending=$!
    until [ -e "$run/stopping" ] || ! kill -0 "$ending" 2>/dev/null; do wait "$ending"; done
    code=0
    if kill "$ending" 2>/dev/null; then
        code=143
        wait_for_tasks
    elif [ -e "$run/requeued" ]; then
        code=$requeue_code
    fi
    stop KILL
    kill "$server"
    close_streams
    exit "$code"
}

wait_for_nodes() {
    node=1 deadline=$(($("$box" date +%s) + 1800))
    while [ "$node" -lt "$job_nodes" ] && [ ! -e "$run/stopping" ]; do
        if call "$node" : 2>/dev/null; then
            node=$((node + 1))
        elif [ "$("$box" date +%s)" -gt "$deadline" ]; then
            complain "kfleet: $(host_of "$node") did not answer on port $port in 30 minutes"
            exit 1
        else
            "$box" sleep 0.3
        fi
    done
}

# A task of a spread array is in one of the lists of KFLEET_INTERRUPTED, such as 3-5,9;9, for each
# time that it was stopped. KFLEET_RESTARTS counts the pods that it has had since.
restart_count() (
    count=$((${KFLEET_ATTEMPT:-1} - 1)) IFS=',;'
    [ -z "$KFLEET_INTERRUPTED" ] || count=0
    for range in $KFLEET_INTERRUPTED; do
        count=$((count + (${range%-*} <= JOB_COMPLETION_INDEX && JOB_COMPLETION_INDEX <= ${range#*-})))
    done
    echo $((count + ${KFLEET_RESTARTS:-0}))
)

describe_job() {
    exports PATH "$KFLEET_HOME/bin:$PATH" SLURM_SUBMIT_DIR "$submit_dir"
    "$box" cat "$KFLEET_JOB/environment"
    id=$(job_id)
    if [ "$job_nodes" -gt 1 ]; then
        first=$(host_of 0) hosts=$(host_of 0) node=1
        while [ "$node" -lt "$job_nodes" ]; do
            hosts=$hosts,$KFLEET_NAME-$node.$KFLEET_NAME node=$((node + 1))
        done
    else
        first=$(own_host) hosts=$(own_host)
    fi
    exports SLURM_JOB_ID "$id" SLURM_JOBID "$id" SLURM_JOB_NODELIST "$hosts" \
        SLURM_NODELIST "$hosts" SLURM_JOB_FIRST_NODE "$first" SLURMD_NODENAME "$first" \
        SLURM_JOB_FIRST_NODE_IP "$KFLEET_POD_IP" SLURM_NODEID 0 SLURM_PROCID 0 SLURM_LOCALID 0 \
        SLURM_RESTART_COUNT "$(restart_count)" SLURM_GTIDS 0 \
        SLURM_JOB_UID "$("$box" id -u)" SLURM_JOB_GID "$("$box" id -g)"
    echo 'export SLURM_TASK_PID=$$'
    if [ -n "$array_job" ]; then
        exports SLURM_ARRAY_JOB_ID "$KFLEET_NUMBER" SLURM_ARRAY_TASK_ID "$KFLEET_TASK_ID" \
            KFLEET_TASK_ID "$KFLEET_TASK_ID"
    fi
}

# Leaves the script's output on descriptor 5 and its errors on 6. Both also reach the pod's log.
open_streams() {
    exec 5>&1 6>&2
    if [ -n "$job_input" ]; then
        file=$(file_name "$job_input" batch 0 0)
        [ -r "$file" ] || { complain "kfleet: cannot read --input $file" && return 1; }
        exec <"$file"
    fi
    if [ -n "$job_output" ]; then
        copy_to "$job_output" out || return 1
        exec 5>"$run/out" 6>&5
    fi
    if [ -n "$job_error" ]; then
        copy_to "$job_error" err >&2 || return 1
        exec 6>"$run/err"
    fi
}

copy_to() {
    file=$(file_name "$1" batch 0 0)
    open_output "$file" "$open_mode" || return 1
    "$box" mkfifo "$run/$2"
    "$box" tee -a -- "$file" <"$run/$2" 5>&- 6>&- &
    copiers="$copiers $!"
}

keep_time() {
    left=$time_limit
    if [ -n "$warning_signal" ]; then
        left=$((warning_seconds < left ? warning_seconds : left))
        "$box" sleep $((time_limit - left))
        if [ -n "$warn_script" ]; then
            signal_processes "$warning_signal" '' "$run/batch"
        else
            warn="signal_processes $warning_signal - \"\$run\"/steps/*/task-*"
            eval "$warn"
            call_others "$warn"
        fi
    fi
    "$box" sleep "$left"
    : >"$run/timed-out"
    end_script
}

end_script() {
    for signal_name in TERM KILL; do
        stop "$signal_name"
        call_others "signal_processes $signal_name - \"\$run\"/steps/*/task-*"
        "$box" sleep 30
    done
}

# On SIGUSR1 from scontrol requeue. Its caller gets a moment to go on, as it would under Slurm.
requeue() {
    kill "${timer:-}" 2>/dev/null
    { "$box" sleep 1 && end_script; } >/dev/null 2>&1 5>&- 6>&- 9>&- &
    timer=$!
}

# A script's result means nothing if a node was taken away under it. kfleet then stops the whole job
# to run it again, and this pod must not be counted as ended before that.
wait_if_a_node_is_lost() {
    # shellcheck disable=SC2016
    answers=$(call_others '[ -e "$run/terminated" ] || printf .')
    tries=$((${#answers} < job_nodes - 1 ? 150 : 0))
    while [ "$tries" -gt 0 ] && [ ! -e "$run/terminated" ]; do
        "$box" sleep 0.2
        tries=$((tries - 1))
    done
}

finish() {
    kill "${timer:-}" 2>/dev/null
    stop KILL
    if [ -e "$run/terminated" ]; then
        # The script was interrupted, so its own exit code is neither a success nor a failure. The
        # other nodes are stopped with the job, and must not be counted as succeeded either.
        set -- 143
    elif [ -e "$run/requeued" ]; then
        # shellcheck disable=SC2016
        call_others ': >"$run/requeued"; : >"$run/end"'
        set -- "$requeue_code"
    else
        # shellcheck disable=SC2016
        call_others ': >"$run/end"'
    fi
    close_streams
    exit "$1"
}

copiers='' timer='' submit_dir=$PWD
trap ': >"$run/terminated"; stop TERM' TERM INT
save_node_variables
open_log
if [ "$job_nodes" -gt 1 ] && [ "$JOB_COMPLETION_INDEX" != 0 ]; then
    serve_steps
fi
trap requeue USR1
echo $$ >"$run/launcher"
KFLEET_TASK_ID=${array_job:+$(kfleet_task_id)}
export KFLEET_TASK_ID
if [ -n "$start_dir" ]; then
    cd -- "$start_dir" || finish 1
    submit_dir=$PWD
fi
[ -z "$job_dir" ] || cd -- "$job_dir" || finish 1
open_streams || finish 1
wait_for_nodes
{
    describe_job
    printf 'cd -- %s\n' "$(quote "$PWD")"
    printf 'exec %s %s\n' "$(quote "$KFLEET_JOB/script")" "$job_arguments"
} >>"$run/batch/command"
spawn "$run/batch" >&5 2>&6 5>&- 6>&- 9>&-
if [ "$time_limit" -gt 0 ]; then
    keep_time >/dev/null 2>&1 5>&- 6>&- 9>&- &
    timer=$!
fi
"$box" cat "$run/batch/done" >"$run/code" &
wait_for $!
read -r code <"$run/code"
if [ -e "$run/requeued" ]; then
    echo "*** JOB $KFLEET_NUMBER${array_job:+_$KFLEET_TASK_ID} CANCELLED DUE TO JOB REQUEUE ***" >&6
elif [ -e "$run/timed-out" ]; then
    echo "*** JOB $KFLEET_NUMBER${array_job:+_$KFLEET_TASK_ID} CANCELLED DUE TO TIME LIMIT ***" >&6
    code=124
elif [ "$code" = "${requeue_code:-none}" ]; then
    echo "kfleet: the script's exit code $code would requeue it, so it counts as $((code + 1))" >&6
    code=$((code + 1))
fi
if [ -e "$run/stopping" ]; then
    # The sruns that are left wait for their tasks on every node.
    for claim in "$run"/steps/*/claim; do
        while [ -s "$claim" ] && read -r pid _ <"$claim" && kill -0 "$pid" 2>/dev/null; do
            "$box" sleep 0.2
        done
    done
fi
[ -e "$run/terminated" ] || wait_if_a_node_is_lost
finish "${code:-1}"
