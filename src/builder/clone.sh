#!/bin/sh
# Runs as agentuser in a build, and fetches repositories and skills.
# clone.sh url PATH BRANCH URL DEPTH | bundle PATH BRANCH | prime PATH '' SCRIPT
# clone.sh skills SUBFOLDER NAME SOURCE-NAME [URL REVISION]
set -eu
verb=$1 path=$2 name=$3
export GIT_TERMINAL_PROMPT=0

make_work() {
    work=$(mktemp -d /var/tmp/clone.XXXXXX)
    trap 'rm -rf "$work"' EXIT
}

# A descendant's repository replaces its ancestor's.
make_room() {
    [ ! -e "$path/.git" ] || sudo rm -rf "$path"
    mkdir -p "$path" 2>/dev/null || sudo install -d -o agentuser -g agentuser "$path"
}

case $verb in
url)
    make_room
    git clone ${name:+--branch "$name"} ${5:+--depth "$5"} -- "$4" "$path"
    ;;
bundle)
    make_work
    make_room
    cat >"$work/bundle"
    git clone -q ${name:+--branch "$name"} "$work/bundle" "$path"
    cd "$path"
    git fetch -q --update-head-ok origin '+refs/heads/*:refs/heads/*'
    git remote remove origin
    git config receive.denyCurrentBranch updateInstead
    ;;
prime)
    cd "$path"
    exec bash -c "$4"
    ;;
skills)
    make_work
    top=$work/${4%.git}
    mkdir -p "$top"
    if [ $# -gt 4 ]; then
        git init -q "$top"
        # Not every server can leave the history out.
        git -C "$top" fetch -q --depth 1 -- "$5" "$6" 2>/dev/null ||
            git -C "$top" fetch -q -- "$5" "$6"
        git -C "$top" checkout -q FETCH_HEAD
    else
        tar --extract --file - --directory "$top"
    fi
    rm -rf "$top/.git"
    mkdir -p ~/.agents/skills ~/.claude/skills
    find "$top/$path" -name SKILL.md >"$work/.found"
    count=0
    while IFS= read -r file; do
        skill=$(basename "$(dirname "$file")")
        [ -z "$name" ] || [ "$name" = "$skill" ] || continue
        rm -rf ~/.agents/skills/"$skill" ~/.claude/skills/"$skill"
        cp -R "$(dirname "$file")" ~/.agents/skills/"$skill"
        ln -s "../../.agents/skills/$skill" ~/.claude/skills/"$skill"
        count=$((count + 1))
    done <"$work/.found"
    [ $count != 0 ] || {
        echo "$4 has no ${name:+$name/}SKILL.md" >&2
        exit 1
    }
    ;;
esac
