//! What `partitur report` concludes, on profiles that can be worked out by hand.

use std::path::Path;

use crate::calling::{command, fails, json, succeeds};
use crate::profiles::{Job, assert_near, each};

/// Two ranks of two threads. After start-up it takes 10 s, of which the threads compute 8, 4, 4, 2.
fn hybrid() -> Job {
    Job::new(2, 2)
        .path("MPI_Init", &[5.0, 0.0, 3.0, 0.0])
        .path("solve", &[2.0, 0.0, 1.0, 0.0])
        .path(" !$omp parallel @app.c:30", &[6.0, 4.0, 3.0, 2.0])
        .path("  !$omp implicit barrier @app.c:30", &[0.0, 1.5, 0.0, 1.0])
        .path(" MPI_Allreduce", &[2.0, 0.0, 6.0, 0.0])
}

#[test]
fn the_split_and_pops_hybrid_efficiencies() {
    let report = hybrid().report();
    let split = [
        ("seconds", 10.0),
        ("mpi_startup_seconds", 5.0),
        ("thread_seconds", 40.0),
        ("computation", 18.0),
        ("mpi", 8.0),
        ("waiting", 2.5),
        ("openmp_overhead", 0.5),
        ("idle", 11.0),
        ("io", 0.0),
    ];
    for (part, seconds) in split {
        assert_near(&report["split"][part], seconds);
    }
    // Outside MPI, the ranks take 8 and 4 s.
    let all = &report["efficiency"];
    for (factors, balance, communication) in [
        (all, 4.5 / 8.0, 0.8),
        (&all["mpi"], 0.75, 0.8),
        (&all["openmp"], 0.75, 1.0),
    ] {
        assert_near(&factors["load_balance"], balance);
        assert_near(&factors["communication"], communication);
        assert_near(&factors["parallel"], balance * communication);
    }
}

#[test]
fn a_rank_that_waits_in_finalize_is_idle() {
    let job = Job::new(2, 1)
        .path("work", &[4.0, 1.0])
        .path("MPI_Finalize", &[0.5, 3.5]);
    let report = job.report();
    assert_near(&report["split"]["idle"], 3.0);
    assert_near(&report["efficiency"]["parallel"], 2.5 / 4.0);
    let found = &report["findings"][0];
    assert_eq!(
        found["message"],
        "Imbalance: rank 0 spends 4.00 s in `work`, the mean is 2.50 s."
    );
    assert!(found["rank"] == 0 && found["file"] == "/build/app.c" && found["line"] == 10);
}

#[test]
fn each_flaw_gives_its_finding_and_no_other() {
    let (two_ranks, team) = (|| Job::new(2, 1).path("step", &[1.0; 2]), || Job::new(1, 2));
    let parallel = "!$omp parallel @app.c:10";
    let cases = [
        (
            None,
            two_ranks().path(" MPI_Send", &[0.01; 2]).calls(5000, 8),
        ),
        (
            None,
            two_ranks()
                .path("read", &[1.0, 0.0])
                .path("plot", &[0.0, 1.0])
                .path("MPI_Recv", &[0.01; 2]),
        ),
        (
            Some("small_messages"),
            two_ranks().path(" MPI_Send", &[0.5; 2]).calls(50_000, 8),
        ),
        (
            Some("mpi_time"),
            two_ranks()
                .path(" MPI_Send", &[0.5; 2])
                .calls(50_000, 1 << 20),
        ),
        (
            Some("small_collectives"),
            two_ranks()
                .path(" MPI_Allreduce", &[0.5; 2])
                .calls(50_000, 16),
        ),
        (Some("io_time"), two_ranks().path(" write", &[0.5; 2])),
        (
            Some("tiny_parallel_regions"),
            team().path(parallel, &[1.0; 2]).calls(200_000, 0),
        ),
        (None, team().path(parallel, &[1.0; 2]).calls(2000, 0)),
        (
            Some("thread_imbalance"),
            team()
                .path(parallel, &[1.0, 2.0])
                .path(" !$omp barrier", &[1.0, 0.0]),
        ),
        (
            Some("barrier_waiting"),
            team()
                .path(parallel, &[1.0; 2])
                .path(" !$omp barrier", &[1.0; 2]),
        ),
        (
            Some("lock_contention"),
            team()
                .path(parallel, &[1.0; 2])
                .path(" !$omp critical", &[1.0; 2]),
        ),
        (
            Some("serial_code"),
            team().path("setup", &[1.0, 0.0]).path(parallel, &[1.0; 2]),
        ),
    ];
    for (kind, job) in cases {
        let findings = &job.report()["findings"];
        assert_eq!(
            each(findings, "kind"),
            [kind.unwrap_or("hot_code")],
            "{findings}"
        );
        // A library call has the line of its caller.
        assert!(
            each(findings, "line").iter().all(|line| line.is_u64()),
            "{findings}"
        );
    }
}

