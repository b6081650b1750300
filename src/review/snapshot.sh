#!/bin/sh
# Runs in a branch. Records all work in a repository as refs of a scratch one, which borrows its
# objects, so that the agent's index, refs and files are not touched. The host trusts none of it.
# Prints the nested repositories and linked work trees whose own work this leaves out.
# snapshot PATH SCRATCH BASE
set -eu
cd "$1"
scratch=$2 base=$3
# Not a repository further up, if this one is gone.
export GIT_CEILING_DIRECTORIES="${PWD%/*}"
common=$(git rev-parse --path-format=absolute --git-common-dir)
index=$(git rev-parse --path-format=absolute --git-path index)
head=$(git rev-parse -q --verify 'HEAD^{commit}' || :)

rm -rf "$scratch"
git init -q --bare --template= --object-format="$(git rev-parse --show-object-format)" "$scratch"
echo "$common/objects" >"$scratch/objects/info/alternates"
[ ! -f "$common/shallow" ] || cp "$common/shallow" "$scratch/shallow"
[ ! -f "$index" ] || cp -p "$index" "$scratch/index"

aside() {
    GIT_INDEX_FILE=$scratch/index GIT_OBJECT_DIRECTORY=$scratch/objects \
        git -c core.fsmonitor=false -c core.splitIndex=false -c core.safecrlf=false \
        -c advice.addEmbeddedRepo=false "$@"
}

state=$head
if [ "$(git rev-parse --is-bare-repository)" = false ]; then
    # Status 1: some files could not be added, and they are named on stderr.
    aside add -A --ignore-errors 2>"$scratch/skipped" || [ $? = 1 ] || {
        cat "$scratch/skipped" >&2
        exit 1
    }
    sed -n -e "s/^error: unable to index file '\(.*\)'$/\1/p" "$scratch/skipped"
    tree=$(aside write-tree)
    if [ -z "$head" ] || [ "$tree" != "$(git rev-parse "$head^{tree}")" ]; then
        # The same files on the same commit always give the same id, so "fetched" can be told.
        date="@$(git log -1 --no-show-signature --format=%ct 2>/dev/null || echo 0) +0000"
        state=$(
            export GIT_AUTHOR_NAME=Coppice GIT_AUTHOR_EMAIL=wip@coppice.invalid
            export GIT_COMMITTER_NAME=Coppice GIT_COMMITTER_EMAIL=wip@coppice.invalid
            export GIT_AUTHOR_DATE="$date" GIT_COMMITTER_DATE="$date"
            aside commit-tree --no-gpg-sign ${head:+-p "$head"} -m 'Uncommitted work' "$tree"
        )
    fi
    aside -c core.quotePath=false ls-files --stage | sed -n 's/^160000 [^\t]*\t//p' |
        while IFS= read -r nested; do
            [ -e "$nested/.git" ] || continue
            if [ -n "$(git --no-optional-locks -C "$nested" status --porcelain)" ] ||
                [ -n "$(git -C "$nested" rev-list -1 HEAD --branches --not --remotes --tags)" ]; then
                echo "$nested/"
            fi
        done
fi

[ ! -d "$common/worktrees" ] || git worktree list --porcelain | sed -n 's/^worktree //p' |
    while IFS= read -r linked; do
        if [ -d "$linked" ] && [ "$linked" != "$(pwd -P)" ] &&
            [ -n "$(git --no-optional-locks -C "$linked" status --porcelain 2>/dev/null)" ]; then
            echo "$linked/"
        fi
    done

# Offered for a repository that came with the template, of which the host has nothing yet.
[ -n "$base" ] || base=$(git merge-base HEAD '@{upstream}' 2>/dev/null || echo "${head:-$state}")

{
    ! git cat-file -e "$base" 2>/dev/null || echo "update refs/start $base"
    # Branches with names that are ours move aside.
    git for-each-ref --format='%(refname:lstrip=2) %(objectname)' refs/heads |
        sed -E -e 's,^(wip|detached|stash-[0-9]+)([/ ]),\1-branch\2,' -e 's,^,update refs/heads/,'
    if git rev-parse -q --verify refs/stash >/dev/null; then
        n=0
        for stash in $(git rev-list --walk-reflogs refs/stash); do
            echo "update refs/heads/stash-$n $stash"
            n=$((n + 1))
        done
    fi
    [ -z "$head" ] || git symbolic-ref -q HEAD >/dev/null || echo "update refs/heads/detached $head"
    [ "$state" = "$head" ] || echo "update refs/heads/wip $state"
    echo "update refs/state $state"
    echo "update refs/head ${head:-$state}"
} | git --git-dir "$scratch" update-ref --stdin
