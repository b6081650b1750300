#!/bin/sh
# Runs in a branch. conversation.sh PANE SCRIPT: prints the first line that the script prints for
# each of the pane's foreground processes, oldest first.
grep -lszx "COPPICE_PANE=$1" /proc/[0-9]*/environ | sed 's/environ$/stat/' | xargs -r cat 2>/dev/null |
    # Its start time and id, if its group is the one in front on its terminal.
    sed -nE 's/^([0-9]+) .*\) [^Z] [0-9]+ ([0-9]+) [0-9]+ [0-9]+ \2 ([^ ]+ ){13}([0-9]+) .*/\4 \1/p' |
    sort -k1,1n -k2,2n | head -n 16 | while read -r _ process; do
    sh -c "$2" conversation "$process" </dev/null 2>/dev/null | head -c 200 | head -n 1
    echo
done
