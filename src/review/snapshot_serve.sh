#!/bin/sh
# Runs in a branch. Serves one fetch from the repository that snapshot.sh made, and removes that
# while the host checks what it got.
#
# snapshot_serve SCRATCH [wait]
#     With `wait`, for a machine that is about to stop, it is not removed in the background.

# `known` names a tree of files that the host has already, to be left out of the pack.
git -c 'uploadpack.packObjectsHook=cat known - |' upload-pack "$1"
exec >/dev/null 2>&1
if [ $# = 2 ]; then
    rm -rf "$1" "$1".*
else
    mv "$1" "$1.$$" && setsid -f rm -rf "$1".*
fi
