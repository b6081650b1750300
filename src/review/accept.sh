#!/bin/sh
# Runs on the host. Every merge is worked out in the store, which has no configuration, attributes or
# work tree. The checkout then only fast-forwards, which git refuses if it would overwrite anything.
#
# accept plan CHECKOUT STORE REFS NEW-BRANCH HOW MESSAGE NAME FROM STATE [COMMIT]...
#     HOW is merge, cherry-pick, squash, or patch for the one on stdin, which applies to FROM.
#     Changes nothing, and prints the checkout's commit and the one that it should move to.
# accept land CHECKOUT STORE REFS NEW-BRANCH ONTO RESULT [STATE]
#     STATE, if given, has now been accepted whole.
# Ends with status 3 for a refusal, whose cause and remedy are the last two lines of stdout.
set -eu
verb=$1 checkout=$2 store=$3 refs=$4 new_branch=$5
shift 5
export LC_ALL=C

# The user's hooks may be files of the very tree that is being changed.
user() {
    git -C "$checkout" -c core.hooksPath=/dev/null -c core.fsmonitor=false -c gc.auto=0 \
        -c maintenance.auto=false -c protocol.file.allow=always -c submodule.recurse=false "$@"
}

store() {
    GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=/dev/null GIT_ATTR_NOSYSTEM=1 \
        git --git-dir "$store" -c gc.auto=0 -c core.quotePath=false "$@"
}

refuse() {
    printf '%s\n' "$1" "$2"
    exit 3
}

some() {
    printf '%s\n' "$1" | awk 'NF && n++ < 5 { printf "%s%s", (n > 1 ? ", " : ""), $0 }
        END { if (n > 5) printf " and %d more", n - 5 }'
}

contains() {
    store merge-base --is-ancestor "$2" "$1" 2>/dev/null
}

tree_of() {
    store rev-parse "$1^{tree}"
}

# combine BASE OURS THEIRS sets $tree. Stand-in commits give merge-tree exactly this base.
combine() {
    root=$(store commit-tree -m base "$1^{tree}")
    ours=$(store commit-tree -m ours -p "$root" "$2^{tree}")
    theirs=$(store commit-tree -m theirs -p "$root" "$3^{tree}")
    tree=$(store merge-tree --write-tree --name-only --no-messages "$ours" "$theirs") || {
        [ $? = 1 ] || refuse "git merge-tree failed" "Accepting needs git 2.38 or later."
        refuse "the work conflicts with $checkout in $(some "$(echo "$tree" | sed 1d)")" \
            "Nothing was changed. $advice"
    }
}

# Commits $tree onto $result, with the message on stdin, unless that would change nothing.
advance() {
    [ "$tree" = "$(tree_of "$result")" ] || result=$(store commit-tree -p "$result" "$tree")
}

field() {
    store log -1 --date=raw --format="$2" "$1"
}

pick() {
    combine "$1^" "$result" "$1"
    if [ "$1" = "$state" ] && [ "$state" != "$head" ]; then
        advance <<END
${message:-Uncommitted work from $name}
END
    elif [ "$tree" != "$(tree_of "$result")" ]; then
        result=$(field "$1" %B | GIT_AUTHOR_NAME=$(field "$1" %an) GIT_AUTHOR_EMAIL=$(field "$1" %ae) \
            GIT_AUTHOR_DATE=$(field "$1" %ad) store commit-tree -p "$result" "$tree")
    fi
}

plan_merge() {
    contains "$onto" "$start" ||
        refuse "the current git branch of $checkout does not contain the commit where $name began" \
            "Use --squash or --cherry-pick, or switch to a git branch that does."
    combine "$from" "$onto" "$state"
    [ "$tree" != "$(tree_of "$onto")" ] || ! contains "$onto" "$head" || return 0
    tip=$head
    [ "$state" = "$head" ] ||
        tip=$(store commit-tree -p "$head" -m "${message:-Uncommitted work from $name}" "$state^{tree}")
    if contains "$tip" "$onto" && [ "$tree" = "$(tree_of "$tip")" ]; then
        result=$tip
    elif contains "$onto" "$head"; then
        result=$(store commit-tree -p "$onto" -m "${message:-Uncommitted work from $name}" "$tree")
    else
        result=$(store commit-tree -p "$onto" -p "$tip" -m "${message:-Merge $name}" "$tree")
    fi
}

