#!/bin/sh
# Runs on the host, after common.sh, accepted.sh and filters.sh. Every merge is worked out in the
# store. The checkout then only fast-forwards, which git refuses if it would overwrite anything.
#
# plan NEW-BRANCH HOW MESSAGE NAME FROM STATE [COMMIT... | PATCH-FILE]
#     FROM and STATE are the pair that was shown. HOW is merge, cherry-pick, squash, or part: the
#     index entries on stdin and the hunks in PATCH-FILE, which apply to FROM.
#     Changes nothing, and prints the checkout's commit and the one that it should move to.
# land NEW-BRANCH ONTO RESULT
# Ends with status 3 for a refusal, whose cause and remedy are the last two lines of stdout.
# shellcheck disable=SC2154,SC2034 # shared with the other parts
verb=$1 new_branch=$2
shift 2

refuse() {
    printf '%s\n' "$1" "$2"
    exit 3
}

some() {
    printf '%s\n' "$1" | awk 'NF && n++ < 5 { printf "%s%s", (n > 1 ? ", " : ""), $0 }
        END { if (n > 5) printf " and %d more", n - 5 }'
}

changed() {
    store diff-tree -r --name-only "$1" "$2"
}

# combine BASE OURS THEIRS sets $tree to OURS, with the change from BASE to THEIRS.
combine() {
    changed "$1" "$3" | find_filters
    filter_tree "$1"
    before=$filtered
    filter_tree "$3"
    tree=$(merge_trees "$before" "$2" "$filtered") || {
        [ $? = 1 ] || refuse "git merge-tree failed" "Accepting needs git 2.38 or later."
        refuse "the work conflicts with $checkout in $(some "$(printf '%s\n' "$tree" | cut -s -f 2 | uniq)")" \
            "Nothing was changed. $advice"
    }
}

# expect FROM TO: the result may change the paths that this diff has.
expect() {
    changed "$1" "$2" >>"$work/shown"
    echo "$1" >>"$work/bases"
}

# The last guard. It knows nothing of how the result was made.
check_paths() {
    changed "$onto" "$result" | sort >"$work/changed"
    unshown=$(sort "$work/shown" | comm -13 - "$work/changed")
    [ -n "$unshown" ] || return 0
    sort -u "$work/bases" | while read -r old; do
        store diff-tree -r -M -l 0 --diff-filter=R --name-status "$old" "$onto"
    done | awk -F '\t' 'FILENAME != "-" { shown[$0]; next } $2 in shown { print $3 }' "$work/shown" - \
        >"$work/renamed"
    unshown=$(sort "$work/shown" "$work/renamed" | comm -13 - "$work/changed")
    [ -z "$unshown" ] ||
        refuse "that would change $(some "$unshown"), which the diff of $name did not show" \
            "Nothing was changed. Run \`coppice diff $name\` again, or accept files by name."
}

# Commits $tree onto $result, with the message on stdin, unless that would change nothing.
advance() {
    [ "$tree" = "$(tree_of "$result")" ] || result=$(store commit-tree -p "$result" "$tree")
}

parent_of() {
    store rev-parse -q --verify "$1^" || echo "$from"
}

pick() {
    combine "$(parent_of "$1")" "$result" "$1"
    if [ "$1" = "$state" ] && [ "$state" != "$head" ]; then
        advance <<END
${message:-Uncommitted work from $name}
END
    elif [ "$tree" != "$(tree_of "$result")" ]; then
        result=$(field "$1" %B | GIT_AUTHOR_NAME=$(field "$1" %an) GIT_AUTHOR_EMAIL=$(field "$1" %ae) \
            GIT_AUTHOR_DATE=$(field "$1" %ad) store commit-tree -p "$result" "$tree")
    fi
}

has_rewritten_merge() {
    [ -n "$taken" ] && shared=$(store merge-base "$taken_as" "$head") && ! contains "$onto" "$shared"
}

