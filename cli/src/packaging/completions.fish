complete -c partitur -n "__fish_partitur_using_subcommand run cc" -a "(__fish_complete_subcommand --fcs-skip=2 -o --output)"
