#!/bin/sh
# One end of a copy, as a tar stream whose one top entry is NAME.
# In a branch: copy out PATH NAME | copy in PATH NAME. On the host: copy host FOLDER NAME.
set -eu
path=$2 name=$3
if [ "$1" = host ]; then
    # The .git file of a submodule or a linked work tree points to a folder that stays behind.
    cd -- "$path"
    list=$(mktemp)
    trap 'rm -f "$list"' EXIT
    find "./$name" ! \( -name .git -type f \) -print0 >"$list"
    tar -c --exclude=.git/config --exclude='.git/modules/*/config' --null --no-recursion -T "$list"
    exit
fi
if [ "$1" = out ]; then
    exec tar -c --hard-dereference -C "$(dirname -- "$path")" "./$name"
fi
if [ -d "$path" ]; then
    exec tar -x --no-same-owner -C "$path"
fi
case $path in */) echo "$path is not a folder" >&2 && exit 1 ;; esac
staging=$(mktemp -d "$(dirname -- "$path")/.coppice-XXXXXX")
trap 'rm -rf "$staging"' EXIT
tar -x --no-same-owner -C "$staging"
mv -T -- "$staging/$name" "$path"
