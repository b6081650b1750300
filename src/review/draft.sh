#!/bin/sh
# Runs on the host, before accept.sh. A branch that was made with --dirty began with the user's
# uncommitted work, the draft, which an accept must not commit. Where the checkout still has
# uncommitted work in a file, the agent's change is merged into that file and stays uncommitted too.
# Such files are "held". Paths are as git quotes them, one on each line.
# shellcheck disable=SC2154,SC2034 # shared with the other parts

# only LIST: those entries on stdin whose path, after a tab, is in that file.
only() {
    awk -F '\t' 'FILENAME != "-" { wanted[$0]; next } $2 in wanted' "$1" -
}

# graft TREE SOURCE LIST prints the tree, but like SOURCE at the paths in that file.
graft() {
    entries_between "$1" "$2" | only "$3" | edit_tree "$1"
}

# Sets $draft, if the work rests on one. A merge would bring it along in the agent's commits.
find_draft() {
    draft=$(add_draft "$origin" "$state")
    [ "$draft" != "$origin" ] || { draft= && return; }
    changed "$origin" "$draft" | sort >"$work/drafted"
    [ "$how" != merge ] || how=cherry-pick
    if [ -z "$new_branch" ]; then
        find_held
    elif ! has_change "$onto" "$origin" "$draft"; then
        echo "note your uncommitted work, which $name began with, is no part of $new_branch"
        advice="If it builds on your uncommitted work, commit that and run \`coppice push $name --rebase\`."
    fi
}

find_held() {
    user update-index -q --refresh >/dev/null || :
    { user diff-index --name-only --ignore-submodules=all --cached "$onto" &&
        user diff-files --name-only --ignore-submodules=all &&
        user ls-files --others --exclude-standard; } | sort -u >"$work/dirty"
    { changed "$from" "$state" && changed "$draft" "$state"; } | sort -u | comm -12 - "$work/dirty" >"$work/held"
}

# touches LIST: whether the change in $work/change has a path of that file.
touches() {
    [ -s "$1" ] && sort "$work/change" | comm -12 - "$1" | grep -q .
}

# without_held TREE prints it with the checkout's committed files in place of the held ones.
without_held() {
    if touches "$work/held"; then graft "$1" "$onto" "$work/held"; else echo "$1"; fi
}

# with_whole_draft COMMIT prints its tree with those files of the draft that it has not touched. So
# the agent's commit of the user's edits changes nothing.
with_whole_draft() {
    changed "$origin" "$1" | sort >"$work/touched"
    comm -23 "$work/drafted" "$work/touched" >"$work/untouched"
    graft "$1" "$draft" "$work/untouched"
}

# own_index ARG...: git on the checkout's files, with an index of ours and objects in the store.
own_index() {
    GIT_INDEX_FILE=$work/files writing_to "$store/objects" -c core.sparseCheckout=false \
        -c core.splitIndex=false "$@"
}

# plan_held FROM TO sets $held_now and $held_then to trees of the held files: as they are, and with the
# change between those two.
plan_held() {
    [ -s "$work/held" ] || return 0
    locate_git
    rm -f "$work/files"
    own_index update-index --add --remove --replace --stdin <"$work/held"
    # The index's objects that the checkout has were not written to the store.
    own_index ls-files --stage | cut -d ' ' -f 2 >"$work/blobs"
    pack_listed "$store/objects" "$work/blobs"
    nothing=$(store mktree </dev/null)
    held_now=$(own_index ls-files --stage | edit_tree "$nothing")
    held_then=$(merge_trees "$(graft "$nothing" "$1" "$work/held")" "$held_now" \
        "$(graft "$nothing" "$2" "$work/held")") ||
        refuse "the work conflicts with your uncommitted edits in $(some "$(printf '%s\n' "$held_then" | cut -s -f 2 | uniq)")" \
            "Nothing was changed. Undo what you have changed there since, or accept the other files by name."
    give_lfs "$held_then"
    [ "$held_now" = "$held_then" ] ||
        echo "note changed in your uncommitted work, and not committed: $(some "$(changed "$held_now" "$held_then")")"
}

# land_held NOW THEN [-n]: git refuses if a file has changed since.
land_held() {
    [ "$1" != "$2" ] || return 0
    locate_git
    own_index read-tree "$1"
    own_index update-index -q --refresh >/dev/null || :
    said=$(own_index read-tree ${3:+"$3"} -m -u "$1" "$2" 2>&1) || refuse_overwrite "$said"
}
