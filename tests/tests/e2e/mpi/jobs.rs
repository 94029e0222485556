//! Whole jobs: their start and end, their threads, their size, and how they are linked.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use partitur_tests::{Mpi, Scratch, otf2_print, program_source, tree};

use super::{check, quiet};

#[test]
fn a_linked_program_keeps_what_comes_before_init_and_after_finalize() {
    for mpi in Mpi::ALL {
        let scratch = Scratch::new();
        let build =
            scratch
                .command("scorep")
                .args(["--user", "--nocompiler", &mpi.command("mpicc")]);
        quiet(
            build
                .arg(program_source("mpi/life.c"))
                .args(["-Wl,--as-needed", "-o", "life"])
                .ok(),
        );
        let said = quiet(
            mpi.launch(&scratch, 2)
                .arg("./life")
                .env("SCOREP_TOTAL_MEMORY", "1M")
                .ok(),
        );
        assert_eq!(
            said,
            "running: 1 0\ndeleted: 1 0\nlast: 1 0\nfirst: 1 0\nended: 1 1\n"
        );
        let profile = scratch.profile();
        let visits = |path| &profile.node(path).stored["visits"];
        assert_eq!(visits("before"), &[2e5; 2]);
        assert_eq!(visits("after"), &[1e5, 2e5]);
        assert_eq!(visits("MPI_Finalize/MPI_Barrier"), &[2.0; 2]);
        assert!(check(&scratch).contains(" on 2 locations"));
        let length = |rank| {
            fs::metadata(scratch.experiment().join(format!("traces/{rank}.evt")))
                .unwrap()
                .len()
        };
        assert!(length(0) > 7_000_000 && length(1) > length(0) + 2_000_000);
    }
}

#[test]
fn the_library_comes_first_or_says_that_it_does_not() {
    let (scratch, source) = (Scratch::new(), program_source("mpi/ring.c"));
    let flags = scratch
        .command("pkg-config")
        .args(["--cflags", "--libs", "ompi-c"])
        .ok()
        .stdout;
    let run = |compiler: &[&str], last: &[&str]| {
        let build = scratch
            .command(compiler[0])
            .args(&compiler[1..])
            .arg(&source);
        build.args(flags.split_whitespace()).args(last).ok();
        Mpi::Open.launch(&scratch, 1).args(["./a.out", "1"]).ok()
    };
    quiet(run(&["partitur", "cc", "gcc"], &[]));
    assert_eq!(scratch.profile().visits("MPI_Allreduce"), 1);
    let lib = tree().join("lib").display().to_string();
    let late = run(
        &["gcc"],
        &[
            &format!("-Wl,--no-as-needed,-rpath,{lib},-L,{lib}"),
            "-lpartitur",
        ],
    );
    assert!(
        late.stdout == "0\n" && late.stderr.contains("another MPI_Init comes before"),
        "{late}"
    );
}

#[test]
fn with_measurement_off_a_job_just_runs() {
    let (scratch, mpi) = (Scratch::new(), Mpi::Open);
    let run = mpi
        .measure(&scratch, 2, mpi.compile(&scratch, "mpi/ring.c", &[]))
        .arg("2");
    let run = run
        .env("SCOREP_ENABLE_TRACING", "0")
        .env("SCOREP_ENABLE_PROFILING", "0");
    assert_eq!(run.ok().stdout, "1\n");
    assert!(!scratch.experiment().join("profile.cubex").exists());
}

#[test]
fn threads_complete_each_others_requests() {
    for mpi in Mpi::ALL {
        let scratch = Scratch::new();
        quiet(
            mpi.measure(
                &scratch,
                1,
                mpi.compile(&scratch, "mpi/threads.c", &["-pthread"]),
            )
            .ok(),
        );
        assert!(check(&scratch).contains(" 8000 matched messages"));
        let profile = scratch.profile();
        let nodes = profile
            .nodes
            .iter()
            .filter(|node| node.region == "MPI_Waitall");
        assert_eq!(
            nodes.map(|node| node.total("bytes_received")).sum::<f64>(),
            20_000.0
        );
    }
}

#[test]
fn a_send_that_shares_its_handle_completes_after_it_begins() {
    for mpi in Mpi::ALL {
        let scratch = Scratch::new();
        let program = mpi.compile(&scratch, "mpi/shared_handle.c", &["-pthread"]);
        quiet(mpi.measure(&scratch, 1, program).ok());
        assert!(check(&scratch).contains(" 40000 matched messages"));
    }
}

#[test]
fn an_unknown_mpi_gets_one_message_and_no_mpi_gets_an_answer() {
    let scratch = Scratch::new();
    for (source, flags) in [
        ("unknown_library", &["-shared", "-fPIC"][..]),
        ("unknown", &[]),
    ] {
        scratch
            .command("gcc")
            .args(flags)
            .arg(program_source(format!("mpi/{source}.c")))
            .args(["-o", source])
            .ok();
    }
    let run = || scratch.measure("partitur").args(["run", "./unknown"]);
    assert_eq!(run().ok().stdout, "0 0\n");
    let finished = run().arg("./unknown_library").ok();
    assert_eq!(finished.stdout, "0 7 2.5\n");
    assert!(
        finished.stderr.lines().count() == 1 && finished.stderr.contains("neither Open MPI"),
        "{finished}"
    );
    let profile = scratch.profile();
    assert_eq!(profile.visits("MPI_Allgatherv"), 1);
    assert!(
        profile
            .attributes
            .contains_key("partitur::warning::unknown_mpi")
    );
}

