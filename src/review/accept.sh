#!/bin/sh
# Runs on the host, after the shared parts, filters.sh, draft.sh and commit.sh. Every merge is worked
# out in the store. The checkout then only fast-forwards, which git refuses if it would overwrite
# anything.
#
# plan NEW-BRANCH HOW MESSAGE NAME FROM STATE [COMMIT... | PATCH-FILE]
#     FROM and STATE are the pair that was shown. HOW is merge, cherry-pick, squash, or part: the
#     index entries on stdin and the hunks in PATCH-FILE, which apply to FROM.
#     Changes nothing, and prints ONTO RESULT [NOW THEN]: the checkout's commit, the one that it
#     should move to, and two trees as in draft.sh. Before that come lines "note TEXT", and
#     "message TEXT" for each line of a message that it has drafted.
# land NEW-BRANCH ONTO RESULT [NOW THEN]
#
# $LINKS has a line "COMMIT PATH" for each submodule whose work is accepted too. With $PROPOSAL, the
# new git branch is a pull request's: it starts where the work did, and may be added to.
# Ends with status 3 for a refusal, whose cause and remedy are the last two lines of stdout.
# shellcheck disable=SC2154,SC2034 # shared with the other parts
verb=$1 new_branch=$2
shift 2

refuse() {
    printf '%s\n' "$1" "$2"
    exit 3
}

list_links() {
    printf %s "$LINKS" | sed 's/^\([^ ]*\) /160000 \1\t/'
}

# Makes $state point at what the submodules' work becomes.
link_submodules() {
    list_links | cut -f 2 >"$work/linked"
    [ -n "$LINKS" ] || return 0
    store ls-tree -r "$state" | sed -n 's/^160000 .*\t//p' >"$work/present"
    tree=$(list_links | only "$work/present" | edit_tree "$state")
    [ "$tree" = "$(tree_of "$state")" ] || state=$(own_commit wip -p "$head" -m "$(field "$state" %B)" "$tree")
}

# A submodule's commit that only the branch has would leave the checkout broken.
check_links() {
    store diff-tree -r "$onto" "$result" | sed -En 's/^:[0-7]+ 160000 [0-9a-f]+ ([0-9a-f]+) .\t/\1 /p' >"$work/links"
    while read -r id path; do
        [ ! -e "$checkout/$path/.git" ] || grep -qxF -e "$path" "$work/linked" ||
            git -C "$checkout/$path" cat-file -e "$id" 2>/dev/null ||
            refuse "the submodule $path lacks the commit that $name points it at" \
                "Nothing was changed. Accept all the work, or first the submodule's with --repo."
    done <"$work/links"
}

