# shellcheck shell=sh disable=SC2034,SC2154
# What the launcher's scripts share. They need only a POSIX shell and the busybox beside them.
#
# A shell variable would overwrite a user's variable of the same name, so each entry point saves the
# environment first, and a user's process gets only what was saved.

box=$KFLEET_HOME/busybox
run=$KFLEET_HOME/run
port=16818
# shellcheck source=/dev/null
. "$KFLEET_JOB/settings"

complain() { printf '%s\n' "$*" >&2; }

# Prints each argument as one word that a shell reads back unchanged.
quote() {
    for rest; do
        quoted=
        while [ "${rest#*\'}" != "$rest" ]; do
            quoted=$quoted${rest%%\'*}\'\\\'\'
            rest=${rest#*\'}
        done
        printf "'%s' " "$quoted$rest"
    done
}

# NAME VALUE...: prints the commands that export them.
exports() {
    while [ $# -gt 1 ]; do
        printf 'export '
        quote "$1=$2"
        echo
        shift 2
    done
}

job_id() { echo $((KFLEET_NUMBER + ${array_job:-0} * JOB_COMPLETION_INDEX)); }

# A task of an array that is spread over workers has another host name than its Job's.
own_host() { printf %s "${HOSTNAME:-$KFLEET_NAME-$JOB_COMPLETION_INDEX}"; }

host_of() { printf '%s-%s.%s' "$KFLEET_NAME" "$1" "$KFLEET_NAME"; }

# PATTERN STEP NODE RANK: prints a file's name, by the rules of sbatch's manual.
file_name() {
    short_host=$KFLEET_NAME-$3
    [ "$job_nodes" != 1 ] || short_host=$(own_host)
    pattern=$1 job=$(job_id) step_id=$2 node=$3 rank=$4 host=$short_host \
        name=$job_name user=$job_user "$box" awk 'BEGIN {
        rest = ENVIRON["pattern"]
        if (gsub(/\\/, "", rest)) { printf "%s", rest; exit }
        value["A"] = ENVIRON["KFLEET_NUMBER"]; value["j"] = ENVIRON["job"]
        value["a"] = ENVIRON["KFLEET_TASK_ID"] == "" ? "4294967294" : ENVIRON["KFLEET_TASK_ID"]
        value["s"] = ENVIRON["step_id"]; value["n"] = ENVIRON["node"]; value["t"] = ENVIRON["rank"]
        value["J"] = value["j"] (value["s"] == "batch" ? "" : "." value["s"])
        value["N"] = ENVIRON["host"]; value["u"] = ENVIRON["user"]; value["x"] = ENVIRON["name"]
        value["%"] = "%"
        while (match(rest, /%[0-9]*[%AaJjNnstux]/)) {
            letter = substr(rest, RSTART + RLENGTH - 1, 1)
            width = substr(rest, RSTART + 1, RLENGTH - 2) + 0
            text = value[letter]
            if (index("AaJjnst", letter) && text != "batch")
                while (length(text) < width && length(text) < 10) text = "0" text
            printf "%s%s", substr(rest, 1, RSTART - 1), text
            rest = substr(rest, RSTART + RLENGTH)
        }
        printf "%s", rest
    }'
}

# FILE MODE: makes an output file and its folder.
open_output() {
    case $1 in ?*/*) "$box" mkdir -p -- "${1%/*}" ;; esac
    if [ "$2" = append ]; then true >>"$1"; else true >"$1"; fi
}

# FOLDER: runs FOLDER/command in a session of its own. Its exit code comes out of FOLDER/done.
# A shell's `&` would leave it deaf to SIGINT for good; the second setsid forks without doing so.
spawn() {
    "$box" mkfifo "$1/done"
    "$box" setsid "$box" setsid /bin/sh "$KFLEET_HOME/process.sh" "$1"
}

# SIGNAL SCOPE FOLDER...: the scope is `-` for each process's whole group, or empty.
signal_processes() {
    signal=$1 scope=$2
    shift 2
    for folder; do
        if [ -s "$folder/pid" ] && read -r pid <"$folder/pid"; then
            kill "-$signal" "$scope$pid" 2>/dev/null
        fi
    done
    return 0
}

# Waits for a child through any number of trapped signals.
wait_for() {
    until wait "$1"; do
        kill -0 "$1" 2>/dev/null || return 0
    done
}

# Signs standard input with the job's two keys, nested as in HMAC.
sign() {
    { read -r inner_key && read -r outer_key; } <"$KFLEET_KEY/key" || return 1
    digest=$({ printf %s "$inner_key"; "$box" cat; } | "$box" sha256sum)
    digest=$(printf %s "$outer_key${digest%% *}" | "$box" sha256sum)
    printf %s "${digest%% *}"
}

# NODE COMMANDS: has that node's launcher run them, and prints their output.
call() (
    trap '' HUP INT QUIT TERM USR1 USR2
    address=$(host_of "$1")
    # The sandbox has no DNS, and lists its pods in a file.
    if [ -n "${KFLEET_SANDBOX_HOSTS:-}" ]; then
        read -r address <"$KFLEET_SANDBOX_HOSTS/$address" || exit 1
    fi
    printf '%s\n' "$2" |
        "$box" nc -w 10 "$address" "$port" -e /bin/sh "$KFLEET_HOME/call.sh" 3>&1 4<&0
)

# COMMANDS: runs them on every node but the first.
call_others() (
    node=1
    while [ "$node" -lt "$job_nodes" ]; do
        call "$node" "$1" 2>/dev/null &
        node=$((node + 1))
    done
    wait
)