#[test]
fn a_call_is_summed_over_its_call_paths_and_only_ranks_share_it() {
    let mut job = Job::new(3, 1)
        .path("solve", &[1.0, 1.0, 0.0])
        .path(" MPI_Allreduce", &[3.0, 3.0, 0.0])
        .path(" MPI_Send", &[2.0, 2.0, 0.0])
        .path(" solve", &[1.0, 1.0, 0.0])
        .path("  MPI_Send", &[2.0, 2.0, 0.0]);
    job.definitions.call_nodes[4].region = 1;
    job.definitions.call_nodes[5].region = 3;
    job.definitions.location_groups[2].name = "Process 7 (sh)".into();
    assert_eq!(
        job.report()["findings"][0]["message"],
        "A rank spends 7.00 s in MPI on average, 4.00 s of that in `MPI_Send` in `solve`."
    );
}

#[test]
fn the_advice_on_files_suits_the_call() {
    for (call, visits, advice) in [
        ("write", 1000, "fewer, larger requests"),
        ("write", 10_000_000, "only use a buffer"),
        ("open", 1000, "keep them open"),
        ("MPI_File_open", 1000, "keep them open"),
    ] {
        let report = Job::new(1, 1).path(call, &[1.0]).calls(visits, 0).report();
        let given = report["findings"][0]["advice"].to_string();
        assert!(given.contains(advice), "{call}: {given}");
    }
}

#[test]
fn time_with_recording_off_is_not_time_outside_mpi() {
    let job = Job::new(2, 1)
        .path("work", &[2.0, 1.0])
        .path("MEASUREMENT OFF", &[1.0, 5.0])
        .path("MPI_Recv", &[1.0, 2.0]);
    assert_eq!(job.report()["slowest_rank"], 0);
}

#[test]
fn what_a_library_calls_is_its_work_but_a_task_in_a_barrier_is_the_programs() {
    let job = Job::new(1, 1)
        .path("MPI_File_write", &[1.0])
        .path(" write", &[2.0])
        .path("!$omp barrier", &[4.0])
        .path(" !$omp task", &[8.0])
        .path("~solve", &[16.0])
        .path(" ~PMPI_Wait", &[32.0])
        .path("  ~poll", &[64.0]);
    let split = &job.report()["split"];
    for (part, seconds) in [
        ("io", 3.0),
        ("waiting", 4.0),
        ("computation", 24.0),
        ("mpi", 96.0),
    ] {
        assert_near(&split[part], seconds);
    }
}

#[test]
fn distrust_comes_first_and_the_crashed_rank_before_all() {
    let job = hybrid()
        .calls(100_000_000, 0)
        .attribute("partitur::cores", "0-1:3/3")
        .attribute("partitur::visit_cost", "1e-8")
        .attribute(
            "partitur::warning::unfinished",
            "Rank 0 was ended by SIGTERM.",
        )
        .attribute("partitur::warning::crashed", "Rank 1 was ended by SIGSEGV.");
    let report = job.report();
    assert_eq!(
        each(&report["warnings"], "kind"),
        ["crashed", "unfinished", "oversubscribed", "overhead"]
    );
    let text = succeeds(&mut command(job.saved().path(), "report"));
    assert!(
        text.starts_with("warning: Rank 1 was")
            && text.contains("4 threads shared 3 cores on host"),
        "{text}"
    );

    let cores =
        |cores| hybrid().attribute("partitur::cores", cores).report()["warnings"].to_string();
    assert!(cores("0-0:2/8,1-1:1/8").contains("Rank 1 had 2 threads but was bound to 1 core"));
    assert_eq!([cores("0-1:2/4"), cores("nonsense")], ["[]", "[]"]);
}

