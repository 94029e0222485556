//! POSIX and C stream I/O.

mod forms;
mod hazards;
mod programs;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use partitur_analysis::io::{Files, POSIX};
use partitur_tests::{Run, Scratch, program_source};

/// The bytes read and written of each file. Those in the scratch directory have relative names.
type Bytes = BTreeMap<String, [u64; 2]>;

/// Builds a program of `tests/programs/io`, without partitur.
#[track_caller]
fn build(scratch: &Scratch, compiler: &str, source: &str) -> PathBuf {
    let (mut words, program) = (compiler.split(' '), scratch.join("app"));
    let compiler = scratch.command(words.next().unwrap()).args(words);
    let source = program_source(Path::new("io").join(source));
    compiler.arg(source).arg("-o").arg(&program).ok();
    program
}

fn measure(scratch: &Scratch, program: impl AsRef<OsStr>) -> Run {
    let run = scratch.measure("partitur").args(["run", "--io"]);
    run.env("LC_ALL", "C").arg(program)
}

fn relative(scratch: &Scratch, path: &str) -> String {
    let folder = format!("{}/", scratch.path().canonicalize().unwrap().display());
    path.strip_prefix(&folder).unwrap_or(path).into()
}

fn recorded(scratch: &Scratch) -> Files {
    let profile = partitur_cube::Reader::open(scratch.experiment().join("profile.cubex"));
    Files::of_profile(profile.unwrap().definitions())
}

fn bytes_of(scratch: &Scratch, files: &Files) -> Bytes {
    let files = files.files.iter().filter(|file| file.interface == POSIX);
    let bytes = files.map(|it| (relative(scratch, &it.path), [it.read.bytes, it.write.bytes]));
    bytes.collect()
}

/// Without the standard output and error, and other files of the system.
fn local(mut bytes: Bytes) -> Bytes {
    bytes.retain(|path, _| !path.starts_with('/'));
    bytes
}

fn table<const N: usize>(rows: [(&str, u64, u64); N]) -> Bytes {
    let rows = rows.map(|(path, read, written)| (path.into(), [read, written]));
    rows.into()
}

/// The bytes of an experiment whose trace is sound, and tells the same as its profile.
#[track_caller]
fn checked(scratch: &Scratch) -> Bytes {
    let check = scratch.command("partitur").args(["check", "--strict"]);
    check.arg(scratch.experiment()).ok();
    let anchor = scratch.experiment().join("traces.otf2");
    partitur_tests::otf2_print(&anchor, &["--silent"]);
    let traced = Files::of_trace(&partitur_otf2::Archive::open(anchor).unwrap()).unwrap();
    let [in_profile, in_trace] = [&recorded(scratch), &traced].map(|files| {
        let moved = files.files.iter().map(|file| {
            let sizes = [&file.read, &file.write].map(|it| {
                let sizes = it.sizes.iter().filter(|size| size.bytes > 0);
                Vec::from_iter(sizes.map(|size| (size.up_to, size.bytes)))
            });
            ((file.interface.clone(), file.path.clone()), sizes)
        });
        BTreeMap::from_iter(moved.filter(|(_, sizes)| *sizes != [[], []]))
    });
    assert_eq!(in_profile, in_trace);
    let bytes = bytes_of(scratch, &recorded(scratch));
    assert!(
        !bytes.keys().any(|path| path.contains("experiment")),
        "{bytes:?}"
    );
    bytes
}
