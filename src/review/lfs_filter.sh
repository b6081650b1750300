#!/bin/sh
# Git LFS's filters, for a branch that may lack git-lfs. It keeps content where git-lfs does, and
# downloads nothing: a file whose content is not there stays a pointer.
# coppice-lfs clean|smudge
set -eu
storage=${0%/*}/lfs
mkdir -p "$storage/tmp"
input=$storage/tmp/coppice-$$
trap 'rm -f "$input"' EXIT
cat >"$input"
size=$(stat -c %s "$input") is_pointer=false
[ "$size" -ge 1024 ] || ! grep -q '^version https://git-lfs' "$input" || is_pointer=true

# Sets $folder to that of the content with this SHA-256.
locate() {
    rest=${1#??}
    folder=$storage/objects/${1%"$rest"}/${rest%"${rest#??}"}
}

if [ "$1" = smudge ] && $is_pointer; then
    oid=$(sed -n 's/^oid sha256:\([0-9a-f]*\)$/\1/p' "$input")
    locate "$oid"
    if [ -f "$folder/$oid" ]; then cat "$folder/$oid"; else cat "$input"; fi
elif [ "$1" = clean ] && ! $is_pointer && [ "$size" != 0 ]; then
    oid=$(sha256sum <"$input")
    oid=${oid%% *}
    locate "$oid"
    mkdir -p "$folder"
    mv "$input" "$folder/$oid"
    printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %s\n' "$oid" "$size"
else
    cat "$input"
fi