# combine BASE OURS THEIRS sets $tree to OURS, with the change from BASE to THEIRS.
combine() {
    changed "$1" "$3" >"$work/change"
    find_filters <"$work/change"
    filter_tree "$(without_held "$1")"
    before=$filtered
    filter_tree "$(without_held "$3")"
    if [ -n "$LINKS" ]; then
        before=$(graft "$before" "$2" "$work/linked")
        filtered=$(list_links | only "$work/change" | edit_tree "$(graft "$filtered" "$2" "$work/linked")")
    fi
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

# After check_history. Such a file is often a secret, and a pull request would publish it.
check_included() {
    [ -f "$checkout/.worktreeinclude" ] || return 0
    included=$(cut -s -f 2 "$work/history" | sort -u | user check-ignore --stdin 2>/dev/null | sed 's/^/:(literal)/' |
        xargs -r -d '\n' git -C "$checkout" ls-files --others --ignored --exclude-from=.worktreeinclude --)
    [ -z "$included" ] ||
        refuse "$name has committed $(some "$included"), which .worktreeinclude only lent it" \
            "Nothing was changed. Accept the other files by name, or have it removed and use --squash."
}

# advance MESSAGE-COMMAND...: commits $tree onto $result, unless that would change nothing.
advance() {
    [ "$tree" != "$(tree_of "$result")" ] || return 0
    "$@" "$result"
    commit "$tree" -p "$result"
}

# Sets $older and $newer to the change that a commit of the agent's makes.
find_ends() {
    older=$(store rev-parse -q --verify "$1^" || echo "$from") newer=$1
    [ -n "$draft" ] || return 0
    changed "$older" "$newer" >"$work/change"
    ! touches "$work/drafted" || older=$(with_whole_draft "$older") newer=$(with_whole_draft "$1")
}

pick() {
    find_ends "$1"
    combine "$older" "$result" "$newer"
    if [ "$1" = "$state" ] && [ "$state" != "$head" ]; then
        advance word_changes
    elif [ "$tree" != "$(tree_of "$result")" ]; then
        copy_commit "$1"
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
    contains "$onto" "$head" || { [ -n "$PROPOSAL" ] && contains "$head" "$onto"; } || check_ancestry
    combine "$from" "$onto" "$state"
    [ "$tree" != "$(tree_of "$onto")" ] || ! contains "$onto" "$head" || return 0
    tip=$head
    if [ "$(tree_of "$state")" != "$(tree_of "$head")" ]; then
        changed "$head" "$state" | find_filters
        filter_tree "$state"
        merged=$tree tree=$(tree_of "$filtered")
        word_changes "$head"
        commit "$tree" -p "$head"
        tip=$result tree=$merged
    fi
    if contains "$tip" "$onto" && [ "$tree" = "$(tree_of "$tip")" ]; then
        result=$tip
    elif contains "$onto" "$head"; then
        word_changes "$onto"
        commit "$tree" -p "$onto"
    else
        word_merge
        commit "$tree" -p "$onto" -p "$tip"
    fi
    mention_unsigned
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
            pick "$commit"
            expect "$older" "$newer"
            take "$older" "$newer"
            echo "$commit" >>"$work/sources"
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
    advance word_rest
}

# With the subject and the date of one of the agent's commits, it would be taken for that.
squash() {
    result=$onto now=$(date +%s) zone=$(date +%z)
    ! store log --stdin --no-walk --format=%at "$head" <"$work/sources" | grep -qx "$now" ||
        export GIT_AUTHOR_DATE="@$((now + 1)) $zone"
    advance word_squash
}

# Without those of which the checkout has a copy, by date and subject.
list_new_commits() {
    { store log --format='- %at %s' "$onto" --not "$origin" &&
        store log --reverse --topo-order --no-merges --format='%H %at %s' "$state" --not "$base" "$from" "$onto"; } |
        awk '{ id = $1; $1 = "" } id == "-" { had[$0]; next } !($0 in had) { print id }'
}

# A pull request comes to have just the work that was shown, so the change is from what it has now.
# Commits that the agent has rewritten would be in it twice.
follow_proposal() {
    from=$accepted
    expect "$from" "$state"
    contains "$head" "$(committed "$taken")" || how=squash
}

# The change is the one that was shown. Its start moves only past what the checkout has already, and
# only if the work still has all of that.
plan_whole() {
    expect "$from" "$state"
    if $is_intact && [ "$(field "$refs/again" %P 2>/dev/null)" != "$state $from" ]; then
        from=$accepted
    fi
    [ -z "$PROPOSAL" ] || [ -z "$taken" ] || follow_proposal
    if [ -n "$PROPOSAL" ] && [ "$how" = merge ] && contains "$head" "$onto"; then
        from=$onto # a fast-forward, which may also bring commits that the user has pushed to the branch
        expect "$from" "$state"
    fi
    all_accepted=$(graft_large "$state" "$state" "$all_accepted")
    [ -z "$draft" ] || all_accepted=$(own_commit wip -p "$all_accepted" -p "$from" -m 'Accepted work' "$all_accepted^{tree}")
    accepted=$from
    ! contains "$onto" "$from" || given=$from
    echo "$from" >>"$work/bases"
    case $how in
    merge) plan_merge ;;
    cherry-pick) pick_all ;;
    *)
        list_new_commits >"$work/sources"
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
    changed "$from" "$part" | sed 's/^/:(literal)/' | { printf '%s\n' "$head" "^$base" "^$accepted" -- && cat; } |
        store rev-list --reverse --no-merges --stdin >"$work/sources"
    squash
}

# A pull request's git branch may exist only if an accept of this branch made it.
find_proposal() {
    if ! onto=$(user rev-parse -q --verify "refs/heads/$new_branch"); then
        onto=$(find_origin "$refs/state")
    elif ! list_accepts | cut -d ' ' -f 4 | grep -qxF -e "$new_branch" && [ "$PROPOSAL" != existing ]; then
        refuse "$checkout already has a git branch named $new_branch" "Choose another name with --branch."
    elif [ "$(user branch --show-current)" = "$new_branch" ]; then
        new_branch=
    elif user worktree list --porcelain | grep -qxF "branch refs/heads/$new_branch"; then
        refuse "another work tree has $new_branch checked out" "Switch that to another git branch."
    fi
}

