//! The completions, man pages and module file of the installed tree, read by their own programs.

use std::fs;
use std::os::unix::fs::symlink;

use partitur_tests::{Scratch, tree};

/// The output of a script that finds the tree in `$TREE`.
fn output_of(shell: &str, script: &str) -> String {
    let scratch = Scratch::new();
    let command = scratch.command(shell).env("HOME", scratch.path());
    command.env("TREE", tree()).args(["-c", script]).ok().stdout
}

/// What is typed, and what a shell then offers.
const COMPLETIONS: [(&str, &str); 6] = [
    ("rep", "report"),
    ("run --tra", "--trace"),
    ("report --format js", "json"),
    ("run -o out --trace scorep-conf", "scorep-config"),
    ("cc --noco", "--nocompiler"),
    ("cc --nouser scorep-conf", "scorep-config"),
];

#[test]
fn bash_completes_commands_options_and_programs() {
    // Where nothing is offered, bash lists files.
    let files = [("report ", ""), ("run ./app ", ""), ("run ./app --tra", "")];
    for (typed, offered) in COMPLETIONS.into_iter().chain(files) {
        let script = format!(
            r#"
            . "$TREE/share/bash-completion/completions/partitur"
            COMP_WORDS=(partitur {typed}'') COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            function=$(complete -p partitur | sed 's/.*-F //')
            $function "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo $COMPREPLY"#
        );
        assert_eq!(output_of("bash", &script).trim(), offered, "{typed}");
    }
}

#[test]
fn fish_completes_commands_options_and_programs() {
    for (typed, offered) in COMPLETIONS {
        let script = format!(
            "set -p fish_complete_path $TREE/share/fish/vendor_completions.d
            complete -C 'partitur {typed}' | head -1 | cut -f1"
        );
        assert_eq!(output_of("fish", &script).trim(), offered, "{typed}");
    }
}

#[test]
fn zsh_finds_and_parses_its_function() {
    let script = r#"
        fpath=($TREE/share/zsh/site-functions $fpath)
        autoload compinit && compinit -u -D && autoload +X _partitur && echo $_comps[partitur]"#;
    assert_eq!(output_of("zsh", script), "_partitur\n");
}

#[test]
fn man_finds_the_pages_beside_the_command() {
    for (page, word) in [
        ("partitur", "SCOREP_ENABLE_TRACING"),
        ("partitur-run", "--trace"),
        ("partitur-cc", "--nocompiler"),
    ] {
        let script = format!("unset MANPATH; LC_ALL=C MANWIDTH=200 man --warnings {page} 2>&1");
        let text = output_of("sh", &script);
        assert!(text.contains(word) && !text.contains("troff:"), "{text}");
    }
}

#[test]
fn the_module_loads_and_unloads_also_through_a_link() {
    let (site, modules) = (Scratch::new(), tree().join("share/modulefiles"));
    let file = modules.join("partitur").join(env!("CARGO_PKG_VERSION"));
    fs::create_dir(site.join("partitur")).unwrap();
    symlink(file, site.join("partitur/1")).unwrap();
    for folder in [&modules, site.path()] {
        let script = format!(
            r#"
            PATH=/usr/bin:/bin; . /usr/share/modules/init/bash; module use '{}'
            module load partitur && test "$(command -v scorep)" -ef "$TREE/bin/scorep" &&
            pkg-config --exists partitur && module unload partitur && echo $PATH"#,
            folder.display()
        );
        assert_eq!(output_of("bash", &script), "/usr/bin:/bin\n");
    }
}
