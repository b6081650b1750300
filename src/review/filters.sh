#!/bin/sh
# Runs on the host, before accept.sh. A branch has none of the checkout's filters,
# such as git-crypt's, but for LFS's. So it sees those files in their stored form, and what it writes there
# is unfiltered. These functions run the checkout's clean filter on it, or refuse by name.
# Paths are as git quotes them, one on each line.
# shellcheck disable=SC2154,SC2034 # shared with the other parts

tab=$(printf '\t')

# Files that these store cannot be edited in that form, nor do without the filter.
is_opaque() {
    case $1 in lfs | sops | *crypt*) ;; *) false ;; esac
}

is_defined() {
    user config "filter.$1.clean" >/dev/null || user config "filter.$1.process" >/dev/null
}

# Turns the output of `git check-attr filter` into "DRIVER<tab>PATH".
read_drivers() {
    sed -n -E -e '/: filter: (unspecified|unset|set)$/d' -e 's/^(.*): filter: ([^ ]+)$/\2\t\1/p'
}

# Writes $work/filters, for those of the paths on stdin that have a filter, and $work/known, which
# has every content that the user has committed at them.
find_filters() {
    user check-attr --stdin filter >"$work/attributes"
    read_drivers <"$work/attributes" | sort -u >"$work/filters"
    [ -s "$work/filters" ] || return 0
    { printf '%s\n' "$onto" "$given" -- && sed 's/^[^\t]*\t/:(literal)/' "$work/filters"; } |
        store log --stdin --full-history --format= --raw --no-abbrev --no-renames >"$work/known"
    [ -f "$work/given" ] || store ls-tree -r "$given" >"$work/given"
}

# Of git's raw diff on stdin, prints "MODE ID DRIVER PATH" for each plain file with a filter.
list_filtered() {
    awk -F '\t' 'NR == FNR { driver[$2] = $1; next }
        split($1, entry, " ") && entry[2] ~ /^100/ && $2 in driver {
            print entry[2] "\t" entry[4] "\t" driver[$2] "\t" $2 }' "$work/filters" -
}

# clean ID DRIVER PATH sets $stored to the filter's output, which is then in both repositories.
clean() {
    stored=$(store cat-file blob "$1" |
        user -c "filter.$2.required=true" hash-object -w --stdin --path="$3" 2>"$work/said") ||
        refuse "the checkout's $2 filter failed on $3: $(head -n 1 "$work/said")" "Nothing was changed."
    user cat-file blob "$stored" | store hash-object -w --stdin >/dev/null
}

# is_stored ID DRIVER PATH: the content came from the user, at this path or another with that filter.
is_stored() {
    grep -F " $1 " "$work/known" | cut -f 2 | grep -qxF -e "$3" ||
        grep -F " $1$tab" "$work/given" | cut -f 2 | user check-attr --stdin filter | read_drivers |
        cut -f 1 | grep -qxF -e "$2"
}

# stored_form ID DRIVER PATH sets $stored to what the checkout would commit for that content.
stored_form() {
    # Remembered, since a filter need not give the same output twice.
    stored=$(grep -m 1 -F -e "$1$tab$3$tab" "$work/cleaned" | cut -f 3)
    [ -z "$stored" ] || return 0
    stored=$1
    ! is_stored "$@" || return 0
    by_hand="Nothing was changed. Accept the other files by name, and bring this one with \`coppice cp\`."
    if ! is_defined "$2"; then
        ! is_opaque "$2" || refuse "$3 needs the $2 filter, which is not set up in $checkout" \
            "Nothing was changed. Install or unlock it, or accept the other files by name."
        return 0
    fi
    [ "$2" != lfs ] || ! has_content "$1" || return 0
    case $3 in \"*) refuse "cannot run the $2 filter on a file named $3" "$by_hand" ;; esac
    if old=$(store rev-parse -q --verify "$given:$3"); then
        is_opaque "$2" || clean "$old" "$2" "$3"
        if is_opaque "$2" || [ "$stored" != "$old" ]; then
            refuse "$name changed $3 without its content: it had only what the $2 filter stores" "$by_hand"
        fi
    fi
    clean "$@"
    [ "$2" != lfs ] || [ "$stored" != "$1" ] || [ "$(store cat-file -s "$1")" = 0 ] ||
        refuse "$3 is an LFS pointer, whose content is only in $name" "$by_hand"
    printf '%s\t%s\t%s\n' "$1" "$3" "$stored" "$stored" "$3" "$stored" >>"$work/cleaned"
}

# filter_tree TREE sets $filtered to it, with the paths in $work/filters in their stored form.
filter_tree() {
    filtered=$1
    [ -s "$work/filters" ] || return 0
    store diff-tree -r "$given" "$1" | list_filtered >"$work/entries"
    : >"$work/edits"
    while IFS=$tab read -r mode id driver path; do
        stored_form "$id" "$driver" "$path"
        printf '%s %s\t%s\n' "$mode" "$stored" "$path" >>"$work/edits"
    done <"$work/entries"
    filtered=$(edit_tree "$1" <"$work/edits")
}

# No commit that the checkout would gain may hold unfiltered content, whatever later commits do.
check_history() {
    store log --diff-merges=first-parent --format= --raw --no-abbrev --no-renames "$result" --not "$onto" \
        >"$work/history"
    cut -s -f 2 "$work/history" | find_filters
    [ -s "$work/filters" ] || return 0
    list_filtered <"$work/history" | sort -u >"$work/entries"
    while IFS=$tab read -r mode id driver path; do
        stored_form "$id" "$driver" "$path"
        [ "$stored" = "$id" ] ||
            refuse "the commits of $name hold $path as it is before the checkout's $driver filter" \
                "Nothing was changed. --squash and --cherry-pick apply the filter."
    done <"$work/entries"
}

# A filter that the work itself turns on is not the checkout's yet, so nothing has applied it.
check_new_filters() {
    grep -qE '(^|/)\.gitattributes"?$' "$work/changed" || return 0
    GIT_INDEX_FILE=$work/index store read-tree "$result"
    store diff-tree -r --name-only --diff-filter=d "$onto" "$result" | grep -vE '(^|/)\.gitattributes$' |
        GIT_INDEX_FILE=$work/index store check-attr --cached --stdin filter | read_drivers | sort |
        comm -23 - "$work/filters" >"$work/entries"
    while IFS=$tab read -r driver path; do
        [ "$driver" != lfs ] || ! has_content "$result:$path" || continue
        ! is_defined "$driver" || refuse "the work puts $path under the $driver filter" \
            "Nothing was changed. Accept its .gitattributes first, and then the rest."
    done <"$work/entries"
}

# A file that was moved out from under a filter would stay in its stored form for good.
check_moves() {
    store diff-tree -r -M100% --diff-filter=R --name-status "$onto" "$result" | cut -f 2,3 >"$work/moves"
    [ -s "$work/moves" ] || return 0
    tr '\t' '\n' <"$work/moves" | user check-attr --stdin filter | read_drivers >"$work/drivers"
    awk -F '\t' 'FILENAME == ARGV[1] { driver[$2] = $1; next }
        driver[$1] != "" && driver[$1] != driver[$2] { print driver[$1] "\t" $0 }' \
        "$work/drivers" "$work/moves" >"$work/entries"
    while IFS=$tab read -r driver old path; do
        ! is_opaque "$driver" || [ "$(store cat-file -s "$result:$path")" = 0 ] ||
            refuse "$name moved $old to $path without its content: it had only what the $driver filter stores" \
                "Nothing was changed. Accept the other files by name, and move this one yourself."
    done <"$work/entries"
}
