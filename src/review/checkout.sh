#!/bin/sh
# Runs in a branch. Makes a repository from the pack on stdin and checks a commit out.
# checkout PATH FORMAT COMMIT BRANCH NAME EMAIL [SHALLOW-COMMIT]...
set -eu
path=$1 format=$2 commit=$3 branch=$4 name=$5 email=$6
shift 6

git -c init.defaultBranch=main init -q --object-format="$format" "$path"
cd "$path"
git index-pack --stdin >/dev/null
for boundary; do
    if git cat-file -e "$boundary" 2>/dev/null; then
        echo "$boundary" >>.git/shallow
    fi
done
if [ -n "$branch" ]; then
    git checkout -q -f -B "$branch" "$commit"
else
    git checkout -q -f --detach "$commit"
fi
# Lets the user push to the checked-out branch, as long as its work tree is clean.
git config receive.denyCurrentBranch updateInstead
git config --global user.name >/dev/null || git config --global user.name "${name:-$USER}"
git config --global user.email >/dev/null ||
    git config --global user.email "${email:-$USER@$(uname -n)}"
