#!/bin/sh
# Runs in a branch: one end of a copy, as a tar stream whose one top entry is NAME.
# copy out PATH NAME | copy in PATH NAME
set -eu
path=$2 name=$3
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
