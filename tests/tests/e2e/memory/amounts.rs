//! The C library's allocator, against amounts that the programs are known to make.

use std::collections::BTreeSet;

use partitur_tests::{Mpi, tree};

use super::*;

#[test]
fn each_function_counts_for_its_call_path_and_nothing_of_ours_does() {
    let scratch = Scratch::new();
    let program = build(&scratch, "blocks.c");
    let profile = profile_of(&scratch, record(&scratch, &program).arg("family"));
    assert_family(&profile);
    assert_eq!(sums(&profile, ""), [0; 4]);
    let peaks = ["malloc", "calloc", "aligned", "free"].map(|it| profile.node(it).total(PEAK));
    assert_eq!(peaks, [1008.0, 4000.0, 1_055_742.0, 0.0]);
    let curve = curve(&scratch);
    assert_eq!(curve.iter().max(), Some(&1_055_742));
    assert_eq!((curve[0], curve[curve.len() - 1]), (0, 79));

    let report = |format| {
        let command = scratch.partitur("report experiment");
        command.args(["--format", format]).ok().stdout
    };
    let text = Vec::from_iter(report("text").split_whitespace()).join(" ");
    let expected = "the heap reached 1.06 MB. Of 1.06 MB allocated in 12 blocks, 79 B leaked, that is, \
        was still in use at the end. allocated leaked blocks heap peak freed region \
        1.05 MB 0 B 2 1.05 MB 1.00 kB realloc 70 B 70 B 1 1.05 MB 10 B reallocarray";
    assert!(text.contains(expected) && !text.contains(PEAK), "{text}");
    let json: serde_json::Value = serde_json::from_str(&report("json")).unwrap();
    assert_eq!(json["memory"]["peak_bytes"], 1_055_742);
    assert_eq!(json["memory"]["freed_bytes"], 1_057_366);

    // Zeros for them would pass for measured.
    let replayed = scratch.partitur("report experiment/traces.otf2");
    assert!(!replayed.ok().stdout.contains("leaked"));

    let copied = record(&scratch, &program).env("PARTITUR_SPOOL", "copied");
    let counted = copied.env("SCOREP_METRIC_RUSAGE", "ru_minflt");
    let profile = profile_of(&scratch, counted.arg("failures"));
    assert_eq!(sums(&profile, "allocate"), [2, 320, 0, 0]);
    assert_eq!(sums(&profile, "fail"), [0; 4]);
    assert_eq!(sums(&profile, "free"), [0, 0, 320, 0]);
    assert_eq!(sums(&profile, "pause/MEASUREMENT OFF"), [1, 77, 0, 77]);
    assert_eq!(totals(&profile), [3, 397, 320, 77]);
    assert_eq!(super::curve(&scratch).last(), Some(&77));

    // The first spelling wins.
    let off = record(&scratch, &program).env("PARTITUR_MEMORY_RECORDING", "0");
    assert_eq!(profile_of(&scratch, off.arg("family")).metrics.len(), 4);
}

#[test]
fn blocks_pass_between_threads_and_outlive_them() {
    let scratch = Scratch::new();
    let program = build(&scratch, "blocks.c");
    for threads in ["off", "all"] {
        let run = record(&scratch, &program).env("PARTITUR_PTHREAD", threads);
        // glibc frees a block with each stack that it drops, and when depends on our own threads.
        let run = run.env(
            "GLIBC_TUNABLES",
            "glibc.pthread.stack_cache_size=4000000000",
        );
        let profile = profile_of(&scratch, run.arg("threads"));
        assert_eq!(sums(&profile, "produce"), [5000, 2_560_000, 0, 3072]);
        assert_eq!(sums(&profile, "consume"), [0, 0, 2_554_880, 0]);
        assert_eq!(sums(&profile, "for teardown"), [1, 50, 0, 0]);
        assert_eq!(
            sums(&profile, "churn"),
            [60_000, 24_000_000, 23_993_600, 6400]
        );
        let [_, allocated, freed, leaked] = totals(&profile);
        assert_eq!(allocated - freed, leaked);
        assert_eq!(sums(&profile, "")[2], 4 * 65_536 + 4 * 50 + 2048);
        // Each of the other threads is late by less than 32 KiB.
        assert!(
            profile.node("churn").stored[PEAK]
                .iter()
                .all(|&it| it < 120_000.0)
        );
        assert_eq!(curve(&scratch).last(), Some(&leaked));
    }
}

#[test]
fn a_forked_child_counts_only_its_own_blocks() {
    let scratch = Scratch::new();
    let program = build(&scratch, "blocks.c");
    let profile = profile_of(&scratch, record(&scratch, program).arg("forks"));
    assert_eq!(sums(&profile, "parent"), [1, 5000, 0, 5000]);
    assert_eq!(sums(&profile, "child"), [1, 700, 0, 700]);
    assert_eq!(profile.node("child").stored[PEAK], [0.0, 700.0]);
    assert_eq!(profile.node("").stored["allocation_size"], [0.0, 5.0]);
}

#[test]
fn a_killed_job_keeps_its_numbers_and_a_short_curve() {
    let scratch = Scratch::new();
    let program = build(&scratch, "blocks.c");
    let run = record(&scratch, program).env("PARTITUR_SPOOL", "mapped");
    assert!(!run.arg("killed").run().status.success());
    scratch.partitur("recover experiment").ok();
    let profile = scratch.profile();
    assert_eq!(sums(&profile, "grow"), [5000, 5_000_000, 1000, 4_999_000]);
    assert_eq!(profile.node("grow").total(PEAK), 5e6);
    let curve = curve(&scratch);
    assert_eq!(curve.iter().max(), Some(&(50 << 20)));
    assert_eq!(curve.last(), Some(&4_999_000));
    assert!(curve.len() < 3100, "{}", curve.len());
}