#[test]
fn a_selection_is_summarised_by_itself() {
    let directory = hybrid().calls(3, 8).saved();
    let report = |options: &str| json(directory.path(), &format!("report {options}"));
    let rank = report("--rank 1");
    assert!(rank["processes"] == 1 && rank["regions"][0]["region"] == "MPI_Allreduce");
    assert_eq!(rank["regions"][0]["metrics"]["bytes_sent"]["self"], 24);
    assert_near(&rank["efficiency"]["parallel"], 0.3);

    let workers = report("--thread 1 --rank 0-1");
    assert_near(&workers["thread_seconds"], 8.5);
    assert!(workers["efficiency"].is_null());

    let inside = report("--region *parallel* --tree");
    assert_eq!(each(&inside["call_paths"], "depth"), [0, 1]);
    assert_near(&inside["efficiency"]["load_balance"], 15.0 / 4.0 / 6.0);

    assert_eq!(
        report("--metric bytes_sent")["regions"][0]["region"],
        "MPI_Allreduce"
    );
    assert_eq!(report("--metric time")["metrics"].to_string(), "[]");
    let csv = succeeds(&mut command(
        directory.path(),
        "report --summary --format csv",
    ));
    assert!(
        csv.starts_with("name,value\n") && csv.contains("\nefficiency.mpi.load_balance,0.75\n"),
        "{csv}"
    );

    for (options, reason) in [
        ("--rank 1,7", "no rank 7: this experiment has rank 0-1"),
        ("--thread 2", "no thread 2"),
        ("--region slove", "did you mean \"solve\"?"),
        ("--metric cycles", "has time, visits, bytes_sent"),
    ] {
        fails(directory.path(), &format!("report {options}"), reason);
    }
}

#[test]
fn the_report_fills_one_screen_and_no_more() {
    let job = (0..80).fold(hybrid(), |job, n| {
        job.path(&format!("step_{n}_\u{1b}[2J"), &[0.01, 0.0, 0.01, 0.0])
    });
    let directory = job.saved();
    for (columns, lines) in [(80, 24), (100, 30), (200, 60)] {
        let mut command = command(directory.path(), "report");
        let text = succeeds(
            command
                .env("COLUMNS", columns.to_string())
                .env("LINES", lines.to_string()),
        );
        assert_eq!(text.lines().count(), lines - 1, "{text}");
        assert!(
            text.lines().all(|line| line.chars().count() <= columns) && !text.contains('\u{1b}'),
            "{text}"
        );
        let order = [
            "Set apart: 5.00 s",
            "Time: ",
            "OpenMP efficiency",
            "1. ",
            "max/mean",
            "Next: partitur ",
        ];
        assert!(
            order.map(|part| text.find(part).expect(part)).is_sorted(),
            "{text}"
        );
    }
}

#[test]
fn scoreps_profiles_add_up_and_equal_themselves() {
    let shared = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared");
    if !shared.is_dir() {
        return eprintln!("skipped: {} is absent", shared.display());
    }
    let references = ["mpi", "openmp", "pthread", "user-c", "user-fortran"]
        .map(|name| format!("reference/{name}/scorep-6.0"));
    for input in references
        .iter()
        .map(String::as_str)
        .chain(["samples/pycubexr-bt-mz", "samples/pipit-ping-pong-otf2"])
    {
        let report = json(&shared, &format!("report {input}"));
        let regions = report["regions"].as_array().unwrap().iter();
        let counted = regions
            .filter(|row| !matches!(row["activity"].as_str(), Some("mpi_startup" | "unrecorded")));
        let measured: f64 = counted
            .map(|row| row["self_seconds"].as_f64().unwrap())
            .sum();
        let [whole, idle, overhead] = ["thread_seconds", "idle", "openmp_overhead"]
            .map(|key| report["split"][key].as_f64().unwrap());
        assert!(
            (whole - idle - overhead - 1e-9..=whole - idle + 1e-9).contains(&measured),
            "{input}"
        );

        let diff = json(&shared, &format!("diff {input} {input}"));
        assert!(
            each(&diff["call_paths"], "self_change")
                .iter()
                .all(|change| **change == 0.0),
            "{input}"
        );
        assert!(json(&shared, &format!("score {input}"))["trace"]["bytes"].as_u64() > Some(0));
    }
    let efficiency = &json(&shared, "report samples/pycubexr-bt-mz")["efficiency"];
    assert!(
        efficiency["mpi"]["parallel"].as_f64() > Some(0.99)
            && efficiency["openmp"]["parallel"].as_f64() < Some(0.6)
    );
}

