#!/bin/sh
# gc STORE: runs on the host, while other work in the store goes on.
# git removes empty folders of objects, and so fails a writer that has just made one. Each therefore
# holds a marker meanwhile.
set -eu
export GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=/dev/null
cd "$1"
seq 0 255 | xargs printf 'objects/%02x/keep\n' | xargs mkdir -p
trap 'rmdir objects/??/keep' EXIT
git --git-dir . gc -q --prune=1.hour.ago --cruft
