#!/bin/sh
# Runs on the host, after review's shared parts. Merges branches' work onto the checkout's HEAD, in the
# store. stdin has a line "NAME KEY BASE FROM STATE" for each branch. It prints the resulting commit,
# whose history has the agents' own; or "conflict TEXT".
# shellcheck disable=SC2154,SC2034 # shared with the other parts
onto=$(user rev-parse --verify 'HEAD^{commit}')
need_commit "$onto"
tip=$onto merged=

add_work() {
    ! find_accepted "$from" "$state" "$onto" || from=$accepted
    if ! merge_change "$from" "$(add_draft "$tip" "$state")" "$state"; then
        paths=$(some "$conflicts")
        merge_change "$from" "$(add_draft "$onto" "$state")" "$state" || merged='the checkout'
        echo "conflict $name conflicts with $merged in $paths"
        exit
    fi
    head=$(committed "$state")
    ! contains "$tip" "$head" || head=
    tip=$(own_commit wip -p "$tip" ${head:+-p "$head"} -m "Merge $name" "$tree")
    merged=${merged:+$merged, }$name
}

while read -r name key base from state; do
    refs=refs/coppice/$key
    add_work </dev/null
done
echo "$tip"
