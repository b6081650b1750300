#!/bin/sh
# Runs on the host, after the shared parts. Works out what `push` gives a branch.
#
# merge    prints the checkout's git branch, and the commit to merge
# rebase   prints the git branch, the checkout's commit, and the last commit that is not to be
#          replayed. Unless that conflicts, there follow the branch's HEAD and state, and what they
#          become on top of the checkout's commit.
# shellcheck disable=SC2154 # the other parts set these

# Whether the checkout's git branch once had the base, and has lost it to an amend, rebase or reset.
has_replaced_base() {
    ! contains "$onto" "$base" && user show-ref -q --verify "refs/heads/$name" || return 1
    beyond=$(user rev-list --walk-reflogs "refs/heads/$name" -- | sed 's/^/^/' |
        both rev-list -1 --stdin "$base") && [ -z "$beyond" ]
}

# A plain merge of a rewritten history would keep what the user has removed, and show it as the
# agent's work. With the base as a second parent, the removal is merged like any other change.
successor() {
    if [ "$(field "$base" %ce)" != push@coppice.invalid ] && ! has_replaced_base; then
        echo "$onto"
    elif [ "$(store rev-parse -q --verify "$base^")" = "$onto" ] &&
        [ "$(field "$base" %ce)" = push@coppice.invalid ]; then
        echo "$base"
    else
        own_commit push -p "$onto" -p "$base" -m "Follow the host's rewritten history" "$onto^{tree}"
    fi
}

# Copies a commit onto $tip, unless the checkout has its change already.
replay() {
    merge_change "$1^" "$tip" "$1" || return
    [ "$tree" != "$(tree_of "$tip")" ] || return 0
    tip=$(field "$1" %B | GIT_AUTHOR_NAME=$(field "$1" %an) GIT_AUTHOR_EMAIL=$(field "$1" %ae) \
    GIT_AUTHOR_DATE=$(field "$1" %ad) GIT_COMMITTER_NAME=$(field "$1" %cn) \
    GIT_COMMITTER_EMAIL=$(field "$1" %ce) store commit-tree -p "$tip" "$tree")
}

# Prints the checkout's tree, with the draft and what an accept has merged into that.
with_users_edits() {
    store show-ref -q --verify "$refs/draft" || { echo "$onto" && return; }
    { changed "$refs/draft^" "$refs/draft" | sed 's/^/+\t/' &&
        entries_between "$onto" "$(merge_preferring "$origin" "$onto" "$accepted")"; } |
        awk -F '\t' '$1 == "+" { drafted[$2]; next } $2 in drafted' | edit_tree "$onto"
}

# The files end as an accept would leave them, so nothing that a merge commit held is lost.
rebase() {
    state=$(store rev-parse "$refs/state") head=$(committed "$state") tip=$onto
    origin=$(store merge-base "$base" "$state" || echo "$base")
    find_accepted "$(add_draft "$origin" "$state")" "$state" "$onto" || :
    fork=$(store merge-base "$(committed "$accepted")" "$head" || echo "$origin")
    echo "$fork"
    [ "$(store merge-base "$onto" "$head" || :)" != "$onto" ] || [ "$origin" != "$onto" ] || {
        printf '%s\n' "$head" "$state" "$head" "$state"
        return
    }
    for commit in $(store rev-list --reverse --topo-order --no-merges --cherry-pick --right-only \
        "$onto...$head" --not "$base" "$fork"); do
        replay "$commit" || return 0
    done
    merge_change "$accepted" "$(with_users_edits)" "$state" || return 0
    printf '%s\n' "$head" "$state" "$tip" "$(own_commit wip -p "$tip" -m 'Uncommitted work' "$tree")"
}

onto=$(user rev-parse --verify 'HEAD^{commit}')
name=$(user branch --show-current)
echo "${name:-detached}"
copy_history "$onto"
pushed=$onto
[ "$1" = rebase ] || pushed=$(successor)
store update-ref "$refs/pushed" "$pushed"
echo "$pushed"
[ "$1" != rebase ] || rebase
