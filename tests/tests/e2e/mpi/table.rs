//! The adapter's table against the libraries' own headers and symbols.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use partitur_tests::{Mpi, Scratch, library, tree, workspace};

/// Each function of `mpi.h`, with the number of its arguments.
fn prototypes(scratch: &Scratch, mpi: Mpi) -> BTreeMap<String, usize> {
    let source = scratch.write("all.c", "#include <mpi.h>\n");
    scratch
        .command(mpi.command("mpicc"))
        .args(["-fsyntax-only", "-aux-info", "all.txt"])
        .arg(source)
        .ok();
    let prototype = |line: &str| {
        let (before, arguments) = line.split_once(" (")?;
        let name = before
            .rsplit(' ')
            .next()
            .filter(|name| name.starts_with("MPI_"))?;
        let count = if arguments.starts_with("void)") {
            0
        } else {
            1 + arguments.matches(',').count()
        };
        Some((name.to_owned(), count))
    };
    fs::read_to_string(scratch.join("all.txt"))
        .unwrap()
        .lines()
        .filter_map(prototype)
        .collect()
}

fn exported(scratch: &Scratch, options: &[&str], library: &Path) -> BTreeSet<String> {
    let symbols = scratch
        .command("nm")
        .args(["--defined-only", "--just-symbols"])
        .args(options)
        .arg(library)
        .ok();
    symbols.stdout.lines().map(Into::into).collect()
}

#[test]
fn every_function_is_there_with_its_arity() {
    let scratch = Scratch::new();
    let table = fs::read_to_string(workspace().join("adapters/mpi/src/table.rs")).unwrap();
    let words: Vec<_> = table.split([' ', ';', '\n']).collect();
    let arity = |name: &str| {
        let line = words
            .iter()
            .position(|&word| word == name.trim_end_matches("_c"))?;
        Some(words[line + 1].parse().unwrap_or(0))
    };
    let ours = exported(&scratch, &["--dynamic"], &library());
    // Open MPI 4 has MPI 3.1, and MPICH 4 has more.
    let [open, mpich] = Mpi::ALL.map(|mpi| prototypes(&scratch, mpi));
    assert!(open.len() > 400 && mpich.len() > 550);
    let is_callback = |name: &str| name.ends_with("_FN") || name.ends_with("_FN_NULL");
    let missing: Vec<_> = open
        .keys()
        .filter(|name| !ours.contains(*name) && !is_callback(name))
        .collect();
    assert!(missing.is_empty(), "{missing:?}");
    for (name, count) in open
        .iter()
        .chain(&mpich)
        .filter(|(name, _)| ours.contains(*name))
    {
        // It takes any number, of which those in registers are passed on.
        if name != "MPI_Pcontrol" {
            assert_eq!(arity(name), Some(*count), "{name}");
        }
    }
}

#[test]
fn linkers_see_no_mpi_in_the_library() {
    let scratch = Scratch::new();
    for (file, options) in [
        ("lib/libpartitur.so", &["--dynamic"][..]),
        ("lib/libpartitur.a", &["--target=default"]),
    ] {
        let symbols = exported(&scratch, options, &tree().join(file));
        assert!(symbols.contains("SCOREP_User_RegionEnd"), "{file}");
        assert!(
            !symbols
                .iter()
                .any(|name| name.to_lowercase().starts_with("mpi_")),
            "{file}"
        );
    }
}
