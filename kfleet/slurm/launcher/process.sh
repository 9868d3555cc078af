# shellcheck shell=sh
# Runs one of the user's processes, and stays outside its group to report how it ended.

# The shell's own "Killed" is not for the user's output.
exec 4>&2 2>/dev/null
# shellcheck disable=SC2016
"$KFLEET_HOME/busybox" setsid /bin/sh -c '
    exec 2>&4 4>&-
    echo $$ >"$1/pid"
    [ -e "$KFLEET_HOME/run/stopping" ] || [ -e "$1/../stopping" ] && exit 143
    exec "$KFLEET_HOME/busybox" env -i /bin/sh "$1/command"' process "$1"
code=$?

# Whatever it leaves behind goes with it, unless all were told to stop and may be saving work.
read -r pid <"$1/pid"
if [ ! -e "$KFLEET_HOME/run/stopping" ]; then
    kill -KILL "-$pid"
    : >"$1/pid"
fi
exec <&- >&- 4>&-
echo "$code" >"$1/done"
