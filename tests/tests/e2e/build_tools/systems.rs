//! Compilers, Make, CMake, Autoconf and pkg-config.

use std::fs;

use partitur_tests::tree;

use super::{assert_measures, project, shell};

const NOTE: &str = "not recorded";

#[test]
fn a_shared_library_and_its_program_build_in_silence() {
    for (cc, cxx) in [("gcc", "g++"), ("clang", "clang++")] {
        let scratch = project();
        let script = format!(
            "partitur cc --nocompiler {cxx} -Werror -fPIC -c solver.cpp
             partitur cc {cxx} -Werror -shared -Wl,-z,defs solver.o -o libsolver.so
             echo '-Werror -S app.c' > arguments
             scorep --user --nocompiler {cc} @arguments
             scorep --user --nocompiler {cc} -Werror -c app.s
             scorep --user --nocompiler {cc} -Werror app.o -L. -lsolver -Wl,-rpath,$PWD -o app"
        );
        assert_eq!(shell(&scratch, &script).stderr, "");
        assert_measures(&scratch, "app");
    }
}

#[test]
fn fortran_builds_with_the_wrappers() {
    let scratch = project();
    shell(
        &scratch,
        "export SCOREP_WRAPPER_INSTRUMENTER_FLAGS='--user --nocompiler'
         scorep-g++ -c solver.cpp
         scorep-gfortran $PWD/fortran_app.F90 solver.o -lstdc++ -o app",
    );
    assert_measures(&scratch, "app");
}

#[test]
fn static_programs_are_measured() {
    let scratch = project();
    shell(
        &scratch,
        "partitur cc --nocompiler gcc -static-pie app.c solver.cpp -lstdc++ -o app",
    );
    assert_measures(&scratch, "app");
}

#[test]
fn without_user_and_compiler_the_program_is_plain() {
    let scratch = project();
    let built = shell(
        &scratch,
        "scorep --nocompiler gcc app.c solver.cpp -lstdc++ -o app; ./app",
    );
    assert_eq!(built.stderr, "");
    assert!(scratch.unnamed_experiments().is_empty());
}

#[test]
fn cmake_with_wrappers_gives_one_note_for_each_target() {
    let scratch = project();
    let built = shell(
        &scratch,
        "SCOREP_WRAPPER=off cmake -B out -DCMAKE_C_COMPILER=scorep-gcc -DCMAKE_CXX_COMPILER=scorep-g++
         make -C out SCOREP_WRAPPER_INSTRUMENTER_FLAGS='--user --nocompiler --cuda'",
    );
    assert_eq!(built.stderr.lines().count(), 2, "{built}");
    assert_eq!(built.stderr.matches(NOTE).count(), 2, "{built}");
    assert_measures(&scratch, "out/app");
}

#[test]
fn cmake_with_launchers() {
    let scratch = project();
    shell(
        &scratch,
        "for step in C_COMPILER C_LINKER CXX_COMPILER CXX_LINKER; do
           export CMAKE_${step}_LAUNCHER='scorep;--user;--nocompiler'
         done
         cmake -B out
         cmake --build out",
    );
    assert_measures(&scratch, "out/app");
}

#[test]
fn autoconf_probes_are_undisturbed() {
    let scratch = project();
    shell(
        &scratch,
        "autoconf; ./configure CC='scorep --user --mpp=mpi gcc'",
    );
    assert!(
        !fs::read_to_string(scratch.join("config.log"))
            .unwrap()
            .contains(NOTE)
    );
    assert!(scratch.unnamed_experiments().is_empty());
}

#[test]
fn scorep_config_and_pkg_config_give_working_flags() {
    let scratch = project();
    let script = "PKG_CONFIG_PATH=$(scorep-config --prefix)/lib/pkgconfig; export PKG_CONFIG_PATH
        config='scorep-config --user --nocompiler'
        gcc app.c solver.cpp $($config --cflags) $($config --ldflags) $($config --libs) -lstdc++ -o one
        gcc app.c solver.cpp $(pkg-config --cflags --libs partitur) -lstdc++ -o two";
    assert_eq!(shell(&scratch, script).stderr, "");
    assert_measures(&scratch, "one");
    assert_measures(&scratch, "two");
}

#[test]
fn a_moved_tree_serves_find_package_and_the_commands() {
    let scratch = project();
    scratch
        .command("cp")
        .arg("-a")
        .arg(tree())
        .arg("new place")
        .ok();
    let used = shell(
        &scratch,
        r#"cmake -B out -DUSE_PACKAGE=on -DCMAKE_PREFIX_PATH="$PWD/new place"
           cmake --build out
           cmake --install out --prefix installed
           "new place/bin/scorep-wrapper" --create gcc-12
           "new place/bin/scorep" --user --nocompiler gcc app.c solver.cpp -lstdc++ -o app
           ldd app out/app installed/bin/installed_app installed/bin/static_app"#,
    );
    assert_eq!(used.stdout.matches("new place/lib/").count(), 3, "{used}");
    assert_eq!(
        fs::read_link(scratch.join("new place/bin/scorep-gcc-12")).unwrap(),
        *"partitur"
    );
    for program in [
        "app",
        "out/app",
        "installed/bin/installed_app",
        "installed/bin/static_app",
    ] {
        assert_measures(&scratch, program);
    }
}
