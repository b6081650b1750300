#!/bin/sh
# Runs on the host, after review's shared parts and commit.sh. Drafts a pull request's text.
# describe GIT-BRANCH prints the lines of a message, as commit.sh does.
# shellcheck disable=SC2154,SC2034 # shared with the other parts
tip=$(user rev-parse --verify "refs/heads/$1")
need_commit "$tip"
work=$(mktemp -d "$store/accept-XXXXXX")
trap 'rm -rf "$work"' EXIT
store rev-list --reverse --no-merges "$tip" "^$base" >"$work/sources"
message='' state=$tip head=$tip
[ ! -s "$work/sources" ] || word_squash "$base"
