#!/bin/sh
# lfs_serve REPOSITORY: runs in a branch. Answers each line "PATH SIZE" with a line "n", or with a
# line "y" and that LFS content.
set -eu
cd "$(git -C "$1" rev-parse --path-format=absolute --git-common-dir)/lfs/objects"
while read -r path size; do
    if [ "$(stat -c %s "$path" 2>/dev/null)" = "$size" ]; then
        echo y
        cat "$path"
    else
        echo n
    fi
done