#[test]
fn sixty_four_ranks_give_one_experiment() {
    let (scratch, mpi) = (Scratch::new(), Mpi::Open);
    let program = mpi.compile(&scratch, "mpi/ring.c", &[]);
    let launch = Mpi::with_settings(scratch.command(mpi.command("mpirun")));
    let finished = launch
        .args(["-n", "64", "partitur", "run", "--trace"])
        .arg(program)
        .arg("2")
        .ok();
    assert!(
        finished.stdout == "2016\n" && finished.stderr.lines().count() == 1,
        "{finished}"
    );
    let [experiment] = &scratch.unnamed_experiments()[..] else {
        panic!("{finished}")
    };
    fs::rename(experiment, scratch.experiment()).unwrap();
    assert_eq!(
        scratch.profile().node("MPI_Sendrecv").stored["bytes_sent"],
        [8.0; 64]
    );
    assert!(check(&scratch).contains(" 128 matched messages"));
    otf2_print(scratch.experiment().join("traces.otf2"), &["--silent"]);
}

#[test]
fn across_hosts_with_skewed_clocks_no_message_arrives_before_it_was_sent() {
    let (scratch, mpi, hosts) = (Scratch::new(), Mpi::Open, program_source("mpi/hosts.sh"));
    let program = mpi.compile(&scratch, "mpi/ring.c", &[]);
    // Clocks cannot be compared while the ranks wait for a core. Without the right, `nice` only says so.
    let job = Mpi::with_settings(scratch.measure("nice").args(["-n", "-20"]).arg(&hosts))
        .env("SCOREP_TIMER", "clock_gettime")
        .env("OMPI_MCA_plm_rsh_agent", &hosts)
        .env("OMPI_MCA_plm_rsh_no_tree_spawn", "1")
        .env("OMPI_MCA_btl", "self,vader,tcp")
        .env("OMPI_MCA_btl_tcp_if_include", "eth0")
        .env("OMPI_MCA_oob_tcp_if_include", "eth0")
        .args([
            &mpi.command("mpirun"),
            "--host",
            "10.77.0.1,10.77.0.2:2,10.77.0.3",
            "partitur",
            "run",
        ]);
    assert_eq!(quiet(job.arg(program).arg("20").ok()), "6\n");

    let trace = scratch.trace();
    let names = trace.definitions["location_groups"]
        .iter()
        .map(|rank| rank["system_tree_parent"].as_str().unwrap());
    assert_eq!(
        names.collect::<Vec<_>>(),
        ["host1", "host2", "host2", "host3"]
    );
    let offsets = otf2_print(
        scratch.experiment().join("traces.otf2"),
        &["--show-clock-offsets"],
    );
    let hours = offsets
        .split("Offset: ")
        .skip(1)
        .filter_map(|rest| rest.split(',').next()?.parse::<f64>().ok());
    let skews: BTreeSet<_> = hours.map(|offset| (offset / 1e9).round() as i64).collect();
    assert_eq!(skews, [-30_000, -20_000].into());

    let mut under_way = BTreeMap::<(u64, u64), i32>::new();
    for event in trace
        .events
        .iter()
        .filter(|event| ["MpiSend", "MpiRecv"].contains(&&*event.kind))
    {
        let (own, peer) = (event.location as u64, |field| {
            event.fields.get(field)?.as_u64()
        });
        match (peer("receiver"), peer("sender")) {
            (Some(receiver), _) => *under_way.entry((own, receiver)).or_default() += 1,
            (_, sender) => *under_way.entry((sender.unwrap(), own)).or_default() -= 1,
        }
        assert!(under_way.values().all(|&count| count >= 0), "{event:?}");
    }
    assert!(check(&scratch).contains(" 80 matched messages"));
}

#[test]
fn hpcc_passes_its_own_checks() {
    let scratch = Scratch::new();
    // Two titles, the output, then problem size, block size and grid, and defaults for the rest.
    let input =
        "-|-|HPL.out|8|1|200|1|40|0|1|1|2|16.0|1|2|1|4|1|2|1|1|1|1|1|1|2|64|0|0|1|8|-|0|0|0|0|";
    scratch.write("hpccinf.txt", input.replace('|', "\n"));
    quiet(Mpi::Open.measure(&scratch, 2, "hpcc").ok());
    let results = fs::read_to_string(scratch.join("hpccoutf.txt")).unwrap();
    assert!(
        results.contains("\nSuccess=1\n")
            && results.contains("PASSED")
            && !results.contains("FAILED"),
        "{results}"
    );
    otf2_print(scratch.experiment().join("traces.otf2"), &["--silent"]);
    assert!(check(&scratch).contains(" matched messages"));
    let profile = scratch.profile();
    let total = |metric| {
        profile
            .nodes
            .iter()
            .map(|node| node.total(metric))
            .sum::<f64>()
    };
    assert!(total("bytes_sent") > 1e6 && total("bytes_sent") == total("bytes_received"));
}