# A merge brings the branch's whole history, so the checkout must have all that lies before the work.
check_ancestry() {
    began=$(committed "$shown_from")
    if [ "$(field "$origin" %ce)" = push@coppice.invalid ] && ! contains "$onto" "$origin" ||
        has_rewritten_merge; then
        refuse "a merge would bring back commits that you have rewritten since $name got them" \
            "Use --squash or --cherry-pick."
    fi
    if contains "$onto" "$origin"; then
        ! contains "$onto" "$began" && ! contains "$taken" "$began" || return 0
    fi
    refuse "the current git branch of $checkout does not contain the commit where $name began" \
        "Use --squash or --cherry-pick, or switch to a git branch that does."
}

plan_merge() {
    contains "$onto" "$head" || check_ancestry
    combine "$from" "$onto" "$state"
    [ "$tree" != "$(tree_of "$onto")" ] || ! contains "$onto" "$head" || return 0
    tip=$head
    if [ "$(tree_of "$state")" != "$(tree_of "$head")" ]; then
        changed "$head" "$state" | find_filters
        filter_tree "$state"
        tip=$(store commit-tree -p "$head" -m "${message:-Uncommitted work from $name}" "$filtered^{tree}")
    fi
    if contains "$tip" "$onto" && [ "$tree" = "$(tree_of "$tip")" ]; then
        result=$tip
    elif contains "$onto" "$head"; then
        result=$(store commit-tree -p "$onto" -m "${message:-Uncommitted work from $name}" "$tree")
    else
        result=$(store commit-tree -p "$onto" -p "$tip" -m "${message:-Merge $name}" "$tree")
    fi
}

list_commits() {
    store rev-list --reverse --topo-order --no-merges "$state" --not "$base" "$@"
}

# take FROM TO: that change is accepted too.
take() {
    all_accepted=$(own_commit wip -p "$all_accepted" -m 'Accepted work' \
        "$(merge_preferring "$1" "$2" "$all_accepted")")
}

pick_chosen() {
    all=$(list_commits)
    chosen=
    for commit; do
        id=$(store rev-parse -q --verify --end-of-options "$commit^{commit}" || echo none)
        echo "$all" | grep -qx "$id" ||
            refuse "$commit is not one of the commits shown for $name, or is a merge" \
                "\`coppice diff $name --commits\` lists them."
        chosen="$chosen $id"
    done
    for commit in $all; do
        case $chosen in *$commit*)
            expect "$(parent_of "$commit")" "$commit"
            pick "$commit"
            take "$(parent_of "$commit")" "$commit"
            ;;
        esac
    done
}

# Whatever the commits add up to, it ends with the files that a squash would give. A merge commit,
# for one, can hold changes of its own.
pick_all() {
    for commit in $(list_commits "$from" "$onto"); do
        pick "$commit"
    done
    combine "$from" "$onto" "$state"
    advance <<END
Other changes from $name
END
}

squash() {
    result=$onto
    advance <<END
${message:-Work from $name}
END
}

# The change is the one that was shown. Its start moves only past what the checkout has already, and
# only if the work still has all of that.
plan_whole() {
    expect "$from" "$state"
    if $is_intact && [ "$(field "$refs/again" %P 2>/dev/null)" != "$state $from" ]; then
        from=$accepted
    fi
    all_accepted=$(graft_large "$state" "$state" "$all_accepted")
    ! contains "$onto" "$from" || given=$from
    echo "$from" >>"$work/bases"
    case $how in
    merge) plan_merge ;;
    cherry-pick) pick_all ;;
    *)
        combine "$from" "$onto" "$state"
        squash
        ;;
    esac
}

plan_part() {
    part=$(edit_tree "$from" "$1")
    expect "$from" "$state"
    combine "$from" "$onto" "$part"
    take "$from" "$part"
    squash
}

