#!/bin/bash
# A project's set-up, in a branch. The layer that it leaves has what the steps made and nothing of the
# checkout, so that it serves every commit with the same dependencies.
#
# install SCRIPT CHECKOUT COUNT STEP... PATHSPEC...   as root: keeps these in the machine
# begin | run NUMBER | finish                         as the user: make the layer
# changed FROM TO                                     succeeds if the commits differ in those paths
# again                                               runs every step
set -eu
folder=/var/lib/coppice/setup
verb=$1
shift

if [ "$verb" = install ]; then
    rm -rf $folder
    install -d -o agentuser -g agentuser $folder/work
    printf %s "$1" >$folder/setup.sh
    printf %s "$2" >$folder/checkout
    count=$3
    shift 3
    for ((number = 1; number <= count; number++)); do
        printf '%s\n' "$1" >$folder/step-$number
        shift
    done
    printf '%s\0' "$@" >$folder/files
    exit
fi
cd "$(cat $folder/checkout)"
work=$folder/work

# What a step leaves running must not hold on to our output, or it would never end.
run() {
    local status=0 follower
    : >$work/log
    "$@" </dev/null >>$work/log 2>&1 &
    tail -c +1 -f -s 0.1 --pid $! $work/log &
    follower=$!
    wait %1 || status=$?
    wait $follower
    return $status
}

run_step() {
    export CI=${CI-true}
    if [ "$1" != 0 ]; then
        (run bash -e "$folder/step-$1")
        return
    fi
    for script in /etc/coppice/setup.d/*; do
        [ ! -x "$script" ] || (run "$script")
    done
}

list_strays() {
    git ls-files -z --others --exclude-standard --directory | sort -z
}

begin() {
    find . -mindepth 1 -path ./.git -prune -o -print0 >$work/present
    git config --local --list -z | sort -z >$work/config
    git diff --binary | git hash-object --stdin >$work/edits
    list_strays >$work/strays
}

# Such as the hooks that husky or pre-commit install. `git init` completes the folder later.
keep_from_git() {
    mkdir -p $work/git/info $work/git/hooks
    git config --local --list -z | sort -z | comm -z -13 $work/config - |
        while IFS= read -rd '' entry; do
            git config --file $work/git/config --add -- "${entry%%$'\n'*}" "${entry#*$'\n'}"
        done
    [ ! -d .git/hooks ] || cp -a .git/hooks/. $work/git/hooks
    # What it made is no work of the agent's, even if the project does not ignore it.
    list_strays | comm -z -13 $work/strays - |
        sed -z -e 's/[][\\*? ]/\\&/g' -e 's/\n/?/g' -e 's,^,/,' | tr '\0' '\n' >$work/git/info/exclude
}

finish() {
    [ "$(git diff --binary | git hash-object --stdin)" = "$(cat $work/edits)" ] ||
        echo "coppice-note: the set-up changed $(git diff --name-only | head -n 3 | paste -sd ' '):" \
            "branches get tracked files as they are in your checkout"
    keep_from_git
    rm -rf .git
    # Folders last, and only those in which the steps have put nothing.
    tac -s '' $work/present | xargs -0r rm -df 2>/dev/null || :
    mv $work/git .git
    rm -f $work/*
}

case $verb in
begin) begin ;;
run) run_step "$1" ;;
finish) finish ;;
changed)
    mapfile -d '' files <$folder/files
    ! git diff --quiet "$1" "$2" -- "${files[@]}"
    ;;
again)
    run_step 0
    for ((number = 1; ; number++)); do
        [ -f $folder/step-$number ] || break
        run_step $number
    done
    ;;
esac