plan_picks() {
    all=$(store rev-list --reverse --topo-order --no-merges "$state" --not "$start")
    if [ $# = 0 ]; then
        # shellcheck disable=SC2046 # a list of ids
        set -- $(store rev-list --reverse --topo-order --no-merges "$state" --not "$start" "$from" "$onto")
        whole=yes
    fi
    chosen=
    for commit; do
        id=$(store rev-parse -q --verify --end-of-options "$commit^{commit}" || echo none)
        echo "$all" | grep -qx "$id" ||
            refuse "$commit is not one of the commits shown for $name, or is a merge" \
                "\`coppice diff $name --commits\` lists them."
        chosen="$chosen $id"
    done
    for commit in $all; do
        case $chosen in *$commit*) pick "$commit" ;; esac
    done
    [ -n "${whole:-}" ] && [ -n "$(store rev-list -1 --merges "$state" --not "$start" "$onto")" ] || return 0
    # A merge commit can hold changes of its own, which picking the others would drop.
    combine "$from" "$onto" "$state"
    advance <<END
Changes that $name made while merging
END
}

# Leaves out what an earlier accept or the user's own merge has brought in.
skip_what_is_taken() {
    common=$(store merge-base "$onto" "$state") && contains "$common" "$from" && from=$common
    contains "$onto" "$refs/taken-as" && contains "$refs/taken" "$from" &&
        from=$(store rev-parse "$refs/taken")
    return 0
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
    how=$1 message=$2 name=$3 from=$4 start=$4 state=$5 head=$5
    shift 5
    advice="\`coppice push $name\` hands your commits to the agent to merge."
    [ "$how" != cherry-pick ] || advice="$advice Then use --merge or --squash."
    check_checkout
    [ "$(field "$state" %ce)" != wip@coppice.invalid ] || head=$(store rev-parse "$state^")
    identity=$(user var GIT_COMMITTER_IDENT 2>/dev/null) ||
        refuse "git does not know who you are" "Set user.name and user.email with \`git config\`."
    GIT_COMMITTER_NAME=${identity%% <*} GIT_COMMITTER_EMAIL=${identity#*<}
    GIT_COMMITTER_EMAIL=${GIT_COMMITTER_EMAIL%%>*}
    export GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL
    export GIT_AUTHOR_NAME="$GIT_COMMITTER_NAME" GIT_AUTHOR_EMAIL="$GIT_COMMITTER_EMAIL"
    # With the user's configuration, which may be what lets git trust the checkout.
    git -C / --git-dir "$store" -c protocol.file.allow=always -c protocol.version=2 -c gc.auto=0 \
        -c core.hooksPath=/dev/null -c fetch.fsckObjects=false fetch -q --no-tags --update-shallow \
        --no-write-fetch-head --no-recurse-submodules "$checkout" "+$onto:$refs/onto" </dev/null

    result=$onto
    if [ "$how" = patch ]; then
        index=$store/accept-$$.index
        trap 'rm -f "$index"' EXIT
        export GIT_INDEX_FILE="$index"
        store read-tree "$from"
        store apply --cached --whitespace=nowarn
        state=$(store write-tree)
        unset GIT_INDEX_FILE
    else
        skip_what_is_taken
    fi
    case $how in
    merge) plan_merge ;;
    cherry-pick) plan_picks "$@" ;;
    *)
        if [ $# = 0 ]; then
            combine "$from" "$onto" "$state"
        else
            plan_picks "$@"
            tree=$(tree_of "$result") result=$onto
        fi
        advance <<END
${message:-Work from $name}
END
        ;;
    esac

    store update-ref "$refs/result" "$result"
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
    [ $# = 2 ] || printf 'update %s %s\n' "$refs/taken" "$3" "$refs/taken-as" "$2" | store update-ref --stdin
    [ -n "$new_branch" ] || user branch --show-current
}

case $verb in
plan) plan "$@" ;;
land) land "$@" ;;
esac
