#!/bin/sh
# Runs in a branch. Adds the parcel on stdin to a repository, and checks a commit out; parcel.sh says
# what is in it. KIND is new, layer, cached, or update, which only adds objects.
# checkout KIND PATH LFS-FILTER FORMAT COMMIT BRANCH NAME EMAIL
set -eu
kind=$1 path=$2 lfs_filter=$3 format=${4:-} commit=${5:-} branch=${6:-} name=${7:-} email=${8:-}
# Neither the user's hooks nor those of a set-up have a say in this.
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=/dev/null
parcel=$(mktemp -d /var/tmp/coppice-parcel-XXXXXX)
trap 'rm -rf "$parcel"' EXIT
tar -xf - -C "$parcel"

add_lfs() {
    mkdir -p "$git/lfs/objects"
    [ ! -d "$from/lfs" ] || cp -rlf "$from/lfs/." "$git/lfs/objects"
    [ ! -f "$git/coppice-lfs" ] || return 0
    printf %s "$lfs_filter" >"$git/coppice-lfs"
    for way in clean smudge; do
        git config "filter.lfs.$way" "sh \"\$(git rev-parse --git-common-dir)/coppice-lfs\" $way"
    done
    git config filter.lfs.required true
    git config lfs.skipDownloadErrors true
}

add_objects() {
    [ ! -d "$from/objects" ] || mv "$from"/objects/pack/* "$git/objects/pack"
    if [ -f "$from/shallow" ]; then
        git rev-list --no-walk --ignore-missing --missing=allow-any --stdin <"$from/shallow" |
            cat - "$git/shallow" 2>/dev/null | sort -u >"$from/boundary"
        [ ! -s "$from/boundary" ] || mv "$from/boundary" "$git/shallow"
    fi
    [ ! -f "$from/content" ] || add_lfs
}

# A template may have cloned a repository here, whose remotes and refs stay. One file is much quicker
# than a file for each of a thousand tags.
add_refs() {
    [ ! -f "$from/config" ] || grep -q '^\[remote ' "$git/config" || cat "$from/config" >>"$git/config"
    [ -s "$from/refs" ] && [ ! -e "$git/packed-refs" ] || return 0
    mv "$from/refs" "$git/packed-refs"
    [ ! -s "$from/default" ] || git symbolic-ref refs/remotes/origin/HEAD "$(cat "$from/default")"
}

make_sparse() {
    mkdir -p "$git/info"
    mv "$from/sparse" "$git/info/sparse-checkout"
    git config core.sparseCheckout true
    git config core.sparseCheckoutCone "$(cat "$from/cone")"
}

wait_for_index() {
    now=$(date +%s.%N)
    [ "$(stat -c %Y .git/index)" != $((${now%.*} + 1)) ] || sleep "$(echo "0.${now#*.}" | awk '{ print 1.02 - $1 }')"
}

init() {
    git -c init.defaultBranch=main init -q --object-format="$format" "$1"
}

add_submodules() {
    number=0
    while read -r line; do
        number=$((number + 1))
        (
            init "${line#* }"
            cd "${line#* }"
            from=$parcel/$number git=$(git rev-parse --git-dir) # a saved branch has it elsewhere
            add_objects
            add_refs
            git checkout -q -f --detach "${line%% *}"
            # This fails for one that .gitmodules does not name, which then stays as it is.
            git -C .. submodule -q init -- "${PWD##*/}" 2>/dev/null || :
        ) </dev/null
    done <"$parcel/submodules"
    git submodule -q absorbgitdirs 2>/dev/null || :
}

from=$parcel/0 git=.git
case $kind in new | layer) init "$path" ;; esac
cd "$path"
[ "$kind" != update ] || git=$(git rev-parse --git-common-dir)
add_objects
[ "$kind" != update ] || exit 0
[ "$kind" != cached ] || wait_for_index
[ "$kind" = cached ] || [ ! -f "$from/sparse" ] || make_sparse

# Unlike checkout, read-tree looks only at the files that differ.
if [ "$kind" = cached ] && [ -n "$branch" ] && git read-tree -m -u HEAD "$commit" 2>/dev/null; then
    git symbolic-ref HEAD "refs/heads/$branch"
    git update-ref -m "checkout: from the host" HEAD "$commit"
elif [ -n "$branch" ] && [ "$kind" != layer ]; then
    git checkout -q -f -B "$branch" "$commit"
else
    git checkout -q -f --detach "$commit"
fi
if [ "$kind" != layer ] && { read -r draft && read -r staged; } <"$from/draft"; then
    git read-tree -m -u HEAD "$draft"
    [ ! -f .git/info/sparse-checkout ] || git diff-tree -r -z --name-only --diff-filter=d HEAD "$draft" |
        git checkout-index -f --ignore-skip-worktree-bits -z --stdin || :
fi
[ "$kind" = cached ] || [ ! -f "$parcel/submodules" ] || add_submodules
[ -z "${staged:-}" ] || git read-tree --reset "$staged"
# Lets the user push to the checked-out branch, as long as its work tree is clean.
[ "$kind" = cached ] || git config receive.denyCurrentBranch updateInstead

if [ "$kind" = layer ]; then
    # git reads every file that is no older than its index, and every branch would pay for that.
    # So the index is dated the next second, before which no branch may touch a file.
    find .git -name index -type f -exec touch -d "@$(($(date +%s) + 1))" {} +
    exit
fi
add_refs

# ~/.gitconfig may be a read-only mount.
set_default() {
    git config "$1" >/dev/null || git config --global "$1" "$2" 2>/dev/null || git config "$1" "$2"
}
set_default user.name "${name:-$USER}"
set_default user.email "${email:-$USER@$(uname -n)}"
