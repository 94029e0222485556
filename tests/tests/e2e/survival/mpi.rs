//! Jobs that one rank brings down.

use super::{Case, eventually};
use partitur_tests::{Mpi, Run};

fn job(case: &Case, mishap: &str) -> Run {
    job_on(Mpi::Open, case, mishap)
}

fn job_on(mpi: Mpi, case: &Case, mishap: &str) -> Run {
    let program = case
        .scratch
        .compile_with(&mpi.command("mpicc"), "mpi_mishaps.c", &[]);
    let run = mpi
        .launch(&case.scratch, 3)
        .env("PARTITUR_SPOOL", case.spool);
    run.arg(program).arg(mishap)
}

/// The launcher ends before the ranks that it has killed are gone.
fn recover(case: &Case) {
    eventually(|| {
        case.partitur("recover experiment")
            .run()
            .status
            .success()
            .then_some(())
    });
}

#[test]
fn the_rank_that_ends_the_job_is_named_and_all_keep_their_data() {
    for (mishap, status, slug, words) in [
        (
            "abort",
            7,
            "crashed",
            "Rank 1 called MPI_Abort with error code 7",
        ),
        ("fault", 139, "crashed", "Rank 1 was ended by SIGSEGV"),
        ("desert", 5, "no_finalize", "without MPI_Finalize"),
    ] {
        for case in Case::both() {
            let finished = job(&case, mishap).run();
            assert_eq!(finished.status.code(), Some(status), "{finished}");
            assert_eq!(
                finished.stderr.contains("Process received signal"),
                mishap == "fault"
            );
            recover(&case);
            case.results().have(&[("step", 300)]).warn(slug, words);
        }
    }
}

#[test]
fn a_rank_may_leave_through_exit_or_exec_after_finalize() {
    for mishap in ["_exit", "exec"] {
        for case in Case::both() {
            job(&case, mishap).ok();
            assert!(case.is_finished());
            case.results().have(&[("step", 300)]).are_clean();
        }
    }
}

#[test]
fn a_deadlock_is_plain_and_survives_the_scheduler() {
    for case in Case::both() {
        let running = job(&case, "deadlock")
            .env("PARTITUR_SPOOL_INTERVAL", "100ms")
            .spawn();
        let groups = [
            "rank 1, thread 0\n  in MPI_Recv for",
            "ranks 0, 2, thread 0\n  in MPI_Barrier for",
        ];
        eventually(|| {
            let view = case.partitur("top experiment").run().stdout;
            (view.find(groups[0])? < view.find(groups[1])?).then_some(())
        });
        running.signal(15);
        running.wait();
        recover(&case);
        // The launcher's SIGKILL can reach a rank before it has seen the SIGTERM.
        case.results()
            .have(&[("step", 300), ("MPI_Recv", 1)])
            .warn("unfinished", "; Master thread was in MPI_Barrier");
    }
}

#[test]
fn ranks_that_are_killed_before_their_first_copy_are_named() {
    // MPICH's launcher sends SIGKILL at once.
    for case in Case::both() {
        assert_eq!(
            job_on(Mpi::Mpich, &case, "abort").run().status.code(),
            Some(7)
        );
        recover(&case);
        let results = case.results();
        results.warn("crashed", "Rank 1 called MPI_Abort");
        match case.spool {
            "mapped" => results.have(&[("step", 300)]),
            _ => results
                .have(&[("step", 100)])
                .warn("missing_ranks", "Rank 2"),
        };
    }
}
