# shellcheck shell=sh disable=SC2154
# The calling side of a connection, which is standard input and output. The commands to send are
# on descriptor 4, and their output goes to 3.

# shellcheck source=common.sh
. "$KFLEET_HOME/common.sh"
request=$("$box" base64 -w0 <&4)
read -r challenge || exit 1
printf '%s %s\n' "$(printf %s "$challenge$request" | sign)" "$request"
read -r answer && [ "$answer" = accepted ] || exit 1
# Not cat, whose sendfile keeps others from writing to a pipe while it waits for the network.
exec "$box" tee >&3
