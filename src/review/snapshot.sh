#!/bin/sh
# Runs in a branch. Records all work in a repository as refs of a scratch one, which borrows its
# objects, so that the agent's index, refs and files are not touched. The host trusts none of it.
#
# snapshot PATH SCRATCH BASE LAST LARGE [WANTED-PATH]...
#     LAST is the state that the host has, if any. Uncommitted files of more than LARGE bytes are left
#     out, unless they are wanted or LARGE is 0.
#
# Prints a line for whatever is not in the new state:
#     skipped PATH      a file, nested repository or linked work tree whose work git cannot capture
#     apart PATH        a folder whose files or commits are no part of this repository's work
#     large SIZE PATH
#     empty             there is no work at all
# And these:
#     submodule N       that line of $SUBMODULES, which is "BASE PATH", has work
#     gone              this is one of those, and has been removed; nothing was captured
#     lfs               there is LFS content
set -eu

# Sets $number and $given to the line and the base of the submodule at that path.
find_submodule() {
    number=0
    while read -r given at; do
        number=$((number + 1))
        [ "$at" != "$1" ] || return 0
    done <<END
${SUBMODULES:-}
END
    return 1
}

if [ ! -e "$1/.git" ] && find_submodule "$1"; then
    echo gone
    exit
fi
top=$1
cd "$1"
scratch=$2 base=$3 last=$4 large=$5
shift 5
# Holds an index of the untracked files, and its trees, named for the state that has them. If that is
# the host's, a file that has not changed since is neither read nor sent again.
cache=${scratch%.git}.index
objects=objects
export LC_ALL=C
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
    '[extensions]' "objectformat = $format" '[pack]' 'window = 0' 'useBitmaps = false' >"$scratch/config"
: >"$scratch/known"
: >"$scratch/large"
echo "$common/objects" >"$scratch/objects/info/alternates"
[ ! -f "$common/shallow" ] || cp "$common/shallow" "$scratch/shallow"
[ ! -f "$index" ] || cp -p "$index" "$scratch/index"

with_index() {
    file=$1
    shift
    GIT_INDEX_FILE=$scratch/$file GIT_OBJECT_DIRECTORY=$scratch/$objects \
        git -c core.fsmonitor=false -c core.splitIndex=false -c core.safecrlf=false \
        -c core.compression=1 -c core.fsync=none -c index.skipHash=true "$@"
}

aside() {
    with_index index "$@"
}

untracked() {
    with_index untracked -c core.sparseCheckout=false -c core.ignoreStat=false "$@"
}

# Not looking up every blob saves a third of its time. The host checks that none is missing.
write_tree() {
    with_index "$1" -c core.looseCompression=0 write-tree --missing-ok
}

# Prints each path of the list on stdin as a line of that kind.
report() {
    tr '\n\0' '?\n' | sed "s/^/$1 /"
}

# sift LIST WANTED-PATH... sorts the files into LIST.add, LIST.large and LIST.skipped.
sift() {
    list=$scratch/$1
    shift
    # shellcheck disable=SC2016 # for the inner shell
    sed -z 's,^,./,' "$list" | xargs -0r sh -c 'find "$@" -maxdepth 0 \
        -type f -readable -size "+$0c" -printf "L%p\0" \
        -o \( -type f -readable -o -type l -o -type d \) -printf "A%p\0" -o -printf "S%p\0"' \
        "$large" >"$list.sorted" 2>/dev/null || :
    [ "$large" != 0 ] || sed -zi 's/^L/A/' "$list.sorted"
    for wanted; do
        wanted=$(printf %s "${wanted%/}" | sed -z -e 's/[][\\.*^$,]/\\&/g' -e 's/\n/\\n/g')
        sed -zi "s,^L\(\./$wanted\(/\|$\)\),A\1," "$list.sorted"
    done
    sed -zn -e 's,^A\./,,w '"$list.add" -e t -e 's,^L\./,,w '"$list.large" -e t \
        -e 's,^S\./,,w '"$list.skipped" "$list.sorted"
}

# add INDEX LIST WANTED-PATH... An agent at work can shorten or replace a file while git reads it.
add() {
    into=$1
    shift
    for try in 1 2 3; do
        sift "$@"
        # Taken for big files, they go into one pack, which is quicker than a file each. Before
        # 2.37, git made a pack of each.
        case $(git version) in *' 2.3'[0-6].*) big=512m ;; *) big=1 ;; esac
        ! with_index "$into" -c core.bigFileThreshold=$big update-index --add --remove --replace -z --stdin \
            <"$list.add" 2>"$list.said" || break
        [ $try != 3 ] || { cat "$list.said" >&2 && exit 1; }
    done
    [ ! -s "$list.said" ] || sed -n 's/^Ignoring path /skipped /p' "$list.said"
    [ ! -s "$list.skipped" ] || report skipped <"$list.skipped"
}