#[test]
fn a_run_without_flaws_is_told_where_it_computes() {
    let serial = || Job::new(1, 1).path("main", &[2.0]);
    let sampled = serial()
        .path(" ~kernel", &[8.0])
        .attribute("partitur::line::0", "0.7 2 23 /build/app.h");
    let flat = (0..20).fold(Job::new(1, 1), |job, n| {
        job.path(&format!("f{n}"), &[1.0 + f64::from(n) / 100.0])
    });
    for (job, message, line) in [
        (
            serial().path(" kernel", &[8.0]),
            "Hot code: 80% of the time is in `kernel`.",
            20,
        ),
        (
            serial().path(" kernel", &[8.0]).calls(5000, 0),
            "Hot code: 80% of the time is in 5000 calls of `kernel`.",
            20,
        ),
        (
            sampled,
            "Hot code: about 80% of the time is in `kernel`, most often at app.h:23.",
            23,
        ),
        (
            flat,
            "No hot spot: the most in one region is 5% of the time, in `f19`.",
            200,
        ),
        (
            serial().attribute(
                "partitur::seats",
                "100000000/2000000000,100000000/2000000000",
            ),
            "The program runs for only 100 ms and is otherwise off the CPU; 100% of the time is in `main`.",
            10,
        ),
    ] {
        let findings = &job.report()["findings"];
        assert_eq!(each(findings, "message"), [message]);
        assert_eq!(findings[0]["line"], line);
    }
    let mut inlining = serial()
        .path(" ~kernel", &[1.0])
        .path("  ~std::min", &[7.0]);
    inlining.definitions.regions[3].file = "/usr/include/c++/algorithm".into();
    assert_eq!(
        inlining.report()["findings"][0]["message"],
        "Hot code: about 80% of the time is in `kernel` and library code under it, such as `std::min`."
    );
    let distorted = serial().path(" tiny", &[8.0]).calls(400_000_000, 0);
    assert_eq!(distorted.report()["findings"].to_string(), "[]");
}

/// One process without MPI or OpenMP.
fn process(threads: usize) -> Job {
    let mut job = Job::new(1, threads);
    job.definitions.location_groups[0].name = "Process".into();
    for thread in &mut job.definitions.locations[1..] {
        thread.name = "Pthread thread".into();
    }
    job
}

/// A run of 10 s in which each thread is in one region throughout, and `seats` has the seconds.
fn plain_threads(seats: &str) -> Job {
    let job = process(3)
        .path("main", &[10.0, 0.0, 0.0])
        .path("work", &[0.0, 8.0, 8.0]);
    let in_nanoseconds = seats.replace(',', "000000000,").replace('/', "000000000/");
    job.attribute("partitur::seats", &(in_nanoseconds + "000000000"))
}

#[test]
fn plain_threads_are_useful_while_they_run() {
    for (seats, threads, balance, communication, kind) in [
        ("0/2,0/10,8/8,8/8", 2, 1.0, 0.8, "blocked_threads"),
        ("2/2,2/10,8/8,8/8", 2, 0.9, 1.0, "serial_code"),
        ("2/2,2/10,8/8,2/8", 2, 0.6, 1.0, "thread_imbalance"),
        ("2/2,10/10,4/8,4/8", 3, 0.6, 1.0, "thread_imbalance"),
        ("0/2,0/10,4/8,4/8", 2, 1.0, 0.4, "blocked_threads"),
    ] {
        let report = plain_threads(seats).report();
        let efficiency = &report["efficiency"];
        assert_eq!(efficiency["plain_threads"], threads, "{seats}");
        assert_near(&efficiency["load_balance"], balance);
        assert_near(&efficiency["communication"], communication);
        assert_near(
            &report["split"]["computation"],
            10.0 * f64::from(threads) * balance * communication,
        );
        assert_near(
            &report["split"]["thread_seconds"],
            10.0 * f64::from(threads),
        );
        assert_eq!(report["findings"][0]["kind"], kind, "{seats}");
    }
    // Asleep, one after another, and unknown.
    for seats in ["0/2,0/10,1/8,0/8", "2/2,2/10,8/8", "nonsense"] {
        assert!(
            plain_threads(seats).report()["efficiency"].is_null(),
            "{seats}"
        );
    }
    let directory = plain_threads("2/2,2/10,8/8,2/8").saved();
    assert!(json(directory.path(), "report --region work")["efficiency"].is_null());
}

#[test]
fn a_thread_that_only_sleeps_shares_no_work() {
    let report = plain_threads("0/0,0/10,10/10,10/10,0/10")
        .attribute("partitur::cores", "0:2/2")
        .report();
    assert_eq!(report["efficiency"]["plain_threads"], 2);
    assert_eq!(report["efficiency"]["sleeping_threads"], 1);
    assert_near(&report["efficiency"]["parallel"], 1.0);
    assert_eq!(each(&report["findings"], "kind"), ["hot_code"]);
    assert_eq!(report["warnings"].to_string(), "[]");

    // Nor is the region in which it sleeps hot.
    let timer = process(2).path("work", &[9.0, 0.0]);
    let seats = "0/0,9000000000/9000000000,0/9100000000";
    let timer = timer.path("tick", &[0.0, 9.1]);
    let report = timer.attribute("partitur::seats", seats).report();
    assert!(report["efficiency"].is_null());
    assert_eq!(report["findings"].to_string(), "[]");
}

