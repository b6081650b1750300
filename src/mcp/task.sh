#!/bin/sh
# Runs in a branch, and keeps the tasks there: commands that outlive the link, each with a folder
# for its output. A lock is held for as long as one runs. The host trusts nothing that this prints.
# task VERB FOLDER ID ARG...
set -eu
verb=$1 all=$2 id=$3
dir=$all/$id
shift 3

# The repository that we are in, and those a few levels below. One path on each line.
find_repos() {
    command -v git >/dev/null || return 0
    {
        git rev-parse --show-toplevel 2>/dev/null || :
        find "$(pwd -P)" -maxdepth 4 \( -name node_modules -o -name '.?*' ! -name .git \) \
            ! -samefile . -prune -o -name .git -printf '%h\n' -prune 2>/dev/null || :
    } | sort -u
}

# Runs git in $repo with an index and objects of our own, so that the agent's are not touched.
aside() {
    GIT_INDEX_FILE=$own/index.$$ GIT_OBJECT_DIRECTORY=$own git -C "$repo" --literal-pathspecs \
        -c core.fsmonitor=false -c core.splitIndex=false -c core.safecrlf=false \
        -c core.quotePath=false -c advice.addEmbeddedRepo=false "$@"
}

# Sets $tree to the files of $repo as they are now.
capture() {
    own=$dir/repos/$(printf %s "$repo" | cksum | tr ' ' -)
    mkdir -p "$own/info"
    git -C "$repo" rev-parse --path-format=absolute --git-path objects \
        >"$own/info/alternates" 2>/dev/null || return 1
    index=$(git -C "$repo" rev-parse --path-format=absolute --git-path index)
    [ ! -f "$index" ] || cp -p "$index" "$own/index.$$"
    aside add -A --ignore-errors 2>/dev/null || :
    tree=$(aside write-tree) || tree=
    rm -f "$own/index.$$"
    [ -n "$tree" ]
}

# start KEPT-IDS MARK QUOTED-FILES COMMAND...: its input is ours, and then those files of other
# tasks. With MARK, it first notes what the repositories hold.
start() {
    kept=$1 mark=$2 quoted=$3
    shift 3
    mkdir -p "$dir"
    for old in "$all"/*; do
        case " $kept " in
        *" ${old##*/} "*) ;;
        *) [ -z "$(find "$old" -maxdepth 0 -mmin +1)" ] || rm -rf "$old" ;;
        esac
    done
    cat >"$dir/stdin"
    for file in $quoted; do
        tail -c 400000 "$all/$file"
    done >>"$dir/stdin"
    rm -f "$dir/exit" "$dir/stdout" "$dir/stderr"
    [ -z "$mark" ] || find_repos | while IFS= read -r repo; do
        ! capture || echo "$tree" >"$own/base"
    done
    exec 9>"$dir/lock"
    flock 9
    # The substitution ends once the task is in a session of its own.
    # shellcheck disable=SC2016 # for the inner shell
    leader=$(COPPICE_TASK=$id setsid -f sh -c '
        echo $$
        exec <"$0/stdin" >"$0/stdout" 2>"$0/stderr"
        "$@" 9>&-
        echo $? >"$0/exit"' "$dir" "$@")
    echo "$leader" >"$dir/session"
}

# Prints its exit status when it has ended, or nothing if it was cut off. A cancellation under way
# holds the second lock.
await() {
    flock -s "$dir/lock" flock -s "$dir/session" cat "$dir/exit" 2>/dev/null || :
}

# Those in its session, and those that left the session and still have its variable.
find_processes() {
    grep -lszx "COPPICE_TASK=$id" /proc/[0-9]*/environ | cut -d/ -f3
    flock -ns "$dir/lock" true && [ -z "${killing-}" ] && return
    cat /proc/[0-9]*/stat 2>/dev/null |
        sed -n "s/^\([0-9]*\) .*) [^Z] [0-9]* [0-9]* $session .*/\1/p"
}

# As root, since the task may have used sudo. It gets two seconds to tidy up.
cancel() {
    exec 8<"$dir/session"
    flock 8
    session=$(tr -cd 0-9 <&8)
    for round in $(seq 40); do
        found=$(find_processes | sort -u)
        [ -n "$found" ] || return 0
        killing=1 signal=0
        [ "$round" != 1 ] || signal=TERM
        [ "$round" -le 20 ] || signal=KILL
        # shellcheck disable=SC2086 # a list
        kill -s $signal $found 2>/dev/null || :
        sleep 0.1
    done
}

# read FILE OFFSET SIZE: prints the file's size, and then that piece; for an offset of -1, the last.
read_piece() {
    total=$(stat -c %s "$dir/$1" 2>/dev/null) || total=0
    offset=$2
    [ "$offset" -ge 0 ] || offset=$((total > $3 ? total - $3 : 0))
    echo "$total"
    [ "$offset" -ge "$total" ] || tail -c +$((offset + 1)) "$dir/$1" | head -c "$3"
}

# The first line, which names the conversation, and the last events.
transcript() {
    [ -f "$dir/stdout" ] || return 0
    [ "$(stat -c %s "$dir/stdout")" -le 4000000 ] || head -c 500000 "$dir/stdout" | head -n 1
    tail -c 4000000 "$dir/stdout"
}

# diff [PATH]: lists the changed files, and writes the patch. A repository that came later is
# compared with what was cloned, or else with nothing.
compare() {
    : >"$dir/patch.$$"
    find_repos | while IFS= read -r repo; do
        capture || continue
        base=$(cat "$own/base" 2>/dev/null || git -C "$repo" merge-base HEAD origin/HEAD 2>/dev/null ||
            git -C "$repo" hash-object -t tree /dev/null)
        printf '%s\0' "$repo"
        aside diff-tree -r -z --numstat "$base" "$tree" -- "$@"
        ! aside diff-tree -r --quiet "$base" "$tree" -- "$@" || continue
        printf '# %s\n' "$repo" >>"$dir/patch.$$"
        aside diff-tree -r -p -M --no-ext-diff "$base" "$tree" -- "$@" >>"$dir/patch.$$"
    done
    mv "$dir/patch.$$" "$dir/patch"
}

case $verb in
start) start "$@" ;;
await) await ;;
cancel) cancel ;;
read) read_piece "$@" ;;
transcript) transcript ;;
diff) compare "$@" ;;
follow) cd "$dir" && exec tail -n 200 -F stderr stdout ;;
*) exit 2 ;;
esac
