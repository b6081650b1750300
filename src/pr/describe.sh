#!/bin/sh
# Runs on the host, after review's shared parts and commit.sh. Drafts a pull request's text.
# describe GIT-BRANCH BASE-REF prints how many commits it has that are not from the branch's work, and
# then the lines of a message as commit.sh does.
# shellcheck disable=SC2154,SC2034 # shared with the other parts
tip=$(user rev-parse --verify "refs/heads/$1")
need_commit "$tip"
known=$(user rev-parse -q --verify "$2" || echo "$base")
both rev-list --count --no-merges "$(store merge-base "$base" "$tip" || echo "$known")" "^$known"
work=$(mktemp -d "$store/accept-XXXXXX")
trap 'rm -rf "$work"' EXIT
store rev-list --reverse --no-merges "$tip" "^$base" >"$work/sources"
message='' state=$tip head=$tip
[ ! -s "$work/sources" ] || word_squash "$base"
