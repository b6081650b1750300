#!/bin/sh
# Runs in a branch. Prints the repositories in the usual places that have work of their own, but
# for those under review, which the arguments name.
# strays KNOWN-PATH...
for known; do
    shift
    set -- "$@" -o -path "$known"
done
find ~ /tmp /var/tmp /srv /opt -xdev -maxdepth 4 \
    \( -name node_modules -o -name '.?*' ! -name .git "$@" \) -prune \
    -o -name .git -printf '%h\n' -prune 2>/dev/null | head -n 100 | while IFS= read -r repo; do
    if [ -n "$(git --no-optional-locks -C "$repo" status --porcelain 2>/dev/null | head -n 1)" ] ||
        [ -n "$(git -C "$repo" rev-list -1 --all --not --remotes --tags 2>/dev/null)" ]; then
        printf '%s\n' "$repo"
    fi
done
