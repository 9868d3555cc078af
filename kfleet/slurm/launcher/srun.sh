#!/bin/sh
# shellcheck disable=SC2016,SC2154,SC2317
# srun inside a job: claims CPUs on the job's nodes, and runs a step's tasks on them.

set -- "$(export -p)" "$@"
environment=$1
shift
# shellcheck source=common.sh
. "$KFLEET_HOME/common.sh"

fail() { complain "srun: error: $*" && exit 1; }

count() {
    case $2 in '' | *[!0-9]* | 0* | ????????*) fail "$1=$2: must be a whole number from 1" ;; esac
}

set_option() {
    case $1 in
    -n | --ntasks) count "$1" "$2" && tasks=$2 ;;
    -N | --nodes) count "$1" "${2%-*}" && nodes=${2%-*} ;;
    -c | --cpus-per-task) count "$1" "$2" && cpus=$2 ;;
    --ntasks-per-node | --tasks-per-node) count "$1" "$2" && per_node=$2 ;;
    --gpus-per-task) count "$1" "${2##*:}" && gpus=${2##*:} ;;
    -r | --relative) { [ "$2" = 0 ] || count "$1" "$2"; } && from_node=$2 ;;
    -w | --nodelist) only=$2 ;;
    -o | --output) output=$2 ;;
    -e | --error) error=$2 ;;
    -i | --input) input=$2 ;;
    -D | --chdir) case $2 in /*) directory=$2 ;; *) directory=$PWD/$2 ;; esac ;;
    --export) add_variables "$2" ;;
    --mpi) [ "$2" = none ] || fail "--mpi=$2: cannot be honoured: there is no PMI server" ;;
    -t | --time) seconds=$(seconds_in "$2") || fail "$1=$2: must be like 30, 2:00:00 or 1-12" ;;
    --open-mode) open_mode=$2 ;;
    -J | --job-name | --jobid | -p | --partition | -A | --account | -q | --qos) ;;
    *) complain "srun: warning: $1 has no effect: a step shares what its pods have" ;;
    esac
}

# Prints a time limit in seconds, rounded up to a minute, or 0 for none.
seconds_in() {
    limit=$1 "$box" awk 'BEGIN {
        text = toupper(ENVIRON["limit"])
        if (text ~ /^(UNLIMITED|INFINITE|-1)$/) { print 0; exit }
        if (text !~ /^([0-9]+-)?[0-9]+(:[0-9]+)?(:[0-9]+)?$/) exit 1
        if (has_days = split(text, parts, "-") == 2) { total = parts[1] * 86400; text = parts[2] }
        fields = split(text, parts, ":")
        unit = has_days || fields == 3 ? 3600 : 60
        for (i = 1; i <= fields; i++) { total += parts[i] * unit; unit /= 60 }
        printf "%d", int((total + 59) / 60) * 60
    }'
}

add_variables() {
    list=$1,
    while [ -n "$list" ]; do
        entry=${list%%,*} list=${list#*,}
        case $entry in
        ALL | all) ;;
        *=*) variables="$variables$(exports "${entry%%=*}" "${entry#*=}");" ;;
        *) complain "srun: warning: --export=$entry: a step always has the script's environment" ;;
        esac
    done
}

takes_value() {
    case $1 in
    -[nNcrwoeiDJGtpAqCWm] | --ntasks | --nodes | --cpus-per-task | --ntasks-per-node | --tasks-per-node) ;;
    --relative | --nodelist | --output | --error | --input | --chdir | --export | --job-name) ;;
    --jobid | --mpi | --mem | --mem-per-cpu | --mem-per-gpu | --gres | --gpus | --gpus-per-node) ;;
    --gpus-per-task | --cpu-bind | --cpu_bind | --mem-bind | --gpu-bind | --hint) ;;
    --time | --open-mode | --partition | --account | --qos | --constraint | --wait) ;;
    --gres-flags | --cpus-per-gpu | --distribution | --threads-per-core | --ntasks-per-core) ;;
    --cpu-freq | --gpu-freq) ;;
    *) return 1 ;;
    esac
}

set_flag() {
    case $1 in
    -l | --label) label=1 ;;
    -O | --overcommit) overlap=1 cpus=0 ;;
    -s | --oversubscribe | --overlap) overlap=1 ;;
    -K | -K1 | --kill-on-bad-exit | --kill-on-bad-exit=1) kill_on_failure=1 ;;
    -K0 | --kill-on-bad-exit=0) kill_on_failure= ;;
    -u | --unbuffered | -Q | --quiet | -v | --verbose | --exclusive | --exact) ;;
    --exclusive=* | -E | --preserve-env | -X | --disable-status) ;;
    *) fail "$1: cannot be honoured inside a job" ;;
    esac
}

# Prints "node tasks" for each node of the step, or nothing if the CPUs are not there.
# Standard input has the claims of other steps: "pid node cpus".
place_tasks() {
    only=$only "$box" awk -v tasks="$tasks" -v nodes="$nodes" -v per_node="${per_node:-$tasks}" \
        -v cpus="$cpus" -v from="$from_node" -v total="$job_nodes" -v size="$node_cpus" '
        { used[$2] += $3 }
        END {
            for (i = split(ENVIRON["only"], names, ","); i > 0; i--) {
                sub(/\..*/, "", names[i]); sub(/.*-/, "", names[i])
                named[total == 1 ? 0 : names[i]] = 1
            }
            for (node = from; node < total; node++) {
                room[node] = cpus ? int((size - used[node]) / cpus) : tasks
                if (room[node] > per_node) room[node] = per_node
                if (ENVIRON["only"] != "" && !(node in named)) room[node] = 0
            }
            wanted = nodes ? nodes : tasks
            for (chosen = 0; chosen < wanted; chosen++) {
                best = -1
                for (node = from; node < total; node++)
                    if (!given[node] && room[node] > 0 && (best < 0 || room[node] > room[best]))
                        best = node
                if (best < 0) break
                given[best] = 1
            }
            if (nodes && chosen < nodes) exit
            for (left = tasks - chosen; left > 0;) {
                before = left
                for (node = from; node < total && left > 0; node++)
                    if (given[node] && given[node] < room[node]) { given[node]++; left-- }
                if (left == before) exit
            }
            for (node = from; node < total; node++) if (given[node]) print node, given[node]
        }'
}

