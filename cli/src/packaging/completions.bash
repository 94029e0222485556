
# The function above knows the options. This one also knows programs, and leaves files to bash.
_partitur_line() {
    local program=2
    COMPREPLY=()
    if ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[1]} = run || ${COMP_WORDS[1]} = cc ]]; then
        while [[ ${COMP_WORDS[program]-} = -* ]]; do
            [[ ${COMP_WORDS[program]} = -o || ${COMP_WORDS[program]} = --output ]] && ((program++))
            ((program++))
        done
        if ((COMP_CWORD == program)); then
            compopt -o filenames
            mapfile -t COMPREPLY < <(compgen -c -- "$2")
        fi
        ((COMP_CWORD >= program)) && return
    fi
    _partitur "$@"
    # Options would hide the files, so they come only after a dash.
    if ((COMP_CWORD > 1)) && [[ $2 != -* && ${COMPREPLY[0]-} = -* ]]; then
        COMPREPLY=()
    fi
}
complete -F _partitur_line -o bashdefault -o default partitur
