#!/bin/sh
# Runs on the host, after common.sh, history.sh and lfs.sh. Puts together in the folder PARCEL what a
# branch gets of a checkout, for checkout.sh. It has a numbered folder for each repository, the
# first being 0 and the others its submodules. BASE is the commit to check out.
#
# gather PARCEL GIT-BRANCH [dirty]
#     copies the history to the store, and prints lines:
#         note TEXT             something stays behind
#         submodule COMMIT PATH
#         bytes N               that the submodules' histories take
#         shape DIGEST          of all but the commit that a cached layer must have alike
# foresee PARCEL
#     prints just the notes, and needs no store
# send PARCEL new|layer|cached [CACHED-COMMIT]
#     prints the parcel as a tar archive
# update PARCEL COMMIT...
#     the same, of only what those commits of the store have beyond BASE
# shellcheck disable=SC2154,SC2034,SC2030,SC2031 # shared with the other parts; a submodule is a subshell
verb=$1 parcel=$2
shift 2

setting() {
    git config -f "$into/config" --add "$@"
}

# Without a password, and over HTTP without a user or a query either, since tokens go there too.
plain_url() {
    user remote get-url -- "$1" 2>/dev/null |
        sed -E -e 's,^(https?://)[^/]*@,\1,I' -e 's,^([a-z+]+://[^/:]*):[^/]*@,\1@,I' -e '/^https?:/Is/\?.*//'
}

add_remote() {
    url=$(plain_url "$1")
    case $url in '' | coppice:* | isx:*) return 1 ;; esac
    setting "remote.$1.url" "$url"
    setting "remote.$1.fetch" "+refs/heads/*:refs/remotes/$1/*"
}

# describe_remotes GIT-BRANCH writes $into/refs: origin's default git branch, and this one's upstream.
describe_remotes() {
    : >"$into/refs"
    has_origin=true
    add_remote origin || has_origin=false
    if [ -n "$missing" ]; then
        setting remote.origin.promisor true
        setting remote.origin.partialCloneFilter "$(user config remote.origin.partialCloneFilter || echo blob:none)"
    fi
    ! $has_origin || user for-each-ref --count=1 \
        --format='%(objectname) %(if)%(symref)%(then)%(symref)%(else)%(refname)%(end)' \
        refs/remotes/origin/HEAD 'refs/remotes/origin/mai[n]' 'refs/remotes/origin/maste[r]' >"$into/refs"
    cut -d ' ' -f 2 "$into/refs" >"$into/default"
    [ -n "$1" ] || return 0
    user for-each-ref --format='%(upstream) %(upstream:remotename) %(upstream:remoteref)' "refs/heads/$1" | {
        read -r upstream remote merge && [ "$upstream" != "${upstream#refs/remotes/}" ] &&
            id=$(user rev-parse -q --verify "$upstream") || exit 0
        if [ "$remote" = origin ]; then $has_origin; else add_remote "$remote"; fi || exit 0
        [ "$upstream" = "$(cat "$into/default")" ] || echo "$id $upstream" >>"$into/refs"
        setting "branch.$1.remote" "$remote"
        setting "branch.$1.merge" "$merge"
    }
}

# Writes $into/tips: that commit, and those of $into/refs.
list_tips() {
    { echo "$1" && cut -d ' ' -f 1 "$into/refs"; } >"$into/tips"
}

