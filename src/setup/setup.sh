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

# The checkout and its submodules, each with a NUL after it.
list_repositories() {
    printf '.\0'
    # shellcheck disable=SC2016 # for git's shell
    git submodule foreach --quiet --recursive 'printf "./%s\0" "$displaypath"'
}

# in_each FUNCTION: runs it in each of those, with a folder of its own in $own.
in_each() {
    local number=0 repository
    while IFS= read -rd '' repository; do
        own=$work/$((number++))
        mkdir -p "$own"
        [ ! -e "$repository/.git" ] || (cd "$repository" && "$1") </dev/null
    done <$work/repositories
}

# By the index as it was before the steps, which may have staged something.
git_as_before() {
    GIT_INDEX_FILE=$own/index git "$@"
}

list_strays() {
    git_as_before ls-files -z --others --exclude-standard "$@" | sort -z
}

list_edits() {
    git_as_before diff --binary --ignore-submodules | git hash-object --stdin
}

note_state() {
    cp -p "$(git rev-parse --git-path index)" "$own/index" || :
    git config --local --list -z | sort -z >"$own/config"
    list_edits >"$own/edits"
    list_strays >"$own/strays"
}

# What the steps made is no work of the agent's, even if the project does not ignore it. git would be
# slow with a line for each of very many files, so then their folders are named.
list_made() {
    list_strays | comm -z -13 "$own/strays" - >"$own/made"
    if [ "$(tr -dc '\0' <"$own/made" | wc -c)" -le 1000 ]; then
        cat "$own/made"
        return
    fi
    list_strays --directory | comm -z -13 "$own/strays" - | tee "$own/made"
    echo "coppice-note: the set-up made $(grep -z '/$' "$own/made" | head -zn 3 | tr '\0' ' ')which" \
        "git does not ignore; nothing in there is part of a diff" >&2
}

# Such as the hooks that husky or pre-commit install. `git init` completes the folder later.
keep_state() {
    [ "$(list_edits)" = "$(cat "$own/edits")" ] ||
        echo "coppice-note: the set-up changed $(git_as_before diff --name-only | head -n 3 | paste -sd ' '):" \
            "branches get tracked files as they are in your checkout"
    mkdir -p "$own/git/info" "$own/git/hooks"
    git config --local --list -z | sort -z | comm -z -13 "$own/config" - |
        while IFS= read -rd '' entry; do
            git config --file "$own/git/config" --add -- "${entry%%$'\n'*}" "${entry#*$'\n'}"
        done
    cp -a "$(git rev-parse --absolute-git-dir)/hooks/." "$own/git/hooks" 2>/dev/null || :
    list_made | sed -z -e 's/[][\\*? ]/\\&/g' -e 's/\n/?/g' -e 's,^,/,' | tr '\0' '\n' \
        >"$own/git/info/exclude"
}

begin() {
    find . -mindepth 1 -name .git -prune -o -print0 >$work/present
    list_repositories >$work/repositories
    in_each note_state
}

replace_git() {
    rm -rf .git
    mv "$own/git" .git
}

# A submodule in which nothing was made may be gone from a later commit.
drop_if_unused() {
    [ "$PWD" = "$top" ] || [ "$(ls -A)" != .git ] || rm -rf .git
}

finish() {
    top=$PWD
    in_each keep_state
    in_each replace_git
    remove_present
    in_each drop_if_unused
    remove_present
    rm -rf "${work:?}"/*
}

# Folders last, and only those in which the steps have put nothing.
remove_present() {
    tac -s '' $work/present | xargs -0r rm -df 2>/dev/null || :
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