# Sorts the tracked files that differ from the index by how they do.
split_changes() {
    sed -zn -e '/^D$/{n' -e "w $scratch/deleted" -e 'd}' -e '/^U$/{n' -e "w $scratch/unmerged" -e 'd}' \
        -e '/^[AMT]$/{n' -e "w $scratch/modified" -e 'd}' -e n "$scratch/changes"
}

capture_tracked() {
    aside diff-files -z --name-status --ignore-submodules=dirty >"$scratch/changes"
    [ -s "$scratch/changes" ] || return 0
    split_changes
    [ ! -s "$scratch/deleted" ] || aside update-index --force-remove -z --stdin <"$scratch/deleted"
    [ ! -s "$scratch/unmerged" ] || aside update-index --add --remove -z --stdin <"$scratch/unmerged"
    add index modified "$@"
    [ -s "$scratch/modified.large" ] || return 0
    # One that was only touched has nothing to leave out.
    GIT_INDEX_FILE=$scratch/index GIT_OBJECT_DIRECTORY=$scratch/objects xargs -0 <"$scratch/modified.large" \
        git --literal-pathspecs diff -z --name-only --no-renames --no-ext-diff -- >>"$scratch/large"
}

# Leaves in $scratch/untracked the files of the last look that are still untracked and unchanged.
recall_untracked() {
    [ -n "$last" ] && cp -p "$cache/$last" "$scratch/untracked" 2>/dev/null || return 1
    untracked diff-files -z --name-only >"$scratch/stale" &&
        untracked ls-files -z >"$scratch/recalled" &&
        comm -z -23 "$scratch/recalled" "$scratch/files" >>"$scratch/stale" || return 1
    if [ -s "$scratch/stale" ]; then
        untracked update-index --force-remove -z --stdin <"$scratch/stale" &&
            untracked ls-files -z >"$scratch/recalled" || return 1
    fi
    comm -z -13 "$scratch/recalled" "$scratch/files" >"$scratch/new"
    # Moved, so that a look which fails on a damaged tree does not leave it for the next.
    [ "$(du -sm "$cache/$last.trees" | cut -f 1)" -lt 50 ] && mv "$cache/$last.trees" "$scratch/trees" ||
        mkdir "$scratch/trees" || return 1
    echo "$scratch/trees" >>"$scratch/objects/info/alternates"
    known=$(objects=trees && write_tree untracked) && echo "^$known" >"$scratch/known"
}

capture_untracked() {
    git -c core.fsmonitor=false ls-files -z --others --exclude-standard >"$scratch/others"
    [ -s "$scratch/others" ] || return 0
    grep -zv '/$' "$scratch/others" | sort -z >"$scratch/files"
    recall_untracked 2>/dev/null || {
        rm -f "$scratch/untracked"
        cp "$scratch/files" "$scratch/new"
    }
    [ -s "$scratch/new" ] || return 0
    add untracked new "$@"
    [ ! -s "$scratch/new.large" ] || add_moved
}

# A large file with the size of a deleted one has most likely been moved. Without it, the work would
# seem to delete that file.
add_moved() {
    sizes=$(git -c core.fsmonitor=false ls-files --deleted --stage | cut -d ' ' -f 2 |
        git cat-file --batch-check='%(objectsize)' | awk -v least="$large" '$1 + 0 > least + 0' | paste -s -d '|')
    xargs -0 stat --printf '%s %n\0' -- <"$scratch/new.large" 2>/dev/null | grep -zE "^(${sizes:-none}) " |
        cut -z -d ' ' -f 2- >"$scratch/moved"
    untracked update-index --add --remove -z --stdin <"$scratch/moved"
    comm -z -23 "$scratch/new.large" "$scratch/moved" >>"$scratch/large"
}

# A nested repository is recorded by its commit, if it has one.
add_untracked() {
    [ -s "$scratch/others" ] || return 0
    untracked ls-files -z --stage | aside update-index -z --index-info
    grep -z '/$' "$scratch/others" | tr '\n\0' '?\n' | while IFS= read -r nested; do
        aside update-index --add --replace -- "${nested%/}" 2>/dev/null || echo "skipped $nested"
    done
}

is_dirty() {
    [ -n "$(git --no-optional-locks -C "$1" status --porcelain 2>/dev/null)" ]
}