# reached_tags [COMMIT...] prints "ref ID NAME" for the tags of the tips' history, beyond those commits.
reached_tags() {
    { cat "$into/tips" && [ $# = 0 ] || printf '^%s\n' "$@"; } | writing_to "$store/objects" rev-list --stdin | awk '
        FILENAME != "-" { name = $2; if (!sub(/\^\{\}$/, "", name)) id[name] = $1; to[name] = $1; wanted[$1]; next }
        $1 in wanted { reached[$1] }
        END { for (name in id) if (to[name] in reached) print "ref", id[name], name }' "$into/all-tags" -
}

# A walk of a long history is most of a later branch's time. The last one's answer holds if the tags
# are the same, and the history has only gained commits that have none.
recall_tags() {
    [ "$into" = "$parcel/0" ] && cp "$store/tags" "$into/found" 2>/dev/null &&
        [ "$(head -n 1 "$into/found")" = "$1" ] || return
    # shellcheck disable=SC2046 # ids
    set -- $(sed -n 's/^tip //p' "$into/found")
    lost=$(sed 's/^/^/' "$into/tips" | writing_to "$store/objects" rev-list -1 --stdin "$@" 2>/dev/null) &&
        [ -z "$lost$(reached_tags "$@")" ]
}

find_tags() {
    reached_tags >"$into/reached"
    {
        echo "$1" && sed 's/^/tip /' "$into/tips" && cat "$into/reached"
        cut -d ' ' -f 2 "$into/reached" | user rev-list --objects --no-walk --filter=tree:0 --stdin |
            sed -n 's/\(.*\) .*/object \1/p'
    } >"$into/found"
    [ "$into" != "$parcel/0" ] || { cp "$into/found" "$store/tags.$$" && mv "$store/tags.$$" "$store/tags"; }
}

# Adds the tags of the tips' history to $into/refs, and lists their own objects in $into/tags.
describe_tags() {
    : >"$into/tags"
    user show-ref --tags -d >"$into/all-tags" || return 0
    digest=$(cat "$into/all-tags" "$git_folder/shallow" 2>/dev/null | sha256sum)
    recall_tags "$digest" || find_tags "$digest"
    sed -n 's/^ref //p' "$into/found" >>"$into/refs"
    sed -n 's/^object //p' "$into/found" >"$into/tags"
    rm -f "$into/all-tags" "$into/found" "$into/reached"
}

describe_sparseness() {
    [ "$(user config --bool core.sparseCheckout)" = true ] || return 0
    cat "$(user rev-parse --path-format=absolute --git-path info/sparse-checkout)" >"$into/sparse"
    user config --bool --default=false core.sparseCheckoutCone >"$into/cone"
}

# describe_lfs TREE... lists in $into/content what the checkout has for their pointers.
describe_lfs() {
    locate_lfs
    [ -d "$lfs" ] || user grep -q filter=lfs "$1" -- .gitattributes || return 0
    : >"$into/content"
    list_pointers user "$@" | while read -r path _; do
        if [ -f "$lfs/$path" ] && [ ! -L "$lfs/$path" ]; then echo "$path" >>"$into/content"; else echo "$path"; fi
    done >"$into/lacking"
    [ ! -s "$into/lacking" ] ||
        echo "note $(wc -l <"$into/lacking") of the Git LFS files are only pointers; \`git lfs pull\` in $checkout gets them"
}

# describe_submodules COMMIT PREFIX: those that the checkout has, and theirs in turn.
describe_submodules() {
    user ls-tree "$1" .gitmodules | grep -q . || return 0
    user ls-tree -r "$1" | sed -n 's/^160000 commit //p' | while IFS=$(printf '\t') read -r id path; do
        outer=$checkout checkout=$checkout/$path git_folder=
        if [ -e "$checkout/.git" ] && [ "$(realpath "$checkout")" = "$checkout" ] &&
            user rev-list --missing=allow-any --no-walk "$id" >/dev/null 2>&1; then
            (describe_submodule "$id" "$2$path")
        else
            echo "$2$path" >>"$parcel/absent"
        fi </dev/null
        checkout=$outer
    done
}

describe_submodule() {
    echo "$1 $2" >>"$parcel/submodules"
    into=$parcel/$(wc -l <"$parcel/submodules")
    mkdir "$into"
    locate_git
    echo "submodule $1 $2"
    echo "bytes $(du -sb "$git_folder/objects" | cut -f 1)"
    describe_lfs "$1^{tree}"
    describe_submodules "$1" "$2/"
}

wip_commit() (
    date="@$(user log -1 --no-show-signature --format=%ct "$base" --) +0000"
    export GIT_AUTHOR_NAME=Coppice GIT_AUTHOR_EMAIL=wip@coppice.invalid GIT_AUTHOR_DATE="$date"
    export GIT_COMMITTER_NAME=Coppice GIT_COMMITTER_EMAIL=wip@coppice.invalid GIT_COMMITTER_DATE="$date"
    user commit-tree --no-gpg-sign -p "$base" -m 'Uncommitted work' "$1"
)

# Writes the work tree and the index as commits. The first is the one that snapshot.sh would make.
describe_draft() (
    cp -p "$(user rev-parse --path-format=absolute --git-path index)" "$parcel/index"
    export GIT_INDEX_FILE="$parcel/index"
    staged=$(user write-tree 2>/dev/null) || fail "it has unresolved conflicts, which --dirty cannot bring"
    user add -u
    user ls-files -z --others --exclude-standard >"$parcel/others"
    grep -zv '/$' "$parcel/others" | user update-index --add --replace -z --stdin
    grep -z '/$' "$parcel/others" | tr '\0' '\n' | sed 's/^/note a repository within it did not come along: /'
    tree=$(user write-tree)
    [ "$tree" = "$(user rev-parse "$base^{tree}")" ] || { wip_commit "$tree" && wip_commit "$staged"; } >"$into/draft"
    user status --porcelain=v2 -uno | sed -En 's/^1 .. S(.M.|..U)( [^ ]+){5} /note uncommitted changes stayed in the submodule /p'
    rm "$parcel/index" "$parcel/others"
)

describe_content() {
    # shellcheck disable=SC2046 # ids
    describe_lfs "$base^{tree}" $(sed 's/$/^{tree}/' "$into/draft")
    describe_submodules "$(grep -m 1 . "$into/draft" || echo "$base")" ''
    [ ! -s "$parcel/absent" ] ||
        echo "note submodules that the checkout lacks stay empty: $(some "$(cat "$parcel/absent")")"
}

foresee() {
    into=$parcel/0
    mkdir -p "$into"
    : >"$into/draft"
    describe_content | grep '^note ' || :
}

gather() {
    into=$parcel/0
    mkdir -p "$into"
    locate_git
    is_first=$(store for-each-ref --count=1)
    {
        describe_remotes "$1"
        list_tips "$base"
        describe_tags
    } &
    remotes=$!
    describe_sparseness
    : >"$into/draft"
    [ $# = 1 ] || describe_draft
    progress=--all-progress
    keep_commit "$base" base
    progress=
    wait $remotes
    [ -n "$is_first" ] || echo "$pack" >"$parcel/whole"
    sed 1d "$into/tips" | cat - "$into/draft" >"$parcel/more"
    if [ -s "$parcel/more" ]; then
        # shellcheck disable=SC2046 # ids
        copy_history $(cat "$parcel/more")
        { sed 1d "$into/tips" | nl -w 1 -s ' ' | sed "s,^,update $refs/upstream-," &&
            sed -n "1s,^,update $refs/draft ,p" "$into/draft"; } | store update-ref --stdin
    fi
    describe_content
    echo "$missing" >"$parcel/shape"
    cat "$git_folder/shallow" "$into/sparse" "$into/cone" "$parcel/submodules" "$parcel"/*/lacking \
        2>/dev/null >>"$parcel/shape" || :
    [ ! -f "$into/content" ] || echo lfs >>"$parcel/shape"
    ! grep -q . "$parcel/shape" || echo "shape $(sha256sum <"$parcel/shape" | cut -c -32)"
}

# link_content FOLDER PATH
link_content() {
    [ -f "$1/$2" ] || return 0
    [ ! -L "$1/$2" ] || return 0
    mkdir -p "$into/lfs/${2%/*}"
    ln -sf "$1/$2" "$into/lfs/$2"
}

# Links the content that $into/content lists into the parcel, but for that of these trees.
add_lfs() {
    [ -f "$into/content" ] || return 0
    locate_lfs
    { [ $# = 0 ] || list_pointers user "$@"; } | cut -d ' ' -f 1 | comm -13 - "$into/content" |
        while read -r path; do link_content "$lfs" "$path"; done
}

# add_objects [KNOWN]: all that the revisions on stdin have beyond that commit, and the tags.
add_objects() {
    { cat && [ $# = 0 ] || echo "^$1"; } | list_objects >"$into/listed"
    [ "$kind $into" = "layer $parcel/0" ] || cat "$into/tags" >>"$into/listed"
    pack_listed "$into/objects" "$into/listed"
    rm "$into/listed"
    [ ! -s "$git_folder/shallow" ] || cat "$git_folder/shallow" >"$into/shallow"
}

add_submodules() {
    number=0 top=$checkout
    [ ! -f "$parcel/submodules" ] || while read -r line; do
        number=$((number + 1))
        (
            checkout=$top/${line#* } into=$parcel/$number git_folder=
            locate_git
            describe_remotes ''
            list_tips "${line%% *}"
            describe_tags
            add_objects <"$into/tips"
            add_lfs
        ) </dev/null
    done <"$parcel/submodules"
}

archive() {
    tar -C "$parcel" --owner=0 --group=0 --mode=u+rw,go=r,a+X -chf - .
    rm -rf "$parcel"/*/objects "$parcel"/*/lfs
}

send() {
    kind=$1 known=${2:-} into=$parcel/0
    locate_git
    # The pack that began the store has just this commit's history, and serves as it is.
    if [ -z "$known" ] && whole=$(cat "$parcel/whole" 2>/dev/null) && [ -f "$whole.pack" ]; then
        mkdir -p "$into/objects/pack"
        ln -s "$whole".* "$into/objects/pack"
        known=$base
    fi
    if [ "$kind" = layer ]; then echo "$base"; else cat "$into/tips" "$into/draft"; fi |
        add_objects ${known:+"$known"}
    add_lfs ${2:+"$2^{tree}"}
    [ "$kind" = cached ] || add_submodules
    archive
}

update() {
    kind=update into=$parcel/0
    trap 'rm -rf "$parcel"' EXIT
    mkdir -p "$into"
    : >"$into/tags"
    locate_lfs
    printf '%s\n' "$@" | add_objects "$base"
    if [ -d "$lfs" ] || [ -d "$store/lfs" ]; then
        : >"$into/content"
        list_pointers store "$@" --not "$base" | while read -r path _; do
            link_content "$lfs" "$path"
            link_content "$store/lfs" "$path"
        done
    fi
    archive
}

case $verb in
gather) gather "$@" ;;
foresee) foresee ;;
send) send "$@" ;;
update) update "$@" ;;
esac
