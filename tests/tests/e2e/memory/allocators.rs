//! C++'s operators, other allocators, and AddressSanitizer.

use partitur_tests::library;

use super::*;

/// Runs a program with `allocator` loaded before the library, or after it.
fn beside(scratch: &Scratch, allocator: &str, is_first: bool, program: &Path) -> Run {
    let run = match is_first {
        true => record(scratch, program),
        false => run_with_memory(scratch).arg(program),
    };
    run.env("LD_PRELOAD", allocator)
}

const FORMS: [u64; 4] = [13, 2152, 1152, 1000];

#[test]
fn operators_count_once_and_still_throw() {
    let scratch = Scratch::new();
    let program = build(&scratch, "operators.cpp");
    for allocator in ["", "libjemalloc.so.2"] {
        let run = beside(&scratch, allocator, false, &program).arg("exhaust");
        let profile = profile_of(&scratch, run);
        assert_eq!(sums(&profile, "forms"), FORMS);
        assert_eq!(sums(&profile, "reserve"), [1, 500, 0, 0]);
        assert_eq!(sums(&profile, "afterwards"), [1, 4, 0, 4]);
    }
}

#[test]
fn a_preloaded_allocator_is_followed_before_or_after_the_library() {
    let scratch = Scratch::new();
    let [c, cpp] = ["blocks.c", "operators.cpp"].map(|source| build(&scratch, source));
    for allocator in ["libjemalloc.so.2", "libmimalloc.so.2"] {
        for is_first in [true, false] {
            let run = |program| beside(&scratch, allocator, is_first, program);
            assert_family(&profile_of(&scratch, run(&c).arg("family")));
            assert_eq!(sums(&profile_of(&scratch, run(&cpp)), "forms"), FORMS);
        }
    }
    // The C library comes first where only a library of the program's needs partitur.
    let profile = profile_of(
        &scratch,
        beside(&scratch, "libc.so.6", true, &c).arg("family"),
    );
    assert_family(&profile);
    assert_eq!(sums(&profile, ""), [0; 4]);
}

#[test]
fn a_plugin_that_is_loaded_later_is_followed_behind_another_allocator() {
    let scratch = Scratch::new();
    for name in ["libearly.so", "plugin.so"] {
        let flags = ["-DLIBRARY", "-shared", "-fPIC", "-Wl,-z,now", "-o", name];
        build_plain(&scratch, "g++", "unmarked.cpp", &flags);
    }
    build_plain(
        &scratch,
        "g++",
        "unmarked.cpp",
        &["./libearly.so", "-Wl,-z,now"],
    );
    let both = format!("libjemalloc.so.2 {}", library().display());
    let [without, with] = [None, Some("./plugin.so")].map(|plugin| {
        let run = record(&scratch, "./a.out").env("LD_PRELOAD", &both);
        totals(&profile_of(&scratch, run.args(plugin)))
    });
    assert!(without[0] > 3000);
    assert_eq!(with[3] - without[3], 12345 + 32 + 3001);
}

#[test]
fn an_allocator_inside_the_executable_gives_a_warning_and_no_numbers() {
    let scratch = Scratch::new();
    let source = "void *__libc_malloc(unsigned long);\n\
        void *malloc(unsigned long size) { return __libc_malloc(size); }\n\
        int main(void) { return !malloc(1); }\n";
    scratch
        .command("gcc")
        .arg(scratch.write("own.c", source))
        .ok();
    let said = run_with_memory(&scratch).arg("./a.out").ok().stderr;
    assert!(said.contains("no allocations were recorded"), "{said}");
    assert_eq!(scratch.profile().metrics.len(), 4);
}

#[test]
fn address_sanitizer_reports_its_blocks_and_still_finds_faults() {
    let scratch = Scratch::new();
    let flags = [&AS_WRITTEN[..], &["-fsanitize=address"]].concat();
    let program = scratch.compile("memory/operators.cpp", &flags);
    for is_first in [true, false] {
        let profile = profile_of(&scratch, beside(&scratch, "", is_first, &program));
        assert_eq!(sums(&profile, "forms"), FORMS);
    }
    let source =
        "#include <stdlib.h>\nint main(void) { char *p = malloc(1); free(p); return *p; }\n";
    let source = scratch.write("fault.c", source);
    scratch.command("gcc").arg(source).args(flags).ok();
    let said = run_with_memory(&scratch).arg("./a.out").run().stderr;
    assert!(said.contains("heap-use-after-free"), "{said}");
}

#[test]
fn a_forked_child_finds_no_leak_in_the_arguments_of_threads() {
    let scratch = Scratch::new();
    build_plain(
        &scratch,
        "gcc",
        "thread_and_fork.c",
        &["-fsanitize=address"],
    );
    for setting in ["ENABLE_PROFILING", "MEMORY_RECORDING", "ENABLE_UNWINDING"] {
        let run = scratch.measure("partitur").args(["run", "./a.out"]);
        let run = run.env("PARTITUR_PTHREAD", "auto");
        run.env(&format!("SCOREP_{setting}"), "true").ok();
        assert_eq!(scratch.profile().visits("pthread_create"), 2);
    }
}