#[test]
fn the_table_of_blocks_leaves_a_limited_address_space_to_the_program() {
    let scratch = Scratch::new();
    let program = build(&scratch, "blocks.c");
    let script = "ulimit -d 245000; SCOREP_MEMORY_RECORDING=true exec $0 crowd";
    let run = scratch.measure("sh").args(["-c", script]).arg(program);
    assert!(run.ok().stderr.contains("no room to follow"));
    let profile = scratch.profile();
    let lost: u64 = (profile.attributes["partitur::count::lost_allocations"].parse()).unwrap();
    assert_eq!(totals(&profile)[0] + lost, 800_000);
}

#[test]
fn a_demoted_function_keeps_its_allocations() {
    let scratch = Scratch::new();
    let mut compiler = scratch.partitur("cc --memory gcc");
    compiler = compiler
        .args(AS_WRITTEN)
        .arg(program_source("memory/blocks.c"));
    assert_eq!(compiler.ok().stderr, "");
    let profile = profile_of(&scratch, record(&scratch, "./a.out").arg("calls"));
    assert_eq!(
        sums(&profile, "main/calls/brief"),
        [50_000, 500_000, 500_000, 0]
    );
    assert_eq!(totals(&profile)[0], 50_000);
}

#[test]
fn each_rank_has_its_own_numbers_and_curve() {
    let scratch = Scratch::new();
    let program = Mpi::Open.compile(&scratch, "memory/ranks.c", &AS_WRITTEN);
    let job = Mpi::Open.measure(&scratch, 2, program);
    job.env("SCOREP_MEMORY_RECORDING", "true").ok();
    let profile = scratch.profile();
    let root = &profile.node("").stored;
    // MPI adds a little.
    for metric in ["bytes_leaked", PEAK] {
        let rounded = root[metric].iter().map(|bytes| (bytes / 1e8).floor());
        assert_eq!(Vec::from_iter(rounded), [1.0, 2.0]);
    }
    assert!(sums(&profile, "MPI_Init")[0] > 100);
    let report = scratch.partitur("report experiment").ok().stdout;
    assert!(
        report.contains("of that is the MPI library's own"),
        "{report}"
    );
    let steps = curve(&scratch).into_iter().map(|level| level / 100_000_000);
    assert_eq!(BTreeSet::from_iter(steps), [0, 1, 2].into());
}

#[test]
fn totals_from_before_start_up_on_are_those_of_valgrind() {
    let scratch = Scratch::new();
    let library = ["-DLIBRARY", "-shared", "-fPIC", "-o", "libearly.so"];
    build_plain(&scratch, "g++", "unmarked.cpp", &library);
    build_plain(&scratch, "g++", "unmarked.cpp", &["./libearly.so"]);
    let ours = totals(&profile_of(
        &scratch,
        run_with_memory(&scratch).arg("./a.out"),
    ));

    let as_it_is = ["--run-libc-freeres=no", "--run-cxx-freeres=no", "./a.out"];
    let said = scratch.command("valgrind").args(as_it_is).ok().stderr;
    let numbers = |label: &str| -> Vec<u64> {
        let line = said.split(label).nth(1).unwrap().lines().next().unwrap();
        let words = line.split(' ').map(|word| word.replace(',', ""));
        words.filter_map(|word| word.parse().ok()).collect()
    };
    let (usage, left) = (numbers("total heap usage:"), numbers("in use at exit:")[0]);
    assert_eq!(ours, [usage[0], usage[2], usage[2] - left, left]);

    // With the stacks unwound, each block counts for the function that has asked for it.
    let run = run_with_memory(&scratch).args(["--sample", "--io", "./a.out"]);
    let profile = profile_of(&scratch, run);
    assert_eq!(totals(&profile), ours);
    let below = |name: &str| -> f64 {
        let nodes = profile.nodes.iter().filter(|node| node.path.contains(name));
        nodes.map(|node| node.total("allocations")).sum()
    };
    assert_eq!(below("::operator[]("), 1000.0);
    // The report passes over the frames of the C++ library.
    let report = scratch.partitur("report experiment").ok().stdout;
    let first = report
        .lines()
        .skip_while(|line| !line.starts_with("allocated"))
        .take(3);
    let mut rows = first.map(|line| Vec::from_iter(line.split_whitespace()));
    assert!(
        rows.any(|cells| cells.contains(&"6113") && cells.ends_with(&["main"])),
        "{report}"
    );
}

#[test]
fn the_static_library_says_that_it_sees_no_allocations() {
    let scratch = Scratch::new();
    let mut compiler = scratch
        .command("scorep")
        .args(["--static", "--memory", "--user", "gcc"]);
    compiler = compiler
        .args(AS_WRITTEN)
        .arg(program_source("memory/blocks.c"));
    assert!(
        compiler
            .ok()
            .stderr
            .contains("allocations with the static library")
    );
    let said = record(&scratch, "./a.out").arg("family").ok().stderr;
    assert!(said.contains("no allocations were recorded"), "{said}");
    let profile = scratch.profile();
    assert!(
        profile
            .attributes
            .contains_key("partitur::warning::no_allocations")
    );
    assert_eq!(profile.metrics.len(), 4);
    let stub = tree().join("lib/libpartitur.so");
    let symbols = Run::new("nm").args(["-D", "--defined-only"]).arg(stub).ok();
    assert!(!symbols.stdout.contains(" malloc\n"));
}