live_claims() {
    for claim in "$run"/steps/*/claim; do
        [ -s "$claim" ] || continue
        while read -r owner held; do
            ! kill -0 "$owner" 2>/dev/null || echo "$owner $held"
        done <"$claim"
    done
}

# As in Slurm, a step waits while others hold the CPUs that it needs.
claim_cpus() {
    placement=$(place_tasks </dev/null)
    [ -n "$placement" ] || fail "the job's $job_nodes x $node_cpus CPUs cannot hold this step"
    while :; do
        until "$box" mkdir "$run/lock" 2>/dev/null; do "$box" sleep 0.05; done
        [ -n "$overlap" ] || placement=$(live_claims | place_tasks)
        [ -z "$placement" ] || break
        "$box" rmdir "$run/lock"
        "$box" sleep 0.5
    done
    step=0
    [ ! -e "$run/next-step" ] || read -r step <"$run/next-step"
    echo $((step + 1)) >"$run/next-step"
    step_folder=$run/steps/$step
    "$box" mkdir "$step_folder"
    [ -z "$overlap" ] || cpus=0
    echo "$placement" | while read -r node share; do
        echo "$$ $node $((share * cpus))"
    done >"$step_folder/claim"
    "$box" rmdir "$run/lock"
}

describe_step() {
    hosts='' shares='' nodes=0
    while read -r node share; do
        host=$(own_host)
        [ "$job_nodes" = 1 ] || host=$(host_of "$node")
        hosts=$hosts,$host shares=$shares,$share nodes=$((nodes + 1))
    done <"$step_folder/placement"
    {
        printf '%s\n' "$environment" "$variables"
        exports SLURM_STEP_ID "$step" SLURM_STEPID "$step" SLURM_NTASKS "$tasks" \
            SLURM_NPROCS "$tasks" SLURM_STEP_NUM_TASKS "$tasks" SLURM_NNODES "$nodes" \
            SLURM_STEP_NUM_NODES "$nodes" SLURM_STEP_NODELIST "${hosts#,}" \
            SLURM_STEP_TASKS_PER_NODE "${shares#,}" SLURM_TASKS_PER_NODE "${shares#,}" \
            SLURM_LAUNCH_NODE_IPADDR "$KFLEET_POD_IP"
        [ "$cpus" = 0 ] || [ "$cpus" = "$task_cpus" ] || exports SLURM_CPUS_PER_TASK "$cpus"
    } >"$step_folder/environment"
    for setting in "step_command=$(quote "$@")" "step_dir=$directory" "step_label=$label" \
        "step_output=$output" "step_error=$error" "step_input=$input" "step_gpus=$gpus" \
        "step_open_mode=$open_mode" "last_rank=$((tasks - 1))"; do
        printf '%s=%s\n' "${setting%%=*}" "$(quote "${setting#*=}")"
    done >"$step_folder/settings"
}

# PLACE NODE FIRST_RANK TASKS. Output and errors have a connection each, so any bytes can pass.
run_remotely() {
    trap '' HUP TERM USR1 USR2
    there="\"\$run\"/steps/$step"
    call "$2" "\"\$box\" mkdir -p $there; \"\$box\" mkfifo $there/err" || return
    call "$2" "\"\$box\" tee <$there/err" >&2 &
    files=$(for part in environment settings; do
        printf 'echo %s | "$box" base64 -d >%s;' \
            "$("$box" base64 -w0 "$step_folder/$part")" "$there/$part"
    done)
    call "$2" "$files /bin/sh \"\$KFLEET_HOME/step.sh\" $step $* 2>$there/err"
    wait
    call "$2" "\"\$box\" cat $there/code; \"\$box\" rm -rf $there" >"$step_folder/code-$2"
}

run_locally() {
    trap : HUP TERM USR1 USR2
    /bin/sh "$KFLEET_HOME/step.sh" "$step" "$@" <&7 7<&-
    "$box" cp "$step_folder/code" "$step_folder/code-0"
}

signal_step() {
    commands="signal_processes $1 - \"\$run\"/steps/$step/task-*"
    case $1 in TERM | KILL) commands="true >\"\$run\"/steps/$step/stopping; $commands" ;; esac
    # When the whole job stops, every node has told its own tasks.
    [ "$1" != TERM ] || [ ! -e "$run/stopping" ] || return 0
    eval "$commands"
    call_others "$commands"
}

watch_for_failure() {
    look='"$box" cat "$run"/steps/'$step'/task-*/code 2>/dev/null'
    until { eval "$look"; call_others "$look"; "$box" cat "$step_folder"/code-*; } |
        "$box" grep -qvx 0; do
        "$box" sleep 1
        [ -s "$step_folder/claim" ] || return
    done
    signal_step KILL
}