# Prints the last of the user's own commits that this one has.
find_origin() {
    set -- "$(store merge-base "$base" "$1" || echo "$base")"
    while [ "$(field "$1" %ce)" = push@coppice.invalid ]; do set -- "$(store rev-parse "$1^")"; done
    echo "$1"
}

# Merges into a pull request what was pushed to the branch since. Conflicts end as they did there.
catch_up() {
    newest=$(find_origin "$state")
    [ -n "$PROPOSAL" ] && ! contains "$onto" "$newest" || return 0
    [ "$how" != merge ] || ! contains "$head" "$onto" || store show-ref -q --verify "$refs/draft" ||
        [ "$newest" != "$origin" ] || return 0
    merge_change "$(common_point store "$onto" "$newest")" "$onto" "$newest" || :
    printf '%s\n' "$conflicts" >"$work/resolved"
    words="Catch up with $(store rev-parse --short "$newest")"
    commit "$(graft "$tree" "$state" "$work/resolved")" -p "$onto" -p "$newest"
    onto=$result
}

check_checkout() {
    [ -d "$checkout" ] || refuse "the checkout $checkout is gone" "If you have moved it, run this there."
    onto=$(user rev-parse --verify 'HEAD^{commit}')
    if [ -n "$new_branch" ]; then
        case $new_branch in -*) false ;; *) user check-ref-format "refs/heads/$new_branch" ;; esac ||
            refuse "\"$new_branch\" is not a valid name for a git branch" "Choose another."
        if [ -n "$PROPOSAL" ]; then
            find_proposal
        elif user show-ref -q --verify "refs/heads/$new_branch"; then
            refuse "$checkout already has a git branch named $new_branch" "Choose another name."
        fi
    fi
    [ -z "$new_branch" ] || return 0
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
    advice="\`coppice push $name --ask\` hands your commits to the agent to merge."
    [ "$how" != cherry-pick ] || advice="$advice Then use --merge or --squash."
    check_checkout
    head=$(committed "$state")
    find_committer
    keep_commit "$onto" onto </dev/null

    work=$(mktemp -d "$store/accept-XXXXXX")
    trap 'rm -rf "$work"' EXIT
    trap 'exit 1' TERM
    : >"$work/cleaned"
    : >"$work/sources"
    origin=$(store merge-base "$base" "$state" || echo "$base")
    given=$origin start=$onto is_intact=true
    catch_up
    result=$onto
    find_accepted "$from" "$state" "$onto" || is_intact=false
    link_submodules
    find_draft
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
    check_included
    check_new_filters
    check_moves
    check_links
    plan_held "$accepted" "$all_accepted"

    printf 'update %s %s\n' "$refs/result" "$result" "$refs/taking" "$all_accepted" | store update-ref --stdin
    if [ -z "$DRY_RUN" ]; then
        user fetch -q --no-tags --no-write-fetch-head --no-recurse-submodules "$store" "$refs/result"
        give_lfs "$result" "^$onto"
    fi
    if [ -z "$new_branch$DRY_RUN" ]; then
        user update-index -q --refresh >/dev/null || :
        said=$(user read-tree -n -m -u "$start" "$result" 2>&1) || refuse_overwrite "$said"
    fi
    echo "$start $result${held_now:+ $held_now $held_then}"
}

land() {
    check_checkout
    [ "$onto" = "$1" ] || refuse "$checkout moved on meanwhile" "Accept again."
    work=$(mktemp -d "$store/accept-XXXXXX")
    trap 'rm -rf "$work"' EXIT
    land_held "${3:-}" "${4:-}" -n
    if [ -n "$new_branch" ]; then
        user branch -q --no-track ${PROPOSAL:+--force} "$new_branch" "$2"
    else
        said=$(GIT_REFLOG_ACTION='coppice accept' user merge -q --ff-only --no-autostash --no-squash \
            --commit --no-overwrite-ignore "$2" 2>&1) || refuse_overwrite "$said"
    fi
    land_held "${3:-}" "${4:-}"
    current=$(user branch --show-current)
    note_accept "$(store rev-parse "$refs/taking")" "$2" "$1" "${new_branch:-$current}"
    [ -n "$new_branch" ] || echo "$current"
}

case $verb in
plan) plan "$@" ;;
land) land "$@" ;;
esac
