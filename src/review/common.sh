#!/bin/sh
# Runs on the host, as the first part of range.sh and accept.sh: git in a checkout and in its store.
# The store has no configuration, attributes or work tree. git.h lists the refs under REFS.
# SCRIPT CHECKOUT STORE BORROW REFS BASE ARG...
#     CHECKOUT may be empty. BORROW is the setting that lets git read the store's objects.
#     BASE is the last of the user's commits that the branch is known to have been given.
# shellcheck disable=SC2034 # the other parts use these
set -eu
checkout=$1 store=$2 borrow=$3 refs=$4 base=$5
shift 5
export LC_ALL=C

# The user's hooks may be files of the very tree that is being changed.
user() {
    git -C "$checkout" -c core.hooksPath=/dev/null -c core.fsmonitor=false -c gc.auto=0 \
        -c maintenance.auto=false -c protocol.file.allow=always -c submodule.recurse=false \
        -c core.quotePath=false "$@"
}

# For questions about the history of both.
both() (
    export "${borrow?}"
    user "$@" 2>/dev/null
)

store() {
    GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=/dev/null GIT_ATTR_NOSYSTEM=1 \
        git --git-dir "$store" -c gc.auto=0 -c core.quotePath=false "$@"
}

# own_commit ROLE ARG...: a commit of Coppice's. The same arguments give the same id.
own_commit() (
    export GIT_AUTHOR_NAME=Coppice GIT_AUTHOR_EMAIL="$1@coppice.invalid" GIT_AUTHOR_DATE='@1 +0000'
    export GIT_COMMITTER_NAME=Coppice GIT_COMMITTER_EMAIL="$1@coppice.invalid" GIT_COMMITTER_DATE='@1 +0000'
    shift
    store commit-tree "$@"
)

field() {
    store log -1 --date=raw --format="$2" "$1" --
}

tree_of() {
    store rev-parse "$1^{tree}"
}

# contains TIP OLD
contains() {
    store merge-base --is-ancestor "$2" "$1" 2>/dev/null
}

# carries TIP OLD: TIP has each of OLD's commits, or an amended or rebased copy, which is known by
# its date and subject. Uncommitted work does not count.
carries() {
    store log --left-right --format='%m %ce %at %s' "$2...$1" -- | awk '
        $2 == "wip@coppice.invalid" { next }
        { side = $1; $1 = $2 = ""; copies[$0] += side == ">" ? 1 : -1 }
        END { for (commit in copies) if (copies[commit] < 0) exit 1 }'
}

# Prints the commit below any uncommitted work.
committed() {
    if [ "$(field "$1" %ce)" = wip@coppice.invalid ] && below=$(store rev-parse -q --verify "$1^"); then
        committed "$below"
    else
        echo "$1"
    fi
}

# edit_tree TREE: prints it with the entries on stdin, as `git update-index --index-info` takes them.
# edit_tree TREE PATCH: the same with -z, and then with the patch in that file.
edit_tree() (
    export GIT_INDEX_FILE="$store/edit-$$.index"
    trap 'rm -f "$GIT_INDEX_FILE"' EXIT
    store read-tree "$1" && store update-index ${2:+-z} --index-info || exit
    [ ! -s "${2:-}" ] || store apply --cached --whitespace=nowarn "$2" || exit
    store write-tree
)

# merge_trees BASE OURS THEIRS prints the tree, and for status 1 the paths that conflict.
# Stand-in commits give merge-tree exactly this base.
merge_trees() {
    root=$(own_commit merge -m base "$1^{tree}") &&
        ours=$(own_commit merge -m ours -p "$root" "$2^{tree}") &&
        theirs=$(own_commit merge -m theirs -p "$root" "$3^{tree}") || return 2
    store merge-tree --write-tree --name-only --no-messages "$ours" "$theirs"
}

# common_point GIT A B prints all that two histories share, as one commit. After merges in both
# directions there are several latest common commits, and like git, this merges them.
common_point() {
    latest=$($1 merge-base --all "$2" "$3") || return
    point=
    for next in $latest; do
        [ -z "$point" ] || next=$(own_commit wip -p "$point" -p "$next" -m 'Common work' \
            "$(store merge-tree --write-tree "$point" "$next" | head -n 1)") || return
        point=$next
    done
    echo "$point"
}

# graft_large STATE POINT SOURCE prints POINT, but like SOURCE in the large files that STATE has left
# in the branch. Otherwise one that was accepted earlier would seem to have been deleted.
graft_large() (
    listing=$1 point=$2 source=$3
    set --
    while IFS= read -r path; do
        [ -z "$path" ] || set -- "$@" ":(literal)$path"
    done <<END
$(field "$listing" %B | sed -n 's/^Left-out: //p')
END
    if [ $# = 0 ]; then
        echo "$point"
    else
        tree=$(store diff-tree -r "$point" "$source" -- "$@" |
            sed -E 's/^:[0-7]+ ([0-7]+) [0-9a-f]+ ([0-9a-f]+) [A-Z]/\1 \2/' | edit_tree "$point")
        own_commit wip -p "$point" -m 'Accepted work' "$tree"
    fi
)

# find_accepted FROM TIP ONTO sets $accepted to the last point between FROM and TIP that the
# checkout's commit ONTO has, by an accept or by the user's own merge. It fails if TIP has since
# changed or removed any of what that point added.
find_accepted() {
    accepted=$1
    if common=$(common_point both "$3" "$2") && [ "$common" != "$1" ] && carries "$common" "$1"; then
        accepted=$common
    fi
    if taken_as=$(store rev-parse -q --verify "$refs/taken-as") &&
        both merge-base --is-ancestor "$taken_as" "$3" &&
        carries "$refs/taken" "$accepted" && carries "$2" "$refs/taken"; then
        accepted=$(store rev-parse "$refs/taken")
    fi
    [ "$accepted" != "$1" ] || return 0
    accepted=$(graft_large "$2" "$accepted" "$2")
    [ "$(merge_trees "$1" "$accepted" "$2")" = "$(tree_of "$2")" ]
}
