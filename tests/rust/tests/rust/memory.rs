//! `partitur::Allocator`.

use partitur_tests::{Profile, Scratch};

const PROGRAM: &str = env!("CARGO_BIN_EXE_memory");

/// The bytes allocated, freed and leaked in the nodes whose paths `begin` so.
fn bytes(profile: &Profile, begin: &str) -> [u64; 3] {
    let nodes = || profile.nodes.iter().filter(|it| it.path.starts_with(begin));
    ["allocation_size", "deallocation_size", "bytes_leaked"]
        .map(|metric| nodes().map(|node| node.total(metric) as u64).sum())
}

#[test]
fn each_block_counts_once_with_or_without_the_library() {
    let scratch = Scratch::new();
    let alone = scratch.measure(PROGRAM);
    let under_run = scratch.measure("partitur").args(["run", PROGRAM]);
    for run in [alone, under_run] {
        assert_eq!(run.env("SCOREP_MEMORY_RECORDING", "true").ok().stderr, "");
        let profile = scratch.profile();
        assert_eq!(bytes(&profile, "grow"), [6000, 1000, 0]);
        assert_eq!(bytes(&profile, "tiny"), [6, 3, 3]);
        assert_eq!(bytes(&profile, "frugal"), [0; 3]);
        let [allocated, freed, leaked] = bytes(&profile, "");
        assert_eq!(allocated - freed, leaked);
        // The standard library allocates a little, and starting the measurement would be far more.
        assert!(allocated < 10_000, "{allocated}");
    }
    scratch.measure(PROGRAM).ok();
    assert_eq!(scratch.profile().metrics.len(), 4);
}
