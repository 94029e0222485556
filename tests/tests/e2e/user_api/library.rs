//! The shared and the static library as files.

use std::fs;

use partitur_tests::{Run, Scratch, library, program_source, tree};

fn readelf(option: &str) -> String {
    Run::new("readelf")
        .args(["--wide", option])
        .arg(library())
        .ok()
        .stdout
}

/// One initial-exec variable makes the whole segment static, and `dlopen` has little room for that.
#[test]
fn thread_local_data_stays_within_256_bytes() {
    let segments = readelf("--segments");
    let line = segments
        .lines()
        .find(|line| line.trim_start().starts_with("TLS "))
        .unwrap();
    let size_in_memory = line.split_whitespace().nth(5).unwrap();
    assert!(
        u64::from_str_radix(&size_in_memory[2..], 16).unwrap() <= 256,
        "{line}"
    );
}

#[test]
fn the_shared_library_has_its_name_and_stays_loaded() {
    let dynamic = readelf("--dynamic");
    assert!(
        dynamic.contains("soname: [libpartitur.so.1]") && dynamic.contains("NODELETE"),
        "{dynamic}"
    );
}

#[test]
fn fortran_finds_each_subroutine_under_the_usual_spellings() {
    let symbols = readelf("--dyn-syms");
    let macros = fs::read_to_string(tree().join("include/scorep/SCOREP_User.inc")).unwrap();
    let module = fs::read_to_string(tree().join("include/partitur.f90")).unwrap();
    let names = macros
        .split(") call ")
        .skip(1)
        .chain(module.split("  subroutine ").skip(1));
    let names: Vec<_> = names
        .map(|rest| rest.split('(').next().unwrap().to_lowercase())
        .collect();
    assert!(names.len() > 40);
    for name in names {
        for symbol in [
            name.to_uppercase(),
            format!("{name}_"),
            format!("{name}__"),
            name,
        ] {
            assert!(symbols.contains(&format!(" {symbol}\n")), "{symbol}");
        }
    }
}

#[test]
fn the_static_library_measures_alone() {
    for (linking, spool) in [("-pie", "mapped"), ("-static", "copied")] {
        let scratch = Scratch::new();
        let flags = ["-DSCOREP_USER_ENABLE", "-pthread", linking, "-I"];
        let files = [
            tree().join("include"),
            program_source("scopes.cpp"),
            tree().join("lib/libpartitur.a"),
        ];
        scratch
            .command("g++")
            .args(flags)
            .args(files)
            .arg("-ldl")
            .ok();
        assert!(
            !scratch
                .command("readelf")
                .args(["--dynamic", "a.out"])
                .ok()
                .stdout
                .contains("partitur")
        );
        assert_eq!(
            scratch
                .measure("./a.out")
                .env("PARTITUR_SPOOL", spool)
                .ok()
                .stderr,
            ""
        );
        let (profile, trace) = (scratch.profile(), scratch.trace());
        for region in ["before main", "throw", "thread exit", "after main"] {
            assert_eq!(
                (profile.visits(region), trace.enters(region)),
                (1, 1),
                "{region} with {linking}"
            );
        }
    }
}

#[test]
fn stand_ins_work_when_the_c_library_comes_first() {
    let scratch = Scratch::new();
    let source = r#"#include <dlfcn.h>
        int main(void) {
            void *ours = dlopen("libpartitur.so.1", RTLD_NOW | RTLD_NOLOAD);
            int (*close)(void *) = dlsym(ours, "dlclose");
            return close(dlopen("libm.so.6", RTLD_NOW));
        }"#;
    scratch.write("app.c", source);
    scratch.command("gcc").arg("app.c").ok();
    let both = format!("libc.so.6 {}", library().display());
    scratch.command("./a.out").env("LD_PRELOAD", both).ok();
}