keep_time() {
    "$box" sleep "$seconds"
    : >"$step_folder/timed-out"
    signal_step TERM
    "$box" sleep 30
    signal_step KILL
}

seconds=0 timer='' tasks='' nodes=0 per_node='' cpus=$task_cpus gpus=$task_gpus from_node=0 only='' directory=$PWD
output='' error='' input='' label='' overlap='' kill_on_failure='' variables=''
while [ $# -gt 0 ]; do
    case $1 in
    --) shift && break ;;
    --*=*) option=${1%%=*} value=${1#*=} ;;
    --* | -?) option=$1 value= ;;
    -?*) option=${1%"${1#??}"} value=${1#??} ;;
    *) break ;;
    esac
    case $1 in -[lOsuQvEX]?*)
        # Several short options are joined, as in -lu.
        rest=-${1#??} && shift && set -- "$option" "$rest" "$@"
        ;;
    esac
    if ! takes_value "$option"; then
        set_flag "$1"
    elif [ "$option" != "$1" ]; then
        set_option "$option" "$value"
    else
        [ $# -gt 1 ] || fail "$option needs a value"
        set_option "$option" "$2"
        shift
    fi
    shift
done
[ $# -gt 0 ] || fail "there is no command to run"
if [ "$job_nodes" -gt 1 ] && [ "$JOB_COMPLETION_INDEX" != 0 ]; then
    fail "steps start from the job's first node only"
fi
if [ -z "$tasks" ]; then
    if [ -n "$per_node" ]; then
        tasks=$((per_node * (nodes ? nodes : job_nodes)))
    elif [ "$nodes" != 0 ] && [ -z "$tasks_given" ]; then
        tasks=$((nodes * (job_tasks / job_nodes)))
    else
        tasks=$job_tasks
    fi
fi
[ "$nodes" -le "$tasks" ] || nodes=$tasks

asked_cpus=$cpus
claim_cpus
cpus=$asked_cpus
echo "$placement" >"$step_folder/placement"
describe_step "$@"
for shared in "$output" "$error"; do
    case $shared in '' | *%*[Nnt]*) continue ;; esac
    (cd -- "$directory" && open_output "$(file_name "$shared" "$step" 0 0)" "$open_mode") || exit 1
done
for name in HUP INT TERM USR1 USR2; do
    # shellcheck disable=SC2064
    trap "signal_step $name" "$name"
done

exec 7<&0
place=0 rank=0 runners=''
while read -r node share; do
    if [ "$node" = 0 ]; then
        run_locally "$place" 0 "$rank" "$share" &
    else
        run_remotely "$place" "$node" "$rank" "$share" &
    fi
    runners="$runners $!" place=$((place + 1)) rank=$((rank + share))
done <"$step_folder/placement"
[ -z "$kill_on_failure" ] || watch_for_failure >/dev/null 2>&1 &
if [ "$seconds" -gt 0 ]; then
    keep_time >/dev/null 2>&1 &
    timer=$!
fi
for runner in $runners; do wait_for "$runner"; done
[ -z "$timer" ] || kill "$timer" 2>/dev/null
[ ! -e "$step_folder/timed-out" ] || complain "*** STEP $(job_id).$step CANCELLED DUE TO TIME LIMIT ***"

highest=0
while read -r node share; do
    if ! { [ -s "$step_folder/code-$node" ] && read -r code <"$step_folder/code-$node"; }; then
        complain "srun: error: lost contact with $(host_of "$node")"
        code=1
    fi
    [ "$code" -le "$highest" ] || highest=$code
done <"$step_folder/placement"
# A script may run many thousands of steps, and each looks at the claims of all that are kept.
"$box" rm -rf "$step_folder"
exit "$highest"
