//! What the commands print, and how they fail.

use partitur_tests::{Scratch, tree};

use super::shell;

/// What `scorep` adds to a compiler's line, with `P` for the prefix, and its note.
fn added(options: &str, line: &str) -> (String, String) {
    let shown = shell(
        &Scratch::new(),
        &format!("scorep --dry-run {options} {line}"),
    );
    let prefix = tree().canonicalize().unwrap().display().to_string();
    let mut given = line.split(' ').peekable();
    let words = shown.stdout.split_whitespace();
    let added: Vec<_> = words
        .filter(|word| given.next_if_eq(word).is_none())
        .collect();
    assert_eq!(given.next(), None);
    let added = added.join(" ").replace(&prefix, "P");
    (added.replace('\'', ""), shown.stderr)
}

#[test]
fn each_step_gets_only_the_flags_that_it_uses() {
    let compile = "-IP/include -IP/include/scorep -DSCOREP_USER_ENABLE";
    let link = "-LP/lib -Wl,-rpath,P/lib -Wl,--push-state,--no-as-needed,-Bdynamic -lpartitur -Wl,--pop-state";
    for (line, expected) in [
        ("gcc -c a.c -o a.o", compile),
        ("gcc -E -x c -", compile),
        ("gcc -MM a.c", compile),
        ("g++ common.hpp -o common.hpp.gch", compile),
        ("gcc -MD a.c -o a", &format!("{compile} {link}")),
        ("gcc a.o libb.so.1 -o a.c", link),
        ("gcc -o a -la", link),
        ("nvcc a.o", &link.replace("-Wl,", "-Xlinker=")),
        ("xlf90_r -c a.F90", &compile.replace("-DS", "-WF,-DS")),
        ("gcc -r a.o b.o -o c.o", ""),
        ("gcc -v", ""),
        ("ccache gcc --version", ""),
        ("gcc a.c -o", ""),
    ] {
        assert_eq!(added("--user --nocompiler", line).0, expected, "{line}");
    }
}

#[test]
fn options_that_ask_for_nothing_missing_are_silent() {
    let options = "--user --nocompiler --nopomp --noopenmp --nokokkos --nocuda --nohip --noopencl \
        --noopenacc --nomemory --nopdt --nocobi --noonline-access --nopreprocess --preprocess \
        --noopari --opari=--omp-tpd --io=none --mpp=none --thread=pthread --mutex=pthread:wrap \
        --keep-files --no-as-needed --dynamic --disable-preprocessing --instrument-filter=f --verbose=0";
    assert_eq!(added(options, "mpicc -fopenmp a.c").1, "");
    let checked = shell(
        &Scratch::new(),
        &format!("scorep-config {}", options.replace("--verbose=0", "")),
    );
    assert_eq!(checked.stdout + &checked.stderr, "");
}

#[test]
fn everything_missing_shares_one_line_at_link_time() {
    let options = "--user --nocompiler --io=runtime:posix --opencl:runtime --libwrap=linktime:fftw --cuda --cuda";
    assert_eq!(added(options, "mpicc -fopenmp -c a.c").1, "");
    let silencers = "--nocuda --noopencl --nolibwrap";
    assert_eq!(
        added(options, "mpicc -fopenmp a.o").1,
        format!(
            "partitur: not supported, and so not recorded: \
             CUDA, OpenCL, wrapped libraries. \
             To drop this note: {silencers}\n"
        )
    );
    assert_eq!(
        added(&format!("{options} {silencers}"), "mpicc -fopenmp a.o").1,
        ""
    );
}

#[test]
fn a_static_link_says_that_it_lacks_openmp() {
    let note = added("--static", "gcc -fopenmp a.o").1;
    assert!(note.contains("OpenMP constructs with the static"), "{note}");
}

#[test]
fn mistakes_fail_and_name_their_cause() {
    for (line, cause) in [
        ("scorep --nocompilr gcc a.c", "did you mean --nocompiler?"),
        ("scorep --thread=tbb gcc a.c", "choose --thread=none"),
        ("scorep --user", "name a compiler"),
        ("scorep no-such-cc a.c", "cannot run no-such-cc"),
        ("scorep-config --cflgas", "did you mean --cflags?"),
        ("scorep-wrapper --create gcc", "File exists"),
        (
            "scorep-wrapper --create /usr/bin/gcc",
            "without a directory",
        ),
        ("scorep-score profile.cubex", "cannot open profile.cubex"),
    ] {
        let failed = Scratch::new().command("sh").args(["-c", line]).run();
        assert!(
            failed.status.code() == Some(1) && failed.stderr.contains(cause),
            "{failed}"
        );
        assert_eq!(failed.stderr.lines().count(), 1, "{failed}");
    }
}

#[test]
fn a_created_wrapper_passes_flags_and_status_on() {
    let scratch = Scratch::new();
    scratch.write("bin/mycc", "#!/bin/sh\nprintf '%s|' \"$@\"; echo; exit 3\n");
    let called = shell(
        &scratch,
        r#"chmod +x bin/mycc; PATH=$PWD/bin:$PATH
           scorep-wrapper --create mycc bin
           export SCOREP_WRAPPER_COMPILER_FLAGS='-DA="x"  -O2' SCOREP_WRAPPER_INSTRUMENTER_FLAGS=--user
           SCOREP_WRAPPER=OFF scorep-mycc -c 'a b.c' || echo $?
           scorep-mycc -c 'a b.c' || echo $?"#,
    );
    assert!(
        called
            .stdout
            .starts_with("-c|a b.c|\n3\n-DA=\"x\"|-O2|-c|a b.c|-I"),
        "{called}"
    );
    assert!(
        called.stdout.ends_with("|-DSCOREP_USER_ENABLE|\n3\n"),
        "{called}"
    );
}

#[test]
fn scripts_find_what_they_look_for() {
    let scratch = Scratch::new();
    let version = shell(&scratch, "scorep --version").stdout;
    assert!(
        version.starts_with("Score-P 9.0 ") && version.contains("partitur"),
        "{version}"
    );
    shell(
        &scratch,
        "scorep-info config-summary | grep 'Link mode:.*shared=yes'
         scorep-info config-summary | grep 'Pthread support: *yes'
         scorep-info config-vars | grep -x SCOREP_ENABLE_TRACING
         scorep-info config-vars --full | grep -x SCOREP_CUDA_ENABLE
         SCOREP_TOTAL_MEMORY=1k scorep-info config-vars --values | grep -x SCOREP_TOTAL_MEMORY=1024
         scorep-config --adapter-init | gcc -pedantic -Werror -x c -c -
         test -f \"$(scorep-config --preload-libs)\"",
    );
}

#[test]
fn settings_shows_values_and_checks_the_filter() {
    let scratch = Scratch::new();
    scratch.write("filter", "\nEXCLUDE *\n");
    let shown = shell(
        &scratch,
        "PARTITUR_ENABLE_TRACING=yes SCOREP_VERBOS=1 SCOREP_FILTERING_FILE=filter partitur settings || echo status $?",
    );
    assert!(shown.stdout.ends_with("status 1\n"), "{shown}");
    assert!(
        shown
            .stdout
            .contains("\nSCOREP_ENABLE_TRACING=true  (default: false)\n"),
        "{shown}"
    );
    assert!(
        shown.stderr.contains("did you mean SCOREP_VERBOSE?"),
        "{shown}"
    );
    assert!(
        shown.stderr.contains("line 2: found \"EXCLUDE\""),
        "{shown}"
    );
}
