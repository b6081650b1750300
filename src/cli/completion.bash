# shellcheck shell=bash
# Completions for Coppice. To load them by hand: source <(coppice completion bash)
_coppice() {
    # The line itself, because bash also cuts words at = and :.
    local line=${COMP_LINE:0:COMP_POINT} words offer kind lead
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
        compopt -o filenames
        mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen "$kind" -- "$2")
    fi
    [[ ${COMPREPLY[0]:-} != *[:=] ]] || compopt -o nospace
}
complete -F _coppice @PROGRAM@
