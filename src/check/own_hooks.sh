#!/bin/sh
# own_hooks CHECKOUT: runs on the host, and prints a tar archive for hooks.sh. It has the checkout's
# own hooks, and core.hooksPath if the checkout sets that. No link is followed: an agent may have
# written what it points to.
set -eu
cd "$1"
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
hooks=$(git rev-parse --path-format=absolute --git-common-dir)/hooks
for name in pre-commit commit-msg pre-push; do
    if [ -L "$hooks/$name" ]; then
        ln -s "../../$(cd "$hooks" && realpath -ms --relative-to="$1" "$(readlink "$name")")" "$folder/$name"
    elif [ -x "$hooks/$name" ]; then
        cp "$hooks/$name" "$folder"
    fi
done
if path=$(git config --local --path core.hooksPath); then
    realpath -ms --relative-to=. "$path" >"$folder/path"
fi
tar -C "$folder" --owner=0 --group=0 -cf - .
