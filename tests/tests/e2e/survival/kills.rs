//! A threaded program that traces is killed at random moments.

use super::{Case, survivor};
use partitur_tests::count_enters;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

fn kill_at_random(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let (spool, signal) =
        [("mapped", 9), ("copied", 15), ("mapped", 9), ("copied", 9)][seed as usize % 4];
    let case = Case::new(spool);
    let mut run = case
        .measure(survivor())
        .arg("acknowledge")
        .env("PARTITUR_SPOOL_INTERVAL", "5ms");
    // Small buffers put many more hand-overs and writes in the way.
    if random.bool() {
        run = run.env("SCOREP_TOTAL_MEMORY", "200k");
    }
    let mut running = run.spawn();
    running.wait_for("ready");
    std::thread::sleep(Duration::from_micros(random.u64(..15_000)));
    running.signal(signal);
    let finished = running.wait();
    assert!(
        finished.status.signal() == Some(signal) && finished.stderr.is_empty(),
        "{finished}"
    );

    let counts = std::fs::read(case.scratch.join("acknowledged")).unwrap();
    let acknowledged: u64 = counts
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u64::from_ne_bytes)
        .sum();
    case.partitur("recover experiment").ok();
    let traced = count_enters(case.scratch.experiment())
        .get("acknowledged")
        .copied()
        .unwrap_or(0);
    // Each of the three threads may be in a visit that it has not acknowledged.
    let least = if (spool, signal) == ("copied", 9) {
        0
    } else {
        acknowledged
    };
    assert!(
        (least..=acknowledged + 3).contains(&traced),
        "seed {seed}: {traced} of {acknowledged}"
    );
}

#[test]
fn three_dozen_kills_lose_no_acknowledged_visit() {
    (0..36).for_each(kill_at_random);
}

#[test]
#[ignore = "takes minutes"]
fn a_thousand_kills_lose_no_acknowledged_visit() {
    (1000..2000).for_each(kill_at_random);
}
