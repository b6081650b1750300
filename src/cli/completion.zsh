#compdef @PROGRAM@
# Completions for Coppice. To load them by hand, after compinit: source <(coppice completion zsh)
_coppice() {
    local line word described ret=1
    local -a whole partial lines
    lines=(${(f)"$(${~words[1]} __complete -- "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"})
    for line in $lines; do
        word=${line%%$'\t'*}
        described=${word//:/\\:}
        [[ $line != *$'\t'* ]] || described+=:${line#*$'\t'}
        case $word in
        :files | :folders) ;;
        *[:=]) partial+=($described) ;;
        *) whole+=($described) ;;
        esac
    done
    _describe -t words word whole -- partial -S '' && ret=0
    compset -P '--*='
    (( ${lines[(Ie):files]} )) && _files && ret=0
    (( ${lines[(Ie):folders]} )) && _files -/ && ret=0
    return ret
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
    _coppice "$@"
else
    compdef _coppice @PROGRAM@
fi
