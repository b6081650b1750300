#!/bin/sh
# Runs on the host. For each store with over 1 MB of objects that no ref reaches, prints the bytes they
# take, and with `remove` drops them.
# reclaim measure|remove FOLDER
set -eu
export GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=/dev/null

size_of_all() {
    git cat-file --batch-all-objects --unordered --batch-check='%(objectsize:disk)' |
        awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

reclaim() {
    # Whatever writes objects before it has a ref for them holds this lock, shared.
    exec 9<"$GIT_DIR/HEAD"
    [ "$1" = measure ] || flock -w 30 9 || return 0
    used=$(git rev-list --all --objects --disk-usage) || return 0
    spare=$(($(size_of_all) - used))
    [ "$spare" -gt 1000000 ] || return 0
    if [ "$1" = remove ]; then
        git -c repack.writeBitmaps=false repack -adqn --window=0 && git prune --expire=now || return
    fi
    echo "$spare"
}

for GIT_DIR in "$2"/*.git; do
    export GIT_DIR
    # A store goes with its last branch, which can be at any moment.
    [ ! -f "$GIT_DIR/HEAD" ] || (reclaim "$1") || [ ! -d "$GIT_DIR" ]
done
