//! Every macro, in every language and dialect, and the examples.

use std::fs;
use std::path::Path;

use partitur_tests::{Profile, Scratch, program_source, tree, workspace};

const STRICT: [&str; 4] = ["-Wall", "-Wextra", "-pedantic", "-Werror"];

/// Runs one of the programs that do the same in each language.
fn check_run(scratch: &Scratch, program: &Path) -> Profile {
    assert_eq!(scratch.measure(program).ok().stderr, "");
    let (profile, trace) = (scratch.profile(), scratch.trace());
    for path in ["outer", "outer/function", "outer/shared", "outer/online"] {
        assert_eq!(
            (profile.call_paths()[path], trace.call_paths()[path]),
            (1, 1),
            "{path}"
        );
    }
    assert_eq!((profile.visits("rewound"), trace.enters("rewound")), (1, 0));
    assert_eq!(profile.node("outer").parameters["instance"], "1");
    assert_eq!(profile.node("outer").role, "loop");
    assert!(
        profile
            .node("outer/function")
            .parameters
            .values()
            .eq(["-1", "odd", "7"])
    );
    let shared = profile.node("outer/shared");
    assert_eq!(
        ["balance", "items", "ratio"].map(|metric| shared.total(metric)),
        [-5.0, 10.0, 0.25]
    );
    assert_eq!(
        trace.definitions["cart_coordinates"][0]["coordinates"].to_string(),
        "[1,2]"
    );
    profile
}

#[test]
fn the_headers_are_clean_in_every_dialect() {
    let scratch = Scratch::new();
    let fussy = ["-Wshadow", "-Wconversion", "-Wundef", "-Wcast-qual"];
    let c = ["-xc", "-Wstrict-prototypes"];
    let cpp = ["-xc++", "-Wold-style-cast"];
    for (compilers, language, standards) in [
        (["gcc", "clang"], c, ["c99", "c2x"]),
        (["g++", "clang++"], cpp, ["c++11", "c++20"]),
    ] {
        for (compiler, standard) in compilers
            .into_iter()
            .flat_map(|compiler| standards.map(|standard| (compiler, standard)))
        {
            for (end, switch) in [("", "-D"), (";", "-D"), ("", "-U"), (";", "-U")] {
                let check = scratch
                    .command(compiler)
                    .args(language)
                    .args(STRICT)
                    .args(fussy)
                    .arg("-fsyntax-only");
                let flags = [
                    format!("-std={standard}"),
                    format!("-DEND={end}"),
                    format!("{switch}SCOREP_USER_ENABLE"),
                    format!("-I{}", tree().join("include").display()),
                ];
                check.args(flags).arg(program_source("every_macro.c")).ok();
            }
        }
    }
}

#[test]
fn every_macro_works_in_c_and_cpp() {
    for (compiler, end, scopes) in [("gcc", "-DEND=", 0), ("clang++", "-DEND=;", 1)] {
        let scratch = Scratch::new();
        let profile = check_run(
            &scratch,
            &scratch.compile_with(compiler, "every_macro.c", &[end, "-O0"]),
        );
        assert_eq!(profile.visits("inner scope"), scopes);
        let function = profile.node("outer/function");
        assert!(
            function.file.ends_with("/every_macro.c") && function.line == 12,
            "{function:?}"
        );
    }
}

#[test]
fn every_macro_works_in_fortran() {
    for flags in [
        ["-ffixed-form", "-funderscoring"],
        ["-ffree-form", "-fno-underscoring"],
        ["-fdefault-integer-8", "-fsecond-underscore"],
    ] {
        let scratch = Scratch::new();
        let flags = [&STRICT[..], &flags, &["-std=f2008"]].concat();
        check_run(&scratch, &scratch.compile("every_macro.F", &flags));
    }
}

#[test]
fn the_fortran_module_needs_no_preprocessor() {
    for form in ["-ffixed-form", "-ffree-form"] {
        let scratch = Scratch::new();
        let flags = [&STRICT[..], &[form, "-std=f2003", "-nocpp"]].concat();
        let profile = check_run(&scratch, &scratch.compile("every_call.f", &flags));
        let shared = profile.node("outer/shared");
        assert_eq!(
            (&*shared.file, shared.line, &*shared.paradigm),
            ("x.f", 9, "user:group")
        );
    }
}

#[test]
fn without_the_switch_the_macros_need_no_library() {
    let scratch = Scratch::new();
    let include = format!("-I{}", tree().join("include").display());
    for (compiler, source) in [
        ("gcc", "every_macro.c"),
        ("g++", "every_macro.c"),
        ("gfortran", "every_macro.F"),
    ] {
        let flags = [
            &include,
            &format!("{include}/scorep"),
            "-DEND=;",
            "-o",
            "plain",
        ];
        scratch
            .command(compiler)
            .args(flags)
            .arg(program_source(source))
            .ok();
        assert_eq!(scratch.measure("./plain").ok().stderr, "");
        assert!(!scratch.experiment().exists());
    }
}

#[test]
fn cpp_scopes_end_however_they_are_left() {
    let scratch = Scratch::new();
    assert_eq!(
        scratch
            .measure(scratch.compile("scopes.cpp", &STRICT))
            .ok()
            .stderr,
        ""
    );
    let paths = [
        "before main",
        "main",
        "main/descend",
        "main/descend/descend",
        "main/descend/descend/throw",
        "main/catch",
        "lambda",
        "thread exit",
        "after main",
    ];
    assert_eq!(
        scratch.trace().call_paths(),
        paths.map(|path| (path.into(), 1)).into()
    );
    assert_eq!(scratch.profile().locations.len(), 2);
}

#[test]
fn the_examples_run_as_their_comments_say() {
    for (source, output, path, visits) in [
        ("c/collatz.c", "has 350 steps", "search_block", 20),
        ("cpp/sorting.cpp", "both ways agree", "heap sort", 3),
        ("fortran/heat.f90", "the tenth point", "diffuse", 500),
    ] {
        let scratch = Scratch::new();
        let source = workspace().join("examples").join(source);
        let text = fs::read_to_string(&source).unwrap();
        scratch.write(source.file_name().unwrap().to_str().unwrap(), &text);
        let commands: Vec<_> = text
            .lines()
            .skip(2)
            .take(3)
            .map(|line| line.trim_start_matches([' ', '*', '/', '!']))
            .collect();
        let finished = scratch
            .command("sh")
            .args(["-ec", &commands.join("\n")])
            .ok();
        assert!(
            finished.stdout.contains(output) && finished.stdout.contains(path),
            "{finished}"
        );
        let profile = Profile::read(scratch.unnamed_experiments()[0].join("profile.cubex"));
        assert_eq!(profile.visits(path), visits);
    }
}
