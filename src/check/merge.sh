#!/bin/sh
# Runs on the host, after review's shared parts. Merges branches' work onto the checkout's HEAD, in the
# store. stdin has a line "NAME KEY BASE FROM STATE" for each branch. It prints the resulting commit,
# whose history has the agents' own; or "conflict TEXT".
# shellcheck disable=SC2154,SC2034 # shared with the other parts
onto=$(user rev-parse --verify 'HEAD^{commit}')
need_commit "$onto"
tip=$onto merged=

# The work rests on the user's uncommitted edits, if it began with any.
add_draft() {
    draft=$(store rev-parse -q --verify "$refs/draft") || return 0
    tip=$(own_commit wip -p "$tip" -m 'Uncommitted work' "$(merge_preferring "$draft^" "$tip" "$draft")")
}

add_work() {
    ! find_accepted "$from" "$state" "$onto" || from=$accepted
    if ! merge_change "$from" "$tip" "$state"; then
        echo "conflict $name conflicts with the checkout${merged:+ and $merged} in $(some "$conflicts")"
        exit
    fi
    head=$(committed "$state")
    ! contains "$tip" "$head" || head=
    tip=$(own_commit wip -p "$tip" ${head:+-p "$head"} -m "Merge $name" "$tree")
    merged=${merged:+$merged, }$name
}

while read -r name key base from state; do
    refs=refs/coppice/$key
    add_draft </dev/null
    add_work </dev/null
done
echo "$tip"
