#!/bin/sh
# target CHECKOUT COMMIT ORIGIN-BRANCH [REMOTE [BASE]]: runs on the host, and reads only the checkout.
# It prints a line for each of: the forge; its host; the project, remote and git branch that a pull
# request is for; the project and remote to push to; and how many commits of COMMIT's history are on neither.
set -eu
cd "$1"
commit=$2 began_on=$3 remote=${4:-} base=${5:-}

fail() {
    echo "$1" >&2
    exit 1
}

has_remote() {
    case $(git config "remote.$1.url") in '' | coppice:* | isx:*) return 1 ;; esac
}

# split URL sets $host and $project. Both are empty for a path.
split() {
    # shellcheck disable=SC2046 # no such URL has a space
    set -- $(printf '%s\n' "$1" | sed -En -e 's,(\.git)?/*$,,' \
        -e 's,^([a-z+]+)://([^/]*@)?([^/:]+)(:[0-9]*)?/+([^ ]+/[^ ]+)$,\1 \3 \5,p' \
        -e 's,^([^/@]*@)?([^/:]+):/?([^/ ][^ ]*/[^ ]+)$,ssh \2 \3,p')
    host=${2:-} project=${3:-}
    case ${1:-} in *ssh*) host=$(ssh -G -- "$host" 2>/dev/null | sed -n 's/^hostname //p' | grep . || echo "$host") ;; esac
    case $host in ssh.github.com | altssh.gitlab.com) host=${host#*.} ;; esac
}

# A URL that insteadOf rewrites is a short name for a forge, or else the forge's and then a mirror's.
identify() {
    has_remote "$1" || fail "the checkout has no remote named $1"
    split "$(git config "remote.$1.url")"
    case $host in *.*) ;; *) split "$(git remote get-url -- "$1")" ;; esac
    [ -n "$host" ] || fail "the remote $1 is not a project on GitHub or GitLab"
}

has_branch() {
    git show-ref -q --verify "refs/remotes/$base_remote/$1"
}

find_base() {
    tracked=$(git config "branch.$began_on.merge" || :)
    default=$(git symbolic-ref -q "refs/remotes/$base_remote/HEAD" || :)
    for base in "$began_on" "${tracked#refs/heads/}" "${default#refs/remotes/"$base_remote"/}" main master; do
        ! has_branch "$base" || return 0
    done
    fail "cannot tell which git branch of $base_remote it is for; name it with --base"
}

[ -n "$remote" ] || remote=$(git config remote.pushDefault) || remote=origin
identify "$remote"
fork=$project
base_remote=$remote
for other in origin upstream; do
    ! has_remote $other || [ "$(identify $other 2>/dev/null && echo "$host")" != "$host" ] || base_remote=$other
done
identify "$base_remote"
[ -n "$base" ] || find_base
forge=$(git config coppice.forge) || case $host in *gitlab*) forge=gitlab ;; *) forge=github ;; esac
case $forge in github | gitlab) ;; *) fail "coppice.forge in git's config must be github or gitlab" ;; esac
printf '%s\n' "$forge" "$host" "$project" "$base_remote" "$base" "$fork" "$remote"
git rev-list --count --no-merges "$commit" --not --remotes="$remote" --remotes="$base_remote" 2>/dev/null || echo 0
