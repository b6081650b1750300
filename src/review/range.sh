#!/bin/sh
# Runs on the host, after the shared parts. See shown.h.
#
# find TIP [again]
#                 prints the commit to compare TIP with, TIP's id, and why that commit was chosen;
#                 with `again`, as if nothing had been accepted
# show FROM TIP [again]
#                 records that pair as shown
# taken FROM TIP  prints "file PATH" for each file of which something has been accepted, and after it
#                 "left START COUNT" for the lines of TIP that have not
# keep COMMIT NAME
#                 copies the checkout's commit to the store, as that ref
# take-lfs MOST-BYTES, give-lfs
#                 copy the work's LFS content from the branch, and to the checkout
# shellcheck disable=SC2154 # the other parts set these

find_range() {
    tip=$(store rev-parse --verify "$1^{commit}")
    from=$base why=given
    if common=$(common_point store "$base" "$tip") && [ "$common" != "$base" ] &&
        ! carries "$tip" "$base"; then
        from=$common why=behind
    fi
    # Most branches have neither, and each git that is run delays the review's first screen.
    special=$(list_refs '%(refname)' pushed draft)
    # The base follows a push only at the next look, and a rollback can put it back.
    if [ -n "$special" ] && common=$(common_point store "$refs/pushed" "$tip" 2>/dev/null) &&
        [ "$common" != "$from" ] && carries "$common" "$from"; then
        from=$common why=given
    fi
    [ -z "$special" ] || from=$(with_draft "$from" "$tip")
    # While both sides have the accepted work as it was, to show it again misleads nobody.
    if [ $# = 2 ]; then
        why=again
    elif [ -z "$checkout" ] || ! onto=$(user rev-parse -q --verify 'HEAD^{commit}' 2>/dev/null); then
        :
    elif ! find_accepted "$from" "$tip" "$onto"; then
        from=$accepted why=reworked
    elif [ "$accepted" != "$from" ] && need_commit "$onto" && ! has_change "$onto" "$from" "$accepted"; then
        from=$accepted why=edited
        ! store show-ref -q --verify "$refs/draft" || why=given # part of it is just uncommitted
    fi
    echo "$from $tip $why"
}

show() {
    again=${3:-}
    [ "$1" != "$2" ] || set -- '' "$2"
    pair=$(own_commit shown -p "$2" ${1:+-p "$1"} -m 'Shown, version 1' "$2^{tree}")
    store update-ref --stdin <<END
$(echo "update $refs/shown-range $pair" && if [ -n "$again" ]; then
        echo "update $refs/again $pair" && deletions shown rolled-back
    else deletions shown rolled-back again; fi)
END
}

list_taken() {
    [ -n "$checkout" ] && onto=$(user rev-parse -q --verify 'HEAD^{commit}' 2>/dev/null) || return 0
    find_accepted "$1" "$2" "$onto" || :
    changed "$1" "$accepted" | grep -v '^"' | head -n 1000 | while IFS= read -r path; do
        echo "file $path"
        store diff-tree -p -U0 "$accepted" "$2" -- ":(literal)$path" |
            sed -En -e '1s/.*/left 0 0/p' -e 's/^@@ [^ ]+ \+([0-9]+) @@.*/left \1 1/p' \
                -e 's/^@@ [^ ]+ \+([0-9]+),([0-9]+) @@.*/left \1 \2/p'
    done
}

work_revisions() {
    store for-each-ref --format='%(objectname)' "$refs/state" "refs/namespaces/${refs##*/}/"
    echo "^$base"
}

verb=$1
shift
# shellcheck disable=SC2046 # ids
case $verb in
find) find_range "$@" ;;
show) show "$@" ;;
taken) list_taken "$@" ;;
keep) keep_commit "$@" ;;
take-lfs) take_lfs "$1" $(work_revisions) ;;
give-lfs) give_lfs $(work_revisions) ;;
esac
