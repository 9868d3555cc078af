# shellcheck shell=sh disable=SC2154
# Sends a signal for scancel, which runs this on the job's first node.
# Arguments: the signal's name, and who gets it: the steps, the batch script, or all.

# shellcheck source=common.sh
. "$KFLEET_HOME/common.sh"
[ "$2" = steps ] || signal_processes "$1" '' "$run/batch"
if [ "$2" != batch ]; then
    commands="signal_processes $1 - \"\$run\"/steps/*/task-*"
    eval "$commands"
    call_others "$commands"
fi
