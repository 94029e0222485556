//! Names and lines, and filters that go by them.

use std::fs;

use partitur_tests::{Scratch, program_source};

use super::{BUILDS, below, build, record, shell};

fn line_of(text: &str) -> i64 {
    let source = fs::read_to_string(program_source("functions/calls.c")).unwrap();
    source.lines().position(|line| line.contains(text)).unwrap() as i64 + 1
}

#[test]
fn builds_in_two_places_and_at_fixed_addresses_give_the_same_regions() {
    let scratch = Scratch::new();
    shell(
        &scratch,
        r#"mkdir -p a/src b/src; cp "$SOURCES/calls.c" a/src; cp a/src/calls.c b/src
           (cd a; scorep --user gcc -O2 src/calls.c -o app)
           (cd b; partitur cc clang -O2 -fno-pie -no-pie $PWD/src/../src/calls.c -o app)
           partitur run -o experiment sh -c 'a/app plain; b/app plain'"#,
    );
    let profile = scratch.profile();
    let nap = profile.nodes.iter().filter(|node| node.region == "nap");
    let nap: Vec<_> = nap
        .map(|node| (&*node.file, node.line, &*node.paradigm, node.visits()))
        .collect();
    assert_eq!(
        nap,
        [("src/calls.c", line_of("FUNCTION nap"), "compiler", 2)]
    );
    assert_eq!(profile.node("main").line, line_of("int main"));
}

#[test]
fn fortran_procedures_have_their_names() {
    let scratch = Scratch::new();
    let app = build(&scratch, "gfortran -fno-inline", "procedures.f90");
    assert_eq!(scratch.measure(app).ok().stdout, "10000.0\n");
    assert_eq!(
        below(&scratch.profile(), "main/MAIN__/solve"),
        "1, /step 5000, /step/grid::relax 5000"
    );
}

#[test]
fn plugins_keep_their_names_after_they_are_unloaded() {
    for compiler in BUILDS {
        let scratch = Scratch::new();
        build(&scratch, compiler, "calls.c");
        let script = format!(
            r#"for name in first__ second_ deleted; do
                 partitur cc {compiler} -O2 -shared -fPIC -DNAME=$name "$SOURCES/plugin.c" -o $name.so
               done"#
        );
        shell(&scratch, &script);
        let profile = record(
            &scratch,
            "plugins ./first__.so ./second_.so ./first__.so ./deleted.so",
        );
        assert_eq!(
            below(&profile, "main/plugins/run"),
            "4, /deleted 1, /first__ 2, /second_ 1",
            "{compiler}"
        );
        assert_eq!(profile.node("main/plugins/run/second_").line, 3);
    }
}

#[test]
fn a_stripped_program_is_named_by_its_debug_file_or_else_warned_about() {
    let scratch = Scratch::new();
    let app = build(&scratch, "gcc", "calls.c");
    shell(
        &scratch,
        "objcopy --only-keep-debug --compress-debug-sections app app.debug
         strip app; objcopy --add-gnu-debuglink=app.debug app
         mkdir .debug; mv app.debug .debug",
    );
    assert_eq!(
        record(&scratch, "plain").node("main/plain/nap").line,
        line_of("FUNCTION nap")
    );

    // The debug file of another build must not lend its names.
    shell(
        &scratch,
        r#"gcc -g -shared -DNAME=other "$SOURCES/plugin.c" -o .debug/app.debug"#,
    );
    let done = scratch.measure(app).arg("plain").ok();
    assert!(done.stderr.contains("/app is stripped"), "{done}");
    let profile = scratch.profile();
    assert!(profile.attributes["partitur::warning::unnamed_regions"].contains("stripped"));
    assert!(
        profile.nodes[1..]
            .iter()
            .all(|node| node.region.starts_with("app+0x"))
    );
}

#[test]
fn filters_and_selections_go_by_names_symbols_and_files() {
    for compiler in ["g++", "clang++"] {
        let scratch = Scratch::new();
        let app = build(&scratch, compiler, "exceptions.cpp");
        let with = |setting, rules: &str| {
            let run = scratch
                .measure(&app)
                .env(setting, scratch.write("rules", rules));
            assert_eq!(run.ok().stderr, "");
            below(&scratch.profile(), "")
        };
        let filtered = |rules| with("SCOREP_FILTERING_FILE", rules);
        assert_eq!(
            filtered(
                "SCOREP_REGION_NAMES_BEGIN EXCLUDE *middle* *Guard* EXCLUDE MANGLED _ZN3app5roomyEv SCOREP_REGION_NAMES_END"
            ),
            "main 1, main/app::thrower(int) 3, main/caught 3"
        );
        assert_eq!(
            filtered(
                "SCOREP_FILE_NAMES_BEGIN EXCLUDE */functions/exceptions.cpp SCOREP_FILE_NAMES_END"
            ),
            ""
        );
        let selected = with("SCOREP_SELECTIVE_CONFIG_FILE", "app::roomy() 1\n");
        assert!(
            selected.ends_with("app::roomy() 1") && !selected.contains("thrower"),
            "{selected}"
        );
    }
}

#[test]
fn the_functions_that_openmp_constructs_become_are_left_out() {
    let scratch = Scratch::new();
    scratch.write(
        "team.c",
        "volatile int sink; __attribute__((noinline)) void work(void) { sink++; }
         int main(void) { _Pragma(\"omp parallel num_threads(2)\") work(); }",
    );
    shell(
        &scratch,
        "partitur cc --noopenmp gcc -O2 -fopenmp team.c -o app",
    );
    scratch
        .measure(scratch.join("app"))
        .env("OMP_WAIT_POLICY", "passive")
        .ok();
    let profile = scratch.profile();
    let functions = profile
        .nodes
        .iter()
        .filter(|node| node.paradigm == "compiler");
    assert!(
        functions
            .clone()
            .all(|node| ["main", "work"].contains(&&*node.region))
    );
    assert_eq!(profile.visits("work"), 2);
}

#[test]
fn an_unknown_compiler_gets_no_hooks_and_a_note() {
    let scratch = Scratch::new();
    let line = ["cc", "echo", "a.o"];
    let done = scratch.command("partitur").args(line).ok();
    assert!(
        done.stdout.starts_with("a.o -L") && done.stderr.contains("echo has no hooks"),
        "{done}"
    );
}

#[test]
fn reading_names_does_not_call_the_programs_allocator() {
    let scratch = Scratch::new();
    let app = build(&scratch, "gcc", "allocator.c");
    let filter = scratch.write(
        "filter",
        "SCOREP_FILE_NAMES_BEGIN EXCLUDE *.h SCOREP_FILE_NAMES_END",
    );
    scratch
        .measure(app)
        .env("SCOREP_FILTERING_FILE", filter)
        .ok();
    assert_eq!(scratch.profile().node("main/malloc/refill").visits(), 1);
}
