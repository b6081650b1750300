#!/bin/sh
# Runs on the host, after common.sh. Remembers what of a branch's work was accepted, in the branch's
# own terms. That is the base of the next accept, so whatever the user has since done to the accepted
# work, by a commit, an amend or a rebase, stays done.
#
# $refs/accepts lists the last accepts, newest first, each as TAKEN RESULT ONTO GIT-BRANCH: all that
# had been accepted by then, and the commits that the git branch moved to and from.
# shellcheck disable=SC2154,SC2034 # shared with the other parts

list_accepts() {
    case $(list_refs '%(refname)' accepts taken-as) in
    */accepts*) field "$refs/accepts" %b ;;
    ?*) store rev-parse "$refs/taken" "$refs/taken-as" | paste -s -d ' ' ;;
    esac
}

# note_accept TAKEN RESULT ONTO GIT-BRANCH
note_accept() {
    list=$(echo "$@" && { is_outlived || list_accepts | head -n 9; })
    # shellcheck disable=SC2046 # ids
    list=$(own_commit accepts -m 'Accepts, version 1' -m "$list" \
        $(echo "$list" | awk 'NF { print "-p", $1; print "-p", $2 }' | sort -u) "$1^{tree}")
    store update-ref --stdin <<END
$(printf 'update %s %s\n' "$refs/accepts" "$list" "$refs/taken" "$1" && deletions outlived again)
END
}

is_outlived() {
    store show-ref -q --verify "$refs/outlived"
}

# has_accept COMMIT: it has the accept that find_taken is looking at, or a rewritten copy. On the
# git branch that got it, any one hunk will do, as after an amend.
has_accept() {
    ! both merge-base --is-ancestor "$taken_as" "$1" || return 0
    need_commit "$1" || return
    ! carries "$1" "$taken_as" || return 0
    [ -n "$taken_on" ] && [ "$taken_on" = "$(user branch --show-current)" ] &&
        [ "$(merge_preferring "$taken_as" "$1" "$taken_onto")" != "$(tree_of "$1")" ]
}

# find_taken ONTO sets $taken and $taken_as to the last accept that the checkout's ONTO has.
find_taken() {
    while read -r taken taken_as taken_onto taken_on && [ -n "$taken" ]; do
        ! has_accept "$1" </dev/null || return 0
    done <<END
$(list_accepts)
END
    return 1
}

# Whether FROM came after that accept, by a push.
was_pushed_back() {
    contains "$1" "$taken_as" || { ! contains "$2" "$taken_as" && has_accept "$1"; }
}

# add_taken FROM TIP ONTO adds $taken to $accepted, as a merge in the branch would.
add_taken() {
    ! contains "$accepted" "$taken" || return 0
    merged=$taken
    contains "$taken" "$accepted" ||
        merged=$(merge_preferring "$(add_draft "$(common_point store "$accepted" "$taken")" "$2")" "$accepted" "$taken")
    followed=$taken
    ! is_outlived && carries "$2" "$taken" || followed=
    # What is missing from the tip is then nothing that the agent has taken back. Only that part
    # counts which the tip still has as it was.
    # A pull request is different: it has the agent's work alone, and follows that wherever it goes.
    if [ -z "${PROPOSAL:-}" ] && { [ -z "$followed" ] || was_pushed_back "$1" "$3"; }; then
        merged=$(part_in "$2" "$accepted" "$merged")
    fi
    if [ "$merged" = "$taken" ]; then
        accepted=$taken
    else
        accepted=$(own_commit wip -p "$accepted" ${followed:+-p "$followed"} -m 'Accepted work' "$merged")
    fi
}

# graft_large STATE POINT SOURCE prints POINT, but like SOURCE in the large files that STATE has left
# in the branch. Otherwise one that was accepted earlier would seem to have been deleted.
graft_large() (
    listing=$1 point=$2 source=$3
    set --
    while IFS= read -r path; do
        [ -z "$path" ] || set -- "$@" ":(literal)$path"
    done <<END
$(field "$listing" %B | sed -n 's/^Left-out: //p')
END
    if [ $# = 0 ]; then
        echo "$point"
    else
        tree=$(store diff-tree -r "$point" "$source" -- "$@" |
            sed -E 's/^:[0-7]+ ([0-7]+) [0-9a-f]+ ([0-9a-f]+) [A-Z]/\1 \2/' | edit_tree "$point")
        own_commit wip -p "$point" -m 'Accepted work' "$tree"
    fi
)

# add_draft FROM TIP prints FROM with the user's uncommitted work that the branch began with.
add_draft() (
    draft=$(store rev-parse -q --verify "$refs/draft") && below=$(store rev-parse "$draft^") || draft=
    if [ -z "$draft" ]; then
        echo "$1"
    elif [ "$below" = "$1" ]; then
        graft_large "$2" "$draft" "$2"
    elif tree=$(merge_preferring "$below" "$1" "$draft") && [ "$tree" != "$(tree_of "$1")" ]; then
        graft_large "$2" "$(own_commit wip -p "$1" -m 'Uncommitted work' "$tree")" "$2"
    else
        echo "$1"
    fi
)

# spare_draft POINT TIP prints POINT, but without the draft in each file where TIP has none of it, as
# after `git stash`. Otherwise the agent would seem to have undone the user's edits, and an accept
# would do so.
spare_draft() (
    entries=
    ! draft=$(store rev-parse -q --verify "$refs/draft") || entries=$({
        changed "$draft^" "$draft" | sed 's/^/+\t/'
        changed "$(store merge-base "$base" "$2" || echo "$base")" "$2" | sed 's/^/-\t/'
        entries_between "$1" "$2"
    } | awk -F '\t' '$1 == "+" { spared[$2]; next } $1 == "-" { delete spared[$2]; next } $2 in spared')
    if [ -z "$entries" ]; then
        echo "$1"
    else
        own_commit wip -p "$1" -m 'Uncommitted work' "$(printf '%s\n' "$entries" | edit_tree "$1")"
    fi
)

with_draft() {
    spare_draft "$(add_draft "$1" "$2")" "$2"
}

# merge_work ONTO FROM TIP sets $tree to ONTO with the draft and that work, but for what it has accepted. It fails
# if they conflict, and $conflicts then has the paths. A submodule is a repository of its own.
merge_work() {
    start=$2
    ! find_accepted "$2" "$3" "$1" || start=$accepted
    merge_change "$start" "$(add_draft "$1" "$3")" "$3"
}

# merge_change BASE OURS THEIRS: the same for any change.
merge_change() {
    listing=$(merge_trees "$@") || [ $? = 1 ] || exit
    tree=$(printf '%s\n' "$listing" | head -n 1)
    conflicts=$(printf '%s\n' "$listing" | grep -v '^160000 ' | cut -s -f 2 | uniq)
    [ -z "$conflicts" ]
}

# find_accepted FROM TIP ONTO sets $accepted to FROM with the work that the checkout's commit ONTO has
# been given, by accepts or by the user's own merge; $all_accepted also has the large files that TIP
# leaves out. It fails if TIP has since changed or removed any of that work.
find_accepted() {
    accepted=$1
    if common=$(common_point both "$3" "$2") && [ "$common" != "$1" ] && ! contains "$1" "$common" &&
        carries "$common" "$1"; then
        accepted=$common
    fi
    ! find_taken "$3" || add_taken "$@"
    all_accepted=$accepted
    [ "$accepted" != "$1" ] || return 0
    accepted=$(spare_draft "$(graft_large "$2" "$accepted" "$2")" "$2")
    has_change "$2" "$1" "$accepted"
}
