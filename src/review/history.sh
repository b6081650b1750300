#!/bin/sh
# Runs on the host, after common.sh. Copies objects out of the user's checkout. git writes each pack
# with its index, so nothing reads it again; and it asks no remote for what a partial clone lacks.
# shellcheck disable=SC2154 # common.sh sets these

# Sets $git_folder to the checkout's git folder, and $missing to what its walks need.
locate_git() {
    [ -z "${git_folder:-}" ] || return 0
    git_folder=$(user rev-parse --path-format=absolute --git-common-dir) missing=
    for mark in "$git_folder"/objects/pack/*.promisor; do
        [ ! -e "$mark" ] || missing=--missing=allow-any
    done
}

# writing_to OBJECTS ARG...: git in the checkout, but with new objects going to that folder.
# shellcheck disable=SC2089,SC2090 # the quotes are for git
writing_to() (
    export GIT_OBJECT_DIRECTORY="$1" GIT_NO_REPLACE_OBJECTS=1
    GIT_ALTERNATE_OBJECT_DIRECTORIES=${borrow#*=}:\"$(printf %s "$git_folder" | sed 's/[\\"]/\\&/g')/objects\"
    export GIT_ALTERNATE_OBJECT_DIRECTORIES
    shift
    user "$@"
)

# pack_listed OBJECTS LIST: packs the objects that the file lists, if any. Sets $pack to the stem.
# Deltas that exist are reused. A search for more can take minutes, to save a local copy little.
pack_listed() {
    pack=
    [ -s "$2" ] || return 0
    mkdir -p "$1/pack"
    pack=$1/pack/pack-$(writing_to "$1" -c pack.packSizeLimit=0 pack-objects "${progress:--q}" --window=0 \
        --compression=1 --delta-base-offset "$1/pack/pack" <"$2")
    [ -z "$missing" ] || : >"$pack.promisor"
}

# list_objects: of the revisions on stdin, of which those with a ^ are left out.
list_objects() {
    writing_to "$store/objects" rev-list --objects ${missing:+"$missing"} --stdin
}

# So that git expects objects to be missing there, and has nowhere to look for them.
mark_store_partial() {
    store config remote.checkout.promisor >/dev/null ||
        printf '%s\n' '[remote "checkout"]' 'promisor = true' 'url = /dev/null' >>"$store/config"
}

# copy_history COMMIT...: from the checkout to the store, without a ref. Sets $pack.
copy_history() {
    locate_git
    [ -z "$missing" ] || mark_store_partial
    listed=$(mktemp "$store/objects/tmp_list_XXXXXX")
    { printf '%s\n' "$@" && store for-each-ref --format='^%(objectname)'; } | list_objects >"$listed" ||
        { rm "$listed" && return 1; }
    [ ! -s "$git_folder/shallow" ] || grep -Fxf "$git_folder/shallow" "$listed" >"$listed.shallow" || :
    [ ! -s "$listed.shallow" ] || cat "$listed.shallow" >>"$store/shallow"
    pack_listed "$store/objects" "$listed" || pack=failed
    rm -f "$listed" "$listed.shallow"
    [ "$pack" != failed ]
}

# keep_commit COMMIT NAME: the same, as that ref under $refs.
keep_commit() {
    copy_history "$1" && store update-ref "$refs/$2" "$1"
}

need_commit() {
    store cat-file -e "$1" 2>/dev/null || copy_history "$1" </dev/null
}