list_nested_work() {
    aside ls-files -z --stage | grep -z '^160000 ' | tr '\0' '\n' | while IFS= read -r entry; do
        nested=${entry#*	}
        if ! git rev-parse --resolve-git-dir "$nested/.git" >/dev/null 2>&1; then
            [ -z "$(ls -A -- "$nested" 2>/dev/null)" ] || echo "apart $nested/"
        elif find_submodule "$top/$nested"; then
            ! is_dirty "$nested" && [ "$(git -C "$nested" rev-parse HEAD)" = "$given" ] &&
                [ -z "$(git -C "$nested" rev-list -1 --all --not --remotes --tags "$given")" ] ||
                echo "submodule $number"
        elif is_dirty "$nested" ||
            [ -n "$(git -C "$nested" rev-list -1 HEAD --branches --not --remotes --tags)" ]; then
            echo "skipped $nested/"
        fi
    done
}

list_linked_work() {
    git worktree list --porcelain | sed -n 's/^worktree //p' | while IFS= read -r linked; do
        [ "$linked" != "$(pwd -P)" ] || continue
        if is_dirty "$linked"; then
            echo "skipped $linked/"
        elif [ -n "$(git -C "$linked" rev-list -1 HEAD --not --branches ${head:+"$head"} 2>/dev/null)" ]; then
            echo "apart $linked/"
        fi
    done
}

# Edits that an unfinished rebase or merge has put aside.
list_autostashes() {
    for file in rebase-merge/autostash rebase-apply/autostash MERGE_AUTOSTASH; do
        [ ! -f "${index%/*}/$file" ] || git rev-parse -q --verify "$(cat "${index%/*}/$file")^{commit}" || :
    done
}

# Branches with names that are ours move aside.
list_refs() {
    git for-each-ref --format='%(refname:lstrip=2) %(objectname)' refs/heads |
        sed -E -e 's,^(wip|detached|stash-[0-9]+)([/ ]),\1-branch\2,' -e 's,^,update refs/heads/,'
    n=0
    for stash in $(git rev-list --walk-reflogs --ignore-missing refs/stash --) $(list_autostashes); do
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

# Asked now, beside the slow steps, and not after them.
{
    git rev-parse -q --verify "${base:-HEAD}^{tree}" || echo none
    git log -1 --no-show-signature --format=%ct 2>/dev/null || echo 0
} >"$scratch/origin" &
asking=$!

state=$head
if [ "$is_bare" = false ]; then
    capture_tracked "$@" &
    tracked=$!
    capture_untracked "$@"
    wait $tracked
    add_untracked
    list_nested_work &
    tree=$(write_tree index)
    message='Uncommitted work'
    if [ -s "$scratch/large" ]; then
        sort -z "$scratch/large" | xargs -0 stat --printf '%s %n\0' -- 2>/dev/null | report large
        message=$(printf '%s\n\n' "$message" && sort -z "$scratch/large" | report Left-out:)
    fi
    wait $asking
    { read -r base_tree && read -r seconds; } <"$scratch/origin"
    [ "$tree" != "$base_tree" ] || echo empty
    if [ "$tree" != "$head_tree" ] || [ -s "$scratch/large" ]; then
        # The same files on the same commit always give the same id, so "fetched" can be told.
        date="@$seconds +0000"
        state=$(
            export GIT_AUTHOR_NAME=Coppice GIT_AUTHOR_EMAIL=wip@coppice.invalid
            export GIT_COMMITTER_NAME=Coppice GIT_COMMITTER_EMAIL=wip@coppice.invalid
            export GIT_AUTHOR_DATE="$date" GIT_COMMITTER_DATE="$date"
            printf '%s\n' "$message" | aside commit-tree --no-gpg-sign ${head:+-p "$head"} "$tree"
        )
    fi
fi

[ ! -d "$common/lfs/objects" ] || echo lfs
wait $listing
{
    [ "$state" = "$head" ] || echo "update refs/heads/wip $state"
    [ -n "$base$head" ] || echo "update refs/start $state"
    echo "update refs/state $state"
    echo "update refs/head ${head:-$state}"
} >>"$scratch/updates"
git --git-dir "$scratch" update-ref --stdin <"$scratch/updates"
wait
[ ! -d "$cache" ] || find "$cache" -mindepth 1 -maxdepth 1 ! -name "${last:-none}" -exec rm -rf {} +
if [ -f "$scratch/untracked" ]; then
    mkdir -p "$cache"
    mv "$scratch/untracked" "$cache/$state"
fi
if [ -d "$scratch/trees" ]; then
    mv "$scratch/trees" "$cache/$state.trees"
    printf '%s\n' "$common/objects" "$cache/$state.trees" >"$scratch/objects/info/alternates"
fi
