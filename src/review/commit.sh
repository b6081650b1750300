#!/bin/sh
# Runs on the host, before accept.sh. The commits that an accept makes: whose they are, what they
# say, and their signatures. $TOPIC is what the agent was asked, and $TRAILER a line to add; both may
# be empty. Each word_ function sets $words for a commit of $tree onto the one that it is given.
# shellcheck disable=SC2154,SC2034 # shared with the other parts

find_committer() {
    identity=$(user var GIT_COMMITTER_IDENT 2>/dev/null) ||
        refuse "git does not know who you are" "Set user.name and user.email with \`git config\`."
    GIT_COMMITTER_NAME=${identity%% <*} GIT_COMMITTER_EMAIL=${identity#*<}
    GIT_COMMITTER_EMAIL=${GIT_COMMITTER_EMAIL%%>*}
    export GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL
    export GIT_AUTHOR_NAME="$GIT_COMMITTER_NAME" GIT_AUTHOR_EMAIL="$GIT_COMMITTER_EMAIL"
    signs=$(user config --bool --default=false commit.gpgSign)
    [ -z "$DRY_RUN" ] || signs=false
}

# commit TREE -p PARENT... sets $result to a new commit, which says $words.
commit() {
    printf '%s\n' "$words" >"$work/words"
    [ -z "$TRAILER" ] ||
        store interpret-trailers --in-place --no-divider --if-exists addIfDifferent --trailer "$TRAILER" "$work/words"
    if ! $signs; then
        result=$(store commit-tree "$@" <"$work/words")
        return
    fi
    locate_git
    result=$(writing_to "$store/objects" commit-tree -S "$@" <"$work/words" 2>"$work/said") ||
        refuse "git cannot sign the commit: $(sed 's/^error: //' "$work/said" | grep . | head -n 3 | paste -s -d ' ')" \
            "Nothing was changed. A key with a passphrase must be in your ssh-agent or gpg-agent."
}

# Commits $tree onto $result, with that commit's author and message.
copy_commit() {
    words=$(field "$1" %B)
    GIT_AUTHOR_NAME=$(field "$1" %an) GIT_AUTHOR_EMAIL=$(field "$1" %ae) GIT_AUTHOR_DATE=$(field "$1" %ad)
    export GIT_AUTHOR_DATE
    commit "$tree" -p "$result"
    GIT_AUTHOR_NAME=$GIT_COMMITTER_NAME GIT_AUTHOR_EMAIL=$GIT_COMMITTER_EMAIL
    unset GIT_AUTHOR_DATE
}

mention_unsigned() {
    $signs || return 0
    count=$(store rev-list --header "$head" --not "$onto" "$base" | sed -z 's/\n\n.*//' | tr '\n' '\001' | grep -zcv "$(printf '\001')gpgsig" || :)
    [ "$count" = 0 ] ||
        echo "note the merge keeps $count of $name's commits unsigned; --rebase copies and signs each"
}

# use_draft TEXT, unless the user has given a message.
use_draft() {
    words=${message:-$1}
    [ -n "$message" ] || { echo 'message' && printf '%s\n' "$words" | sed 's/^/message /'; }
}

# Such as "Update a.c and b.c, add c.c".
describe_files() {
    store diff-tree -r -M --name-status "$1" "$tree" | awk -F '\t' '
        { verb = substr($1, 1, 1); sub(/.*\//, "", $NF); if (verb == "T") verb = "M"; names[verb, ++count[verb]] = $NF }
        function list(verb, all,    n) {
            n = count[verb]
            if (n > 2 || (!all && NR > 1)) return n (n > 1 ? " files" : " file")
            return names[verb, 1] (n > 1 ? " and " names[verb, 2] : "")
        }
        function sentence(all,    i, text) {
            split("M update A add R rename D remove", verbs, " ")
            for (i = 1; i < 8; i += 2)
                if (count[verbs[i]]) text = text (text ? ", " : "") verbs[i + 1] " " list(verbs[i], all)
            return toupper(substr(text, 1, 1)) substr(text, 2)
        }
        END { print NR ? length(sentence(1)) <= 72 ? sentence(1) : sentence(0) : "Update" }'
}

word_rest() {
    words=$(describe_files "$1")
}

# For work that no commit of the agent's describes. The first of it is what the agent was asked for.
word_changes() {
    if [ -n "$TOPIC" ] && [ "$head" = "$origin" ] && [ -z "$taken" ] && [ "$how" != part ]; then
        use_draft "$TOPIC"
    else
        use_draft "$(describe_files "$1")"
    fi
}

# From the commits in $work/sources. The one that changes most lines gives the subject.
word_squash() {
    [ "$state" = "$head" ] || sed -i "/$state/d" "$work/sources"
    case $(wc -l <"$work/sources") in
    0) word_changes "$1" ;;
    1) use_draft "$(field "$(cat "$work/sources")" %B | head -c 20000)" ;;
    *) use_draft "$(main_subject && echo && head -n 100 "$work/sources" |
        store log --stdin --no-walk=unsorted --format='* %s%w(0,2,2)%+b' | sed 's/ *$//' | head -c 20000)" ;;
    esac
}

main_subject() {
    field "$(head -n 100 "$work/sources" | store log --stdin --no-walk=unsorted --format=%H --numstat | awk '
        NF == 1 { id = $1; if (!best) best = id }
        NF > 1 && (lines[id] += $1 + $2) > lines[best] { best = id }
        END { print best }')" %s | cut -c -300
}

word_merge() {
    use_draft "$(echo "Merge $name" && echo && store log -100 --reverse --no-merges --format='* %s' "$tip" --not "$onto" |
        cut -c -300)"
}
