# shellcheck shell=bash
# Completions for Coppice. To load them by hand: source <(coppice completion bash)
_coppice() {
    # The line itself, because bash also cuts words at = and :.
    local line=${COMP_LINE:0:COMP_POINT} words offer kind lead files
    read -ra words <<<"$line"
    [[ $line != *[[:space:]] ]] || words+=("")
    lead=${words[-1]%"$2"}
    COMPREPLY=()
    while IFS=$'\t' read -r offer _; do
        case $offer in
        :files) kind=-f ;;
        :folders) kind=-d ;;
        *)
            printf -v offer %q "${offer#"$lead"}"
            COMPREPLY+=("$offer")
            ;;
        esac
    done < <("${words[0]/#\~/$HOME}" __complete -- "${words[@]:1}" 2>/dev/null)
    if [[ ${kind:-} ]]; then
        mapfile -t files < <(compgen "$kind" -- "$2")
        # With that option bash does the quoting, of a branch's colon too.
        ((${#files[@]} == 0)) || compopt -o filenames
        COMPREPLY+=("${files[@]}")
    fi
    [[ ${COMPREPLY[0]:-} != *[:=] ]] || compopt -o nospace
}
complete -F _coppice @PROGRAM@
