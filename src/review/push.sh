#!/bin/sh
# Runs in a branch. Names a commit host/NAME, and follows it if that is safe: git refuses to touch
# uncommitted work, and nothing that conflicts is begun. Prints what became of it, and then a
# file that the set-up depends on, if one has changed.
# push PATH NAME COMMIT [FORK [HEAD STATE NEW-HEAD NEW-STATE]], as follow.sh prints them
set -eu
repo=$1
cd "$repo"
git update-ref "refs/remotes/host/$2" "$3"

merge() {
    if git merge-base --is-ancestor "$2" HEAD; then
        echo present
    elif git merge-tree --write-tree HEAD "$2" >/dev/null 2>&1; [ $? = 1 ]; then
        echo conflict
    elif git merge -q --no-edit --no-autostash "host/$1" >/dev/null 2>&1; then
        echo merged
    else
        echo busy
    fi
}

is_unsettled() {
    for marker in MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD rebase-merge rebase-apply index.lock; do
        [ ! -e "$(git rev-parse --git-path $marker)" ] || return 0
    done
    return 1
}

# move_files STATE NEW-STATE: git refuses if a file that this changes is no longer as in STATE.
move_files() (
    GIT_INDEX_FILE=$(git rev-parse --git-path coppice-index)
    trap 'rm -f "$GIT_INDEX_FILE"' EXIT
    cp -p "${GIT_INDEX_FILE%coppice-index}index" "$GIT_INDEX_FILE"
    export GIT_INDEX_FILE
    git read-tree --reset "$1" && { git update-index -q --refresh || :; } && git read-tree -m -u "$1" "$2"
)

rebase() {
    if [ $# = 0 ]; then
        echo conflict
    elif [ "$1 $2" = "$3 $4" ]; then
        echo present
    elif [ "$(git rev-parse HEAD)" = "$1" ] && ! is_unsettled && move_files "$2" "$4" >/dev/null 2>&1; then
        git update-ref ORIG_HEAD "$1"
        git update-ref -m 'rebase: onto the host' HEAD "$3" "$1"
        git read-tree -m -i "$1" "$3" 2>/dev/null || git read-tree --reset "$3"
        git update-index -q --refresh >/dev/null || :
        echo rebased
    else
        echo busy
    fi
}

before=$(git rev-parse -q --verify HEAD || :)
if [ $# = 3 ]; then
    merge "$2" "$3"
else
    shift 4
    rebase "$@"
fi

setup=/var/lib/coppice/setup
if [ -n "$before" ] && [ "$(cat $setup/checkout 2>/dev/null)" = "$repo" ]; then
    xargs -0 -a $setup/files git diff-tree -r --name-only "$before" HEAD -- | head -n 1
fi
