//! Fortran, Rust and Python.

use partitur_tests::{Mpi, Run, Scratch, program_source, workspace};

use super::listing::events;
use super::{check, quiet};

fn fortran(mpi: Mpi, binding: &str) {
    let scratch = Scratch::new();
    let program = mpi.compile(
        &scratch,
        "mpi/bindings.F90",
        &[binding, "-w", "-fallow-argument-mismatch"],
    );
    quiet(
        mpi.measure(&scratch, 2, program)
            .env("SCOREP_MPI_ENABLE_GROUPS", "all")
            .ok(),
    );
    check(&scratch);
    let once = "Init Comm_rank Isend Waitall Get_address Type_create_hindexed Type_commit Send Waitany \
        Comm_split Comm_set_name Comm_get_name Allreduce Allgatherv Comm_create_keyval Comm_set_attr \
        Finalize Finalize/MPI_Barrier Finalized";
    let calls = once.split(' ').map(|name| (name, 2)).chain([("Irecv", 4)]);
    let calls: Vec<_> = calls
        .map(|(name, visits)| (format!("MPI_{name}"), visits))
        .collect();
    let profile = scratch.profile();
    let mut paths = profile.call_paths();
    // Some modules bind this straight to the C function, and some to no function at all.
    paths.remove("MPI_Wtick");
    assert_eq!(
        paths,
        calls
            .iter()
            .map(|(path, visits)| (path.as_str(), *visits))
            .collect(),
        "{mpi:?} {binding}"
    );
    assert_eq!(
        events(&scratch.experiment().join("traces.otf2"), 0),
        [
            "MPI_Irecv: MPI_IRECV_REQUEST",
            "MPI_Isend: MPI_ISEND 1 MPI_COMM_WORLD 1 8",
            "MPI_Waitall: MPI_IRECV 1 MPI_COMM_WORLD 1 8",
            "MPI_Waitall: MPI_ISEND_COMPLETE",
            "MPI_Irecv: MPI_IRECV_REQUEST",
            "MPI_Send: MPI_SEND 1 MPI_COMM_WORLD 2 12",
            "MPI_Waitany: MPI_IRECV 1 MPI_COMM_WORLD 2 12",
            "MPI_Comm_split: COMM_CREATE other way",
            "MPI_Comm_split: MPI_COLLECTIVE_END CREATE_HANDLE MPI_COMM_WORLD NONE 0 0",
            "MPI_Allreduce: MPI_COLLECTIVE_END ALLREDUCE other way NONE 16 16",
            "MPI_Allgatherv: MPI_COLLECTIVE_END ALLGATHERV MPI_COMM_WORLD NONE 8 12",
            "MPI_Barrier: MPI_COLLECTIVE_END BARRIER MPI_COMM_WORLD NONE 0 0",
        ],
        "{mpi:?} {binding}"
    );
}

#[test]
fn every_fortran_binding_counts_each_call_once() {
    for mpi in Mpi::ALL {
        for binding in ["-DINCLUDE", "-DMODULE", "-DF08"] {
            fortran(mpi, binding);
        }
    }
}

#[test]
fn rust_regions_and_mpi_calls_share_one_tree() {
    let (scratch, mpi, target) = (
        Scratch::new(),
        Mpi::Open,
        workspace().join("target/mpi-rust"),
    );
    Run::new(env!("CARGO"))
        .args(["build", "--target-dir"])
        .arg(&target)
        .current_dir(program_source("mpi/rust"))
        .env("MPICC", mpi.command("mpicc"))
        .limit(std::time::Duration::from_secs(900))
        .ok();
    quiet(mpi.measure(&scratch, 2, target.join("debug/halo")).ok());
    let profile = scratch.profile();
    assert_eq!(profile.node("prepare").stored["visits"], [2.0; 2]);
    assert_eq!(
        profile.node("exchange/MPI_Send").stored["bytes_sent"],
        [24.0, 0.0]
    );
    assert_eq!(
        profile.node("exchange/MPI_Recv").stored["bytes_received"],
        [0.0, 24.0]
    );
    assert!(check(&scratch).contains(" 1 matched message"));
}

#[test]
fn mpi4py_works_with_both_libraries() {
    for (mpi, library) in [(Mpi::Open, "libmpi.so.40"), (Mpi::Mpich, "libmpi.so.12")] {
        let scratch = Scratch::new();
        // The wheel knows MPICH under another name than Debian's.
        let mpich = scratch
            .command("gcc")
            .arg("-print-file-name=libmpich.so.12")
            .ok()
            .stdout;
        std::os::unix::fs::symlink(mpich.trim(), scratch.join("libmpi.so.12")).unwrap();
        let run = mpi
            .measure(&scratch, 2, "python3")
            .arg(program_source("mpi/exchange.py"));
        quiet(
            run.env("MPI4PY_LIBMPI", library)
                .env("LD_LIBRARY_PATH", scratch.path())
                .ok(),
        );
        assert_eq!(
            scratch.profile().node("MPI_Waitall").stored["bytes_received"],
            [24.0; 2]
        );
        assert!(check(&scratch).contains(" 4 matched messages"));
    }
}
