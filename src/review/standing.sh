#!/bin/sh
# Runs on the host, after the shared parts. Says how the live branches of a checkout stand.
# standing COMMIT, with a line "KEY BASE FROM STATE" on stdin for each branch. It prints:
#     KEY behind COUNT
#     KEY conflict PATH     with the checkout's COMMIT
#     KEY clash OTHER-KEY
# Answers are kept in the store for an hour, so that only the branches that have changed cost time.
# shellcheck disable=SC2154,SC2034 # shared with the other parts
onto=$1 kept=$store/standing
mkdir -p "$kept"
find "$kept" -type f \( -mmin +50 -o ! -name "$onto*" \) -delete
need_commit "$onto"

# Writes $file: the tree of the checkout with the work, the answers, and the paths that it changes.
judge() {
    merge_work "$onto" "$from" "$state" || tree=$(merge_preferring "$start" "$state" "$onto")
    {
        echo "tree $tree"
        [ -z "$conflicts" ] && [ "$tree" = "$(tree_of "$state")" ] ||
            echo "behind $(store rev-list --count "$onto" --not "$state" "$base")"
        printf '%s\n' "$conflicts" | head -n 20 | sed -n 's/^./conflict &/p'
        changed "$onto" "$tree" | sed 's/^/path /'
    } >"$file.$$"
    mv "$file.$$" "$file"
}

while read -r key base from state; do
    refs=refs/coppice/$key file=$kept/$onto-$key-$from-$state
    [ -f "$file" ] || judge </dev/null
    echo "$key $file"
done >"$kept/list-$$"

# Only branches that change the same file can clash.
awk '{
    key = $1; file = substr($0, length(key) + 2)
    while ((getline line < file) > 0)
        if (line ~ /^tree /) tree[key] = substr(line, 6)
        else if (line !~ /^path /) print key, line
        else {
            for (i = split(changers[line], others, " "); i > 0; i--)
                if (!seen[key, others[i]]++) print key, "pair", others[i], tree[key], tree[others[i]]
            changers[line] = changers[line] " " key
        }
    close(file)
}' "$kept/list-$$" | while read -r key kind rest; do
    [ "$kind" = pair ] || { printf '%s\n' "$key $kind $rest" && continue; }
    # shellcheck disable=SC2086 # a key and two ids
    set -- $rest
    file=$kept/$onto-$2-$3
    [ -f "$file" ] || { merge_change "$onto" "$2" "$3" </dev/null || :; printf %s "$conflicts" >"$file"; }
    [ ! -s "$file" ] || printf '%s\n' "$key clash $1" "$1 clash $key"
done
rm -f "$kept/list-$$"
