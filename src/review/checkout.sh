#!/bin/sh
# Runs in a branch. Adds the pack on stdin to a repository, new or cached, and checks a commit out.
# checkout KIND PATH FORMAT COMMIT BRANCH NAME EMAIL [SHALLOW-COMMIT]...
set -eu
kind=$1 path=$2 format=$3 commit=$4 branch=$5 name=$6 email=$7
shift 7

[ "$kind" = cached ] || git -c init.defaultBranch=main init -q --object-format="$format" "$path"
cd "$path"
git index-pack --stdin >/dev/null
for boundary; do
    if [ "$kind" != cached ] && git cat-file -e "$boundary" 2>/dev/null; then
        echo "$boundary" >>.git/shallow
    fi
done
# Unlike checkout, read-tree looks only at the files that differ.
if [ "$kind" = cached ] && [ -n "$branch" ] && git read-tree -m -u HEAD "$commit" 2>/dev/null; then
    git symbolic-ref HEAD "refs/heads/$branch"
    git update-ref -m "checkout: from the host" HEAD "$commit"
elif [ -n "$branch" ] && [ "$kind" != layer ]; then
    git checkout -q -f -B "$branch" "$commit"
else
    git checkout -q -f --detach "$commit"
fi
# Lets the user push to the checked-out branch, as long as its work tree is clean.
[ "$kind" = cached ] || git config receive.denyCurrentBranch updateInstead

if [ "$kind" = layer ]; then
    # git reads every file that is no older than its index, and every branch would pay for that.
    sleep 1
    touch .git/index
    exit
fi

# ~/.gitconfig may be a read-only mount.
set_default() {
    git config "$1" >/dev/null || git config --global "$1" "$2" 2>/dev/null || git config "$1" "$2"
}
set_default user.name "${name:-$USER}"
set_default user.email "${email:-$USER@$(uname -n)}"
