# shellcheck shell=sh disable=SC2154
# The answering side of a connection. It runs only what is signed with the job's keys, together
# with a fresh challenge, so that a recorded request is of no use.

# shellcheck source=common.sh
. "$KFLEET_HOME/common.sh"
challenge=$("$box" head -c 32 /dev/urandom | "$box" sha256sum)
challenge=${challenge%% *}
echo "$challenge"
line=$("$box" timeout 20 "$box" head -n 1)
request=${line#* }
expected=$(printf %s "$challenge$request" | sign) || exit 1
[ ${#expected} = 64 ] && [ "${line%% *}" = "$expected" ] || exit 1
echo accepted
exec </dev/null
eval "$(printf %s "$request" | "$box" base64 -d)"
