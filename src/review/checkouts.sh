#!/bin/sh
# Runs on the host. For each checkout that may be meant, prints its folder on a line and then its
# remotes' URLs, each after a space.
# checkouts NAME FOLDER NAMED-FOLDER [SEARCH-ROOT]...
name=$1 folder=$2 named=$3
shift 3
{
    printf '%s\n' "$folder" "$named"
    for root; do
        find -H "$root" -maxdepth 4 -name '.?*' ! -path "$root" -prune -o -type d -name "$name" -print
    done
} 2>/dev/null | while IFS= read -r candidate; do
    [ -n "$candidate" ] || continue
    git -C "$candidate" rev-parse --show-toplevel 2>/dev/null || continue
    git -C "$candidate" config --local --get-regexp '^remote\..*\.(push)?url$' | sed 's/^[^ ]*//'
done
exit 0
