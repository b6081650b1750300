#!/bin/sh
# Runs on the host, after common.sh and accepted.sh. See shown.h.
#
# find TIP [again]
#                 prints the commit to compare TIP with, TIP's id, and why that commit was chosen;
#                 with `again`, as if nothing had been accepted
# show FROM TIP [again]
#                 records that pair as shown
# successor COMMIT GIT-BRANCH
#                 prints what to push for the checkout's COMMIT
# shellcheck disable=SC2154 # the other parts set these

find_range() {
    tip=$(store rev-parse --verify "$1^{commit}")
    from=$base why=given
    if common=$(common_point store "$base" "$tip") && [ "$common" != "$base" ] &&
        ! carries "$tip" "$base"; then
        from=$common why=behind
    fi
    # The base follows a push only at the next look, and a rollback can put it back.
    if common=$(common_point store "$refs/pushed" "$tip" 2>/dev/null) && [ "$common" != "$from" ] &&
        carries "$common" "$from"; then
        from=$common why=given
    fi
    # While both sides have the accepted work as it was, to show it again misleads nobody.
    if [ $# = 2 ]; then
        why=again
    elif [ -z "$checkout" ] || ! onto=$(user rev-parse -q --verify 'HEAD^{commit}' 2>/dev/null); then
        :
    elif ! find_accepted "$from" "$tip" "$onto"; then
        from=$accepted why=reworked
    elif [ "$accepted" != "$from" ] && need_commit "$onto" && ! has_change "$onto" "$from" "$accepted"; then
        from=$accepted why=edited
    fi
    echo "$from $tip $why"
}

show() {
    again=${3:-}
    [ "$1" != "$2" ] || set -- '' "$2"
    pair=$(own_commit shown -p "$2" ${1:+-p "$1"} -m 'Shown, version 1' "$2^{tree}")
    store update-ref --stdin <<END
$(echo "update $refs/shown-range $pair" && deletions shown rolled-back &&
        if [ -n "$again" ]; then echo "update $refs/again $pair"; else deletions again; fi)
END
}

# Whether the checkout's git branch once had the base, and has lost it to an amend, rebase or reset.
has_replaced_base() {
    ! contains "$1" "$base" && user show-ref -q --verify "refs/heads/$2" || return 1
    beyond=$(user rev-list --walk-reflogs "refs/heads/$2" -- | sed 's/^/^/' |
        both rev-list -1 --stdin "$base") && [ -z "$beyond" ]
}

# A plain merge of a rewritten history would keep what the user has removed, and show it as the
# agent's work. With the base as a second parent, the removal is merged like any other change.
successor() {
    if [ "$(field "$base" %ce)" != push@coppice.invalid ] && ! has_replaced_base "$@"; then
        echo "$1"
    elif [ "$(store rev-parse -q --verify "$base^")" = "$1" ] &&
        [ "$(field "$base" %ce)" = push@coppice.invalid ]; then
        echo "$base"
    else
        own_commit push -p "$1" -p "$base" -m "Follow the host's rewritten history" "$1^{tree}"
    fi
}

verb=$1
shift
case $verb in
find) find_range "$@" ;;
show) show "$@" ;;
successor) successor "$@" ;;
esac
