#!/bin/sh
# Runs on the host, after common.sh and history.sh. The content of Git LFS files lies beside git's
# objects, named by its SHA-256: in a checkout, in a branch and in a store alike.
# shellcheck disable=SC2154 # the other parts set these

# Sets $lfs to the checkout's folder of such content.
locate_lfs() {
    locate_git
    lfs=$(user config --path lfs.storage || echo lfs)
    case $lfs in /*) lfs=$lfs/objects ;; *) lfs=$git_folder/$lfs/objects ;; esac
}

# Turns each SHA-256 on stdin, which other words may follow, into its path within such a folder.
lfs_paths() {
    sed -E 's,^(..)(..)([0-9a-f]*),\1/\2/\1\2\3,'
}

# list_pointers GIT REVISION...: prints "PATH SIZE" for each pointer among those objects.
list_pointers() {
    git=$1
    shift
    $git rev-list --objects --no-object-names --missing=allow-any --filter=blob:limit=1024 \
        --filter=object:type=blob --filter-provided-objects "$@" | $git cat-file --batch | awk '
        /^version https:\/\/git-lfs/ { inside = 1; oid = ""; next }
        inside && /^oid sha256:[0-9a-f]+$/ && length == 75 { oid = substr($0, 12) }
        inside && /^size [0-9]+$/ { if (oid != "" && length < 20) print oid, $2; inside = 0 }' |
        sort -u | lfs_paths
}

# has_content BLOB: it is a pointer, and the store has what it points to.
has_content() {
    [ -d "$store/lfs" ] && pointer=$(list_pointers store "$1") && [ -f "$store/lfs/${pointer% *}" ]
}

# Reads from a branch, on descriptor 3, the content of its new pointers. lfs_serve.sh answers.
# take_lfs MOST-BYTES REVISION...
take_lfs() {
    room=$1 draft=$store/objects/tmp_lfs_$$
    shift
    trap 'rm -f "$draft"' EXIT
    list_pointers store "$@" | while read -r path size; do
        [ ! -f "$store/lfs/$path" ] || continue
        echo "$path $size" >&3
        [ "$(head -c 2 <&3)" = y ] || continue
        room=$((room - size))
        [ "$room" -ge 0 ] || fail "its new LFS files take more than review.max-pack-size in config.yaml"
        head -c "$size" <&3 >"$draft"
        [ "$(sha256sum <"$draft")" = "${path##*/}  -" ] || fail "the LFS object ${path##*/} is damaged"
        mkdir -p "$store/lfs/${path%/*}"
        mv "$draft" "$store/lfs/$path"
    done
}

# give_lfs REVISION...: copies what the store has for those pointers to the checkout.
give_lfs() {
    [ -d "$store/lfs" ] || return 0
    locate_lfs
    list_pointers store "$@" | while read -r path _; do
        [ -f "$store/lfs/$path" ] || continue
        [ ! -f "$lfs/$path" ] || continue
        mkdir -p "$lfs/${path%/*}"
        cp --reflink=auto --no-preserve=mode "$store/lfs/$path" "$lfs/$path.$$"
        mv "$lfs/$path.$$" "$lfs/$path"
    done
}