#[test]
fn the_region_in_which_a_plain_thread_blocks_is_no_imbalance() {
    let job = process(3)
        .path("main", &[8.0, 0.0, 0.0])
        .path("work", &[0.0, 0.1, 6.0])
        .path(" kernel", &[0.0, 7.9, 2.0]);
    let seats = "0/0,0/8000000000,8000000000/8000000000,2000000000/8000000000;1";
    let findings = &job.attribute("partitur::seats", seats).report()["findings"];
    assert_eq!(each(findings, "region"), ["kernel"]);
}

#[test]
fn a_program_that_awaits_its_only_worker_computes() {
    let job = process(2).path("~pthread_join", &[2.0, 0.0]);
    let seats = "0/0,0/2000000000,2000000000/2000000000";
    let split = &job.attribute("partitur::seats", seats).report()["split"];
    assert_near(&split["computation"], 2.0);
    assert_near(&split["thread_seconds"], 2.0);
}

#[test]
fn serial_code_is_what_the_main_thread_runs_alone() {
    // It joins in after computing, and after sleeping.
    for (seats, kind) in [
        ("6/6,10/10,4/4,4/4", "serial_code"),
        ("0/6,4/10,4/4,4/4", "blocked_threads"),
    ] {
        let report = plain_threads(seats).report();
        assert_eq!(each(&report["findings"], "kind"), [kind]);
        assert_eq!(report["efficiency"]["plain_threads"], 3);
    }
}

#[test]
fn a_main_thread_beside_a_full_pool_lacks_a_core_only_if_it_waited_for_one() {
    let job = || plain_threads("0/0,5/10,5/10,5/10").attribute("partitur::cores", "0:2/2");
    assert_eq!(job().report()["warnings"].to_string(), "[]");
    let report = job().attribute("partitur::core_wait", "33").report();
    assert_eq!(each(&report["warnings"], "kind"), ["oversubscribed"]);
}

#[test]
fn reading_a_pipe_is_waiting() {
    let reads = |seconds: u32| format!("1 read,12,1,1,{seconds}000000000");
    let report = |name: &str, of_files| {
        process(2)
            .path("work", &[9.0, 0.0])
            .path("listen", &[0.0, 1.0])
            .path("fread", &[1.0, 9.0])
            .attribute(
                &format!("partitur::io::POSIX::{name}"),
                &reads(10 - of_files),
            )
            .attribute("partitur::io::POSIX::/data", &reads(of_files))
            .report()
    };
    for name in ["(pipe)", "(terminal)", "(standard input)"] {
        let report = report(name, 0);
        assert_near(&report["split"]["waiting"], 10.0);
        assert_near(&report["split"]["io"], 0.0);
        assert_eq!(each(&report["findings"], "kind"), ["hot_code"]);
    }
    assert_eq!(
        report("(pipe)", 3)["findings"][0]["message"],
        "I/O takes 15% of the time, besides waiting for pipes."
    );
    assert_eq!(report("/input", 0)["findings"][0]["kind"], "io_time");
}

#[test]
fn the_advice_for_a_taskwait_is_about_tasks() {
    let job = Job::new(1, 2).path("!$omp parallel", &[1.0; 2]);
    let report = job.path(" !$omp taskwait", &[1.0; 2]).report();
    assert_eq!(
        report["findings"][0]["advice"],
        "Make more tasks, or more even ones."
    );
}

#[test]
fn a_run_without_samples_is_told_why() {
    let mut job = Job::new(1, 1).unmarked(&[0.005]);
    job.definitions.metrics[2].name = "hits".into();
    let report = job.report();
    assert_eq!(report["findings"].to_string(), "[]");
    let warning = report["warnings"][0]["message"].to_string();
    assert!(warning.contains("too short for a sample"), "{warning}");
}

#[test]
fn a_sampled_rank_is_not_compared_with_others_by_region() {
    let job = Job::new(2, 1)
        .path("step", &[0.1, 4.1])
        .path(" ~kernel", &[4.0, 0.0])
        .path(" MPI_Allreduce", &[1.0; 2])
        .attribute("partitur::warning::unsampled_processes", "Only some.");
    let findings = job.report()["findings"].to_string();
    assert!(
        findings.contains("mpi_time") && !findings.contains("imbalance"),
        "{findings}"
    );
}