check_checkout() {
    [ -d "$checkout" ] || refuse "the checkout $checkout is gone" "Fetch the work into another."
    onto=$(user rev-parse --verify 'HEAD^{commit}')
    if [ -n "$new_branch" ]; then
        case $new_branch in -*) false ;; *) user check-ref-format "refs/heads/$new_branch" ;; esac ||
            refuse "\"$new_branch\" is not a valid name for a git branch" "Choose another."
        ! user show-ref -q --verify "refs/heads/$new_branch" ||
            refuse "$checkout already has a git branch named $new_branch" "Choose another name."
        return 0
    fi
    folder=$(user rev-parse --absolute-git-dir)
    for marker in MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD rebase-merge rebase-apply; do
        [ ! -e "$folder/$marker" ] ||
            refuse "a merge or rebase is under way in $checkout" "Finish it, or accept with --branch NAME."
    done
}

refuse_overwrite() {
    files=$(echo "$1" | sed -n -e "s/^error: [^']*'\(.*\)' .*/\1/p" -e 's/^\t//p')
    [ -n "$files" ] || refuse "$(echo "$1" | tail -n 1)" "Nothing was changed."
    refuse "that would overwrite your uncommitted work in $(some "$files")" \
        "Nothing was changed. Commit or stash it, or accept with --branch NAME."
}

plan() {
    how=$1 message=$2 name=$3 from=$4 shown_from=$4 state=$5
    shift 5
    advice="\`coppice push $name\` hands your commits to the agent to merge."
    [ "$how" != cherry-pick ] || advice="$advice Then use --merge or --squash."
    check_checkout
    head=$(committed "$state")
    identity=$(user var GIT_COMMITTER_IDENT 2>/dev/null) ||
        refuse "git does not know who you are" "Set user.name and user.email with \`git config\`."
    GIT_COMMITTER_NAME=${identity%% <*} GIT_COMMITTER_EMAIL=${identity#*<}
    GIT_COMMITTER_EMAIL=${GIT_COMMITTER_EMAIL%%>*}
    export GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL
    export GIT_AUTHOR_NAME="$GIT_COMMITTER_NAME" GIT_AUTHOR_EMAIL="$GIT_COMMITTER_EMAIL"
    fetch_from_checkout "+$onto:$refs/onto"

    work=$(mktemp -d "$store/accept-XXXXXX")
    trap 'rm -rf "$work"' EXIT
    trap 'exit 1' TERM
    : >"$work/cleaned"
    origin=$(store merge-base "$base" "$state" || echo "$base")
    given=$origin result=$onto is_intact=true
    find_accepted "$from" "$state" "$onto" || is_intact=false
    if [ "$how" = part ]; then
        plan_part "$1"
    elif [ $# = 0 ]; then
        plan_whole
    else
        pick_chosen "$@"
        tree=$(tree_of "$result")
        [ "$how" != squash ] || squash
    fi
    check_paths
    check_history
    check_new_filters
    check_moves

    printf 'update %s %s\n' "$refs/result" "$result" "$refs/taking" "$all_accepted" | store update-ref --stdin
    user fetch -q --no-tags --no-write-fetch-head --no-recurse-submodules "$store" "$refs/result"
    if [ -z "$new_branch" ]; then
        user update-index -q --refresh >/dev/null || :
        said=$(user read-tree -n -m -u "$onto" "$result" 2>&1) || refuse_overwrite "$said"
    fi
    echo "$onto $result"
}

land() {
    check_checkout
    [ "$onto" = "$1" ] || refuse "$checkout moved on meanwhile" "Accept again."
    if [ -n "$new_branch" ]; then
        user branch -q --no-track "$new_branch" "$2"
    else
        said=$(GIT_REFLOG_ACTION='coppice accept' user merge -q --ff-only --no-autostash --no-squash \
            --commit --no-overwrite-ignore "$2" 2>&1) || refuse_overwrite "$said"
    fi
    current=$(user branch --show-current)
    note_accept "$(store rev-parse "$refs/taking")" "$2" "$1" "${new_branch:-$current}"
    [ -n "$new_branch" ] || echo "$current"
}

case $verb in
plan) plan "$@" ;;
land) land "$@" ;;
esac
