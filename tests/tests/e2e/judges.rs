//! The judges themselves, on what Score-P wrote.

use std::fs;

use partitur_tests::{Profile, Scratch, Trace, shared};

#[test]
fn profile_and_trace_of_one_run_agree() {
    let Some(run) = shared("reference/mpi/scorep-6.0") else {
        return;
    };
    let (profile, trace) = (
        Profile::read(run.join("profile.cubex")),
        Trace::read(run.join("traces.otf2")),
    );
    assert_eq!(profile.locations.len(), 2);
    assert_eq!(profile.visits("MPI_Finalize"), 2);
    assert_eq!(trace.enters("MPI_Finalize"), 2);
    let entered: u64 = trace.call_paths().values().sum();
    assert_eq!(
        profile.nodes.iter().map(|node| node.visits()).sum::<u64>(),
        entered + 2
    );
}

#[test]
fn a_trace_that_lacks_its_events_is_refused() {
    let Some(run) = shared("reference/user-c/scorep-6.0") else {
        return;
    };
    let scratch = Scratch::new();
    for name in ["traces.otf2", "traces.def", "traces/0.def"] {
        scratch.write(name, fs::read(run.join(name)).unwrap());
    }
    assert!(std::panic::catch_unwind(|| Trace::read(scratch.join("traces.otf2"))).is_err());
}
