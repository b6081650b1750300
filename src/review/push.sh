#!/bin/sh
# Runs in a branch. Names a commit host/NAME, and merges it if that is safe: git refuses
# to touch uncommitted work, and a merge that conflicts is not begun. Prints what became of it.
# push PATH COMMIT NAME
set -eu
cd "$1"
git update-ref "refs/remotes/host/$3" "$2"
if git merge-base --is-ancestor "$2" HEAD; then
    echo present
    exit
fi
git merge-tree --write-tree HEAD "$2" >/dev/null 2>&1 || [ $? != 1 ] || {
    echo conflict
    exit
}
if git merge -q --no-edit --no-autostash "host/$3" >/dev/null 2>&1; then
    echo merged
else
    echo busy
fi
