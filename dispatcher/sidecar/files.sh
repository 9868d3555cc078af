# shellcheck shell=sh
# Moves a job's files. It runs in the job's own image, and uses nothing but the busybox beside it.
#
# `in` and `out` are the commands of two containers, and wait until they are released. The archive
# and the worker's agent run the other verbs in those containers, through the API server. Each of
# those verbs is followed by the UID of the pod that its caller means. A running pod keeps its copy
# of this script through an upgrade, so a verb never changes its meaning.

home=${0%/*}
box=$home/busybox
state=$home/state
record='//%f %s %i %Y %Z %n'
verb=$1
shift
unset TAR_OPTIONS
export LC_ALL=C

# Blocks until the file $1 exists. `wake` and signals end the read.
wait_for() {
    exec 3<>"$state/$2.bell"
    until [ -e "$state/$1" ]; do read -r _ <&3; done
}

wake() {
    echo 1<>"$state/$1.bell"
}

prepare() {
    "$box" mkdir -p "$state" || exit 1
    for bell in in out stop relay; do
        [ -p "$state/$bell.bell" ] || "$box" mkfifo "$state/$bell.bell" || exit 1
    done
}

# Waits for `release`, and exits as it says. A container that is started again must wait again.
end_when_released() {
    wait_for "$1.released" "$1"
    read -r code message <"$state/$1.released"
    [ "$code" = 0 ] || "$box" rm -f "$state/$1.released"
    [ -z "$message" ] || printf '%s\n' "$message" >&2
    exit "$code"
}

# Links what the image has in its own working directory into $1. The names that follow are written
# to by the job, so they are copied.
inherit() {
    work=$1
    shift
    for name in * .[!.]* ..?*; do
        { [ -e "$name" ] && [ ! -e "$work/$name" ]; } || continue
        for written in "$@"; do
            [ "$name" != "$written" ] || "$box" cp -RLp "./$name" "$work/" || return 1
        done
        [ -e "$work/$name" ] || "$box" ln -s "${PWD%/}/$name" "$work/$name" || return 1
    done
}

# Prints a record for everything at and below each path. A path that is itself a link is followed.
describe() {
    for path in "$@"; do
        if [ -d "$path" ]; then
            "$box" find "$path/." -name lost+found -prune -o \
                -exec "$box" stat -c "$record" {} + || return 1
        elif [ -e "$path" ]; then
            "$box" stat -L -c "$record" "$path" || return 1
        fi
    done
}

# Prints the time by the clock that stamps files, which may lag behind that of `date`.
file_time() {
    "$box" touch "$state/clock" && "$box" stat -c %Y "$state/clock"
}

# Whether the process whose ID is in the file $1 still runs. Leaves that ID in $pid.
is_alive() {
    [ -s "$state/$1" ] && read -r pid <"$state/$1" &&
        "$box" tr '\0' '\n' 2>/dev/null <"/proc/$pid/environ" | "$box" grep -qF "$KFLEET_POD_UID"
}

# A command whose connection broke may still be running, and must not write beside its successor.
stop_writer() {
    ! is_alive writer || kill -s KILL "$pid"
}

extract() {
    umask 0
    "$box" mkdir -p "$1" && cd "$1" || exit 1
    "$box" tar -x -o -f - <&4 &
    echo $! >"$state/writer"
    # A `put` that began just now may have found no writer to stop.
    [ "$verb" = put ] || [ ! -e "$state/direct" ] || kill -s KILL $!
    wait $!
}

case $verb in
in)
    trap 'exit 143' TERM INT
    prepare
    if [ -n "$1" ] && [ ! -e "$state/ready" ]; then
        { "$box" mkdir -p "$1" && "$box" chmod 777 "$1"; } || exit 1
        if [ "$2" = inherit ]; then
            work=$1
            shift 2
            inherit "$work" "$@" || exit 1
        fi
    fi
    : >"$state/ready"
    end_when_released in
    ;;
out)
    # The job's command is signalled at the same moment, and may then save its checkpoint.
    on_stop() {
        trap '' TERM INT
        { file_time && describe "$@"; } >"$state/listing" 2>/dev/null
        "$box" mv "$state/listing" "$state/stopped"
        wake stop
    }
    trap 'on_stop "$@"' TERM INT
    # A trap sees the arguments of the function that it interrupts, so this waits outside of one.
    exec 3<>"$state/out.bell"
    until [ -e "$state/out.released" ]; do read -r _ <&3; done
    end_when_released out
    ;;
esac

# An operator may give a new pod the name of an old one.
[ "$1" = "$KFLEET_POD_UID" ] || { echo "this is another pod of that name" >&2 && exit 1; }
shift
until [ -e "$state/ready" ]; do "$box" sleep 0.05; done
exec 4<&0

case $verb in
release) # in|out CODE MESSAGE
    printf '%s %s\n' "$2" "$3" >"$state/releasing"
    "$box" mv "$state/releasing" "$state/$1.released" && wake "$1"
    ;;
put) # FOLDER, and a tar archive as input
    : >"$state/direct"
    stop_writer
    extract "$1"
    ;;
remove) # FOLDER PATH...
    cd "$1" && shift && "$box" rm -rf -- "$@"
    ;;
list) # FOLDER PATH...
    cd "$1" && shift && file_time && describe "$@"
    ;;
read) # FOLDER [-h], and paths as input, each ended by a zero byte. Prints tar archives.
    cd "$1" && shift && exec "$box" xargs -0 -r "$box" tar -c --no-recursion "$@" -f -
    ;;
remember) # FOLDER. Keeps a listing, by which `--upload` under sbatch tells what has changed.
    cd "$1" && { file_time && describe .; } >"$state/initial"
    ;;
recall) # initial|stopped
    [ ! -e "$state/$1" ] || exec "$box" cat "$state/$1"
    ;;
await-stop)
    # A caller that has gone may have left a reader, which would take the next caller's wake-up.
    ! is_alive watcher || kill -s KILL "$pid"
    echo $$ >"$state/watcher"
    wait_for stopped stop
    ;;

# The rest lets a worker's agent copy an upload from the first pod that gets it to the others.
seed) # FOLDER. Asks the archive for the upload, and prints it as a tar archive.
    [ ! -e "$state/direct" ] && [ ! -e "$state/uploaded" ] || exit 1
    echo $$ >"$state/seeder"
    wait_for uploaded relay
    cd "$1" && exec "$box" tar -c -f - .
    ;;
take) # FOLDER, and what `seed` printed as input
    [ ! -e "$state/direct" ] && [ ! -e "$state/uploaded" ] || exit 1
    stop_writer
    extract "$1"
    ;;
confirm) # `take` was sent everything. It cannot tell: tar accepts input that ends between two files.
    [ -e "$state/direct" ] || : >"$state/uploaded"
    ;;
decline)
    : >"$state/direct"
    ;;
uploaded) # The archive has put the upload. Waits until `seed` has read it.
    : >"$state/uploaded"
    wake relay
    while is_alive seeder; do
        # Nothing but a stalled connection makes a copy within one cluster take ten minutes.
        [ $((waited = ${waited:-0} + 1)) -lt 6000 ] || kill -s KILL "$pid"
        "$box" sleep 0.1
    done
    ;;
await-agent) # Prints, within a few seconds, what the agent has done.
    tries=50
    while [ $((tries -= 1)) -gt 0 ]; do
        if [ -e "$state/uploaded" ]; then
            is_alive seeder || { echo 'done' && exit; }
        elif [ -e "$state/seeder" ]; then
            echo seed && exit
        elif [ -e "$state/direct" ]; then
            echo declined && exit
        fi
        "$box" sleep 0.1
    done
    if is_alive writer || is_alive seeder; then echo busy; else echo nothing; fi
    ;;
*)
    echo "this pod's sidecar does not know the verb $verb" >&2
    exit 2
    ;;
esac
