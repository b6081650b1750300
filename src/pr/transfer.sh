#!/bin/sh
# Runs on the host, at the user's terminal, where git can ask for a password. No hook runs.
#
# transfer CHECKOUT fetch NUMBER               fetches a pull request, as refs/remotes/REMOTE/pr/NUMBER
# transfer CHECKOUT catch-up REMOTE BRANCH     takes what others have added to that git branch
# transfer CHECKOUT push REMOTE BRANCH [new]
# Status 3 means that there is no such pull request or git branch.
set -eu
cd "$1"
verb=$2
shift 2

quiet_git() {
    git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c gc.auto=0 "$@"
}

fetch() {
    quiet_git fetch -q --no-tags --no-write-fetch-head --no-recurse-submodules -- "$@"
}

fetch_request() {
    remote=upstream
    git config remote.upstream.url >/dev/null || remote=origin
    found=$(quiet_git ls-remote -- $remote "refs/pull/$1/head" "refs/merge-requests/$1/head")
    [ -n "$found" ] || exit 3
    fetch $remote "+${found##*[[:space:]]}:refs/remotes/$remote/pr/$1"
    echo "refs/remotes/$remote/pr/$1"
}

catch_up() {
    theirs=refs/remotes/$1/$2
    found=$(quiet_git ls-remote -- "$1" "refs/heads/$2")
    [ -n "$found" ] || return 0
    fetch "$1" "+refs/heads/$2:$theirs"
    if ! git show-ref -q --verify "refs/heads/$2"; then
        quiet_git branch -q --no-track -- "$2" "$theirs"
    elif git merge-base --is-ancestor "$theirs" "refs/heads/$2"; then
        :
    elif ! git merge-base --is-ancestor "refs/heads/$2" "$theirs"; then
        echo "The git branch $2 here and the one on $1 have diverged. Merge them, or delete the one here." >&2
        exit 1
    elif [ "$(git branch --show-current)" = "$2" ]; then
        quiet_git merge -q --ff-only "$theirs"
    else
        quiet_git branch -q -f --no-track -- "$2" "$theirs"
    fi
}

# The lease refuses a name that somebody else is using. The hook that uploads LFS content is off too.
push() {
    git show-ref -q --verify "refs/heads/$2" || exit 3
    if [ -d "$(git rev-parse --git-path lfs/objects)" ] && git lfs version >/dev/null 2>&1; then
        quiet_git lfs push "$1" "$2" >&2
    fi
    quiet_git push -q -u --no-follow-tags --recurse-submodules=no ${3:+"--force-with-lease=refs/heads/$2:"} -- \
        "$1" "refs/heads/$2:refs/heads/$2" >&2
}

case $verb in
fetch) fetch_request "$@" ;;
catch-up) catch_up "$@" ;;
push) push "$@" ;;
esac
