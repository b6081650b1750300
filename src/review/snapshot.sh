#!/bin/sh
# Runs in a branch. Records all work in a repository as refs of a scratch one, which borrows its
# objects, so that the agent's index, refs and files are not touched. The host trusts none of it.
# Prints the files, nested repositories and linked work trees whose work this leaves out.
# snapshot PATH SCRATCH BASE
set -eu
cd "$1"
scratch=$2 base=$3
# Not a repository further up, if this one is gone.
export GIT_CEILING_DIRECTORIES="${PWD%/*}"
# The last two lines are missing if there is no commit yet.
facts=$(git rev-parse --path-format=absolute --git-common-dir --git-path index --show-object-format \
    --is-bare-repository --revs-only 'HEAD^{commit}' 'HEAD^{tree}')
{
    IFS= read -r common
    IFS= read -r index
    read -r format
    read -r is_bare
    read -r head || :
    read -r head_tree || :
} <<END
$facts
END

# It lasts a moment and is read over a local link, so nothing in it is worth compressing well.
[ ! -e "$scratch" ] || rm -rf "$scratch"
mkdir -p "$scratch/objects/info" "$scratch/refs"
echo 'ref: refs/heads/unused' >"$scratch/HEAD"
printf '%s\n' '[core]' 'repositoryformatversion = 1' 'bare = true' 'compression = 1' \
    '[extensions]' "objectformat = $format" '[pack]' 'window = 0' >"$scratch/config"
echo "$common/objects" >"$scratch/objects/info/alternates"
[ ! -f "$common/shallow" ] || cp "$common/shallow" "$scratch/shallow"
[ ! -f "$index" ] || cp -p "$index" "$scratch/index"

aside() {
    GIT_INDEX_FILE=$scratch/index GIT_OBJECT_DIRECTORY=$scratch/objects \
        git -c core.fsmonitor=false -c core.splitIndex=false -c core.safecrlf=false \
        -c core.compression=1 -c core.fsync=none -c index.skipHash=true -c advice.addEmbeddedRepo=false "$@"
}

is_dirty() {
    [ -n "$(git --no-optional-locks -C "$1" status --porcelain 2>/dev/null)" ]
}

list_nested_work() {
    aside ls-files -z --stage | grep -z '^160000 ' | tr '\0' '\n' | while IFS= read -r entry; do
        nested=${entry#*	}
        [ -e "$nested/.git" ] || continue
        if is_dirty "$nested" ||
            [ -n "$(git -C "$nested" rev-list -1 HEAD --branches --not --remotes --tags)" ]; then
            echo "$nested/"
        fi
    done
}

list_linked_work() {
    git worktree list --porcelain | sed -n 's/^worktree //p' | while IFS= read -r linked; do
        if [ "$linked" != "$(pwd -P)" ] && is_dirty "$linked"; then
            echo "$linked/"
        fi
    done
}

# Branches with names that are ours move aside.
list_refs() {
    git for-each-ref --format='%(refname:lstrip=2) %(objectname)' refs/heads |
        sed -E -e 's,^(wip|detached|stash-[0-9]+)([/ ]),\1-branch\2,' -e 's,^,update refs/heads/,'
    n=0
    for stash in $(git rev-list --walk-reflogs --ignore-missing refs/stash --); do
        echo "update refs/heads/stash-$n $stash"
        n=$((n + 1))
    done
    [ -z "$head" ] || git symbolic-ref -q HEAD >/dev/null || echo "update refs/heads/detached $head"
    # For a repository that came with the template, of which the host may have nothing yet.
    [ -n "$base" ] || base=$(git merge-base HEAD '@{upstream}' 2>/dev/null || echo "$head")
    ! git cat-file -e "$base" 2>/dev/null || echo "update refs/start $base"
    [ ! -d "$common/worktrees" ] || list_linked_work >&3
}

# Packed objects are sent as they are. Loose ones are mostly our trees, which hardly compress, so
# unless the agent has made many, sending takes half as long without trying.
choose_compression() {
    [ "$(git count-objects -v | sed -n 's/^size: //p')" -gt 16000 ] ||
        echo 'compression = 0' >>"$scratch/config"
}

{
    list_refs
    choose_compression
} 3>&1 >"$scratch/updates" &
listing=$!

state=$head
if [ "$is_bare" = false ]; then
    # Status 1: some files could not be added, and they are named on stderr. Taken for big files,
    # they go into one pack, which is quicker than a file each.
    aside -c core.bigFileThreshold=1 add -A --ignore-errors 2>"$scratch/skipped" || [ $? = 1 ] || {
        cat "$scratch/skipped" >&2
        exit 1
    }
    [ ! -s "$scratch/skipped" ] ||
        sed -n -e "s/^error: unable to index file '\(.*\)'$/\1/p" "$scratch/skipped"
    list_nested_work &
    # Not looking up every blob saves a third of its time. The host checks that none is missing.
    tree=$(aside -c core.looseCompression=0 write-tree --missing-ok)
    if [ "$tree" != "$head_tree" ]; then
        # The same files on the same commit always give the same id, so "fetched" can be told.
        date="@$(git log -1 --no-show-signature --format=%ct 2>/dev/null || echo 0) +0000"
        state=$(
            export GIT_AUTHOR_NAME=Coppice GIT_AUTHOR_EMAIL=wip@coppice.invalid
            export GIT_COMMITTER_NAME=Coppice GIT_COMMITTER_EMAIL=wip@coppice.invalid
            export GIT_AUTHOR_DATE="$date" GIT_COMMITTER_DATE="$date"
            aside commit-tree --no-gpg-sign ${head:+-p "$head"} -m 'Uncommitted work' "$tree"
        )
    fi
fi

wait $listing
{
    [ "$state" = "$head" ] || echo "update refs/heads/wip $state"
    [ -n "$base$head" ] || echo "update refs/start $state"
    echo "update refs/state $state"
    echo "update refs/head ${head:-$state}"
} >>"$scratch/updates"
git --git-dir "$scratch" update-ref --stdin <"$scratch/updates"
wait
