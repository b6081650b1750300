#!/bin/sh
# Runs as root in a branch. port_tool.sh HELPER replace | port ARG...
# A helper that has been running since before an upgrade gets a newer copy beside it.
set -eu
helper=$1
shift
if [ "$1" = replace ]; then
    cat >"$helper.$$"
    chmod 755 "$helper.$$"
    exec mv "$helper.$$" "$helper.newer"
fi
[ ! -x "$helper.newer" ] || helper=$helper.newer
exec "$helper" "$@"
