#!/bin/sh
# Runs on the host, as the first part of the other scripts: git in a checkout and in its store.
# The store has no configuration, attributes or work tree. git.h lists the refs under REFS.
# SCRIPT CHECKOUT STORE BORROW REFS BASE ARG...
#     CHECKOUT may be empty. BORROW is the setting that lets git read the store's objects.
#     BASE is the last of the user's commits that the branch is known to have been given.
# shellcheck disable=SC2034 # the other parts use these
set -eu
checkout=$1 store=$2 borrow=$3 refs=$4 base=$5
shift 5
export LC_ALL=C

fail() {
    echo "$1" >&2
    exit 1
}

# some LINES names the first few, for a message.
some() {
    printf '%s\n' "$1" | awk 'NF && n++ < 5 { printf "%s%s", (n > 1 ? ", " : ""), $0 }
        END { if (n > 5) printf " and %d more", n - 5 }'
}

# The user's hooks may be files of the very tree that is being changed.
user() {
    git -C "$checkout" -c core.hooksPath=/dev/null -c core.fsmonitor=false -c gc.auto=0 \
        -c maintenance.auto=false -c protocol.file.allow=always -c submodule.recurse=false \
        -c core.quotePath=false "$@"
}

# For questions about the history of both.
both() (
    export "${borrow?}"
    user "$@" 2>/dev/null
)

store() {
    GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=/dev/null GIT_ATTR_NOSYSTEM=1 \
        git --git-dir "$store" -c gc.auto=0 -c core.quotePath=false "$@"
}

# own_commit ROLE ARG...: a commit of Coppice's. The same arguments give the same id.
own_commit() (
    export GIT_AUTHOR_NAME=Coppice GIT_AUTHOR_EMAIL="$1@coppice.invalid" GIT_AUTHOR_DATE='@1 +0000'
    export GIT_COMMITTER_NAME=Coppice GIT_COMMITTER_EMAIL="$1@coppice.invalid" GIT_COMMITTER_DATE='@1 +0000'
    shift
    store commit-tree "$@"
)

field() {
    store log -1 --date=raw --format="$2" "$1" --
}

tree_of() {
    store rev-parse "$1^{tree}"
}

changed() {
    store diff-tree -r --name-only "$1" "$2"
}

# entries_between TREE SOURCE: what gives the first the files of the second, for edit_tree.
entries_between() {
    store diff-tree -r "$1" "$2" | sed -E 's/^:[0-7]+ ([0-7]+) [0-9a-f]+ ([0-9a-f]+) [A-Z]/\1 \2/'
}

# contains TIP OLD
contains() {
    store merge-base --is-ancestor "$2" "$1" 2>/dev/null
}

# list_refs FORMAT NAME...: those of them that exist.
list_refs() (
    format=$1
    shift
    for ref; do
        shift
        set -- "$@" "$refs/$ref"
    done
    store for-each-ref --format="$format" "$@"
)

# deletions NAME...: only of those refs that exist, since a deletion locks the refs of every branch.
deletions() {
    list_refs 'delete %(refname)' "$@"
}

# carries TIP OLD: TIP has each of OLD's commits, or an amended or rebased copy, which is known by
# its date and subject. Uncommitted work does not count.
carries() {
    store log --left-right --format='%m %ce %at %s' "$2...$1" -- | awk '
        $2 == "wip@coppice.invalid" { next }
        { side = $1; $1 = $2 = ""; copies[$0] += side == ">" ? 1 : -1 }
        END { for (commit in copies) if (copies[commit] < 0) exit 1 }'
}

# Prints the commit below any uncommitted work.
committed() {
    if [ "$(field "$1" %ce)" = wip@coppice.invalid ] && below=$(store rev-parse -q --verify "$1^"); then
        committed "$below"
    else
        echo "$1"
    fi
}

# edit_tree TREE: prints it with the entries on stdin, as `git update-index --index-info` takes them.
# edit_tree TREE PATCH: the same with -z, and then with the patch in that file.
edit_tree() (
    GIT_INDEX_FILE=$(mktemp -u "$store/edit-XXXXXX.index") # a pipeline may run several
    export GIT_INDEX_FILE
    trap 'rm -f "$GIT_INDEX_FILE"' EXIT
    store read-tree "$1" && store update-index ${2:+-z} --index-info || exit
    [ ! -s "${2:-}" ] || store apply --cached --whitespace=nowarn "$2" || exit
    store write-tree --missing-ok
)

# merge_trees BASE OURS THEIRS prints the tree, and for status 1 the entries that conflict.
# Stand-in commits give merge-tree exactly this base.
merge_trees() {
    root=$(own_commit merge -m base "$1^{tree}") &&
        ours=$(own_commit merge -m ours -p "$root" "$2^{tree}") &&
        theirs=$(own_commit merge -m theirs -p "$root" "$3^{tree}") || return 2
    store merge-tree --write-tree --no-messages "$ours" "$theirs"
}

# has_change COMMIT FROM TO
has_change() {
    [ "$(merge_trees "$2" "$1" "$3")" = "$(tree_of "$1")" ]
}

# merge_blobs BASE OURS THEIRS: where they conflict, it is OURS.
merge_blobs() (
    stem=$(mktemp -u "$store/merge-XXXXXX")
    trap 'rm -f "$stem".*' EXIT
    store cat-file blob "$1" >"$stem.1" && store cat-file blob "$2" >"$stem.2" &&
        store cat-file blob "$3" >"$stem.3" && store merge-file -q --ours "$stem.2" "$stem.1" "$stem.3" &&
        store hash-object -w --no-filters "$stem.2"
)

# merge_preferring BASE OURS THEIRS prints the tree, which is like OURS in the hunks that conflict.
merge_preferring() {
    listing=$(merge_trees "$@") || [ $? = 1 ] || return
    printf '%s\n' "$listing" | awk -F '\t' -v none="$(echo "$base" | tr -c '\n' 0)" '
        NR > 1 { split($1, entry, " "); paths[$2]; mode[$2, entry[3]] = entry[1]; id[$2, entry[3]] = entry[2] }
        function at(stage) { return id[path, stage] ? id[path, stage] : none }
        END { for (path in paths) print mode[path, 2] + 0, at(1), at(2), at(3), path }' |
        while read -r mode one two three path; do
            case $mode in 100*) id=$(merge_blobs "$one" "$two" "$three" 2>/dev/null) || id=$two ;; *) id=$two ;; esac
            printf '%s %s\t%s\n' "$mode" "$id" "$path"
        done | edit_tree "$(printf '%s\n' "$listing" | head -n 1)"
}

# part_in TIP FROM TO prints the tree of FROM with those hunks of TO that TIP has as they are.
part_in() {
    without=$(merge_preferring "$3" "$1" "$2") && merge_preferring "$without" "$2" "$1"
}

# merge_ancestors ONE OTHER A B prints the merged tree of two commits that both A and B contain. A
# hunk in which they conflict is like the one that B has kept, or else A.
merge_ancestors() {
    if ! tree=$(store merge-tree --write-tree "$1" "$2"); then
        older=$(common_point store "$1" "$2") && need_commit "$3" &&
            first=$(merge_preferring "$older" "$1" "$2") && second=$(merge_preferring "$older" "$2" "$1") &&
            tree=$(part_in "$3" "$first" "$second") && tree=$(part_in "$4" "$tree" "$first") &&
            tree=$(part_in "$4" "$tree" "$second") || return
    fi
    echo "$tree"
}

# common_point GIT A B prints all that two histories share, as one commit. After merges in both
# directions there are several latest common commits, and like git, this merges them.
common_point() {
    latest=$($1 merge-base --all "$2" "$3") || return
    point=
    for next in $latest; do
        [ -z "$point" ] || next=$(own_commit wip -p "$point" -p "$next" -m 'Common work' \
            "$(merge_ancestors "$point" "$next" "$2" "$3")") || return
        point=$next
    done
    echo "$point"
}
