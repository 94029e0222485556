//! `partitur check` beside `otf2-print --silent`, which only reads: whole processes, on traces
//! with mapping tables and clock offsets as Score-P writes them. The last row is OTF 1, beside
//! `otfprint --silent`.

use std::error::Error;
use std::path::Path;
use std::process::Command;

use partitur_benches::commands::{cost, partitur};
use partitur_benches::median;
use partitur_benches::traces::{Random, Work, write_otf1};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const EVENTS: u64 = 10_000_000;
const RUNS: usize = 5;

fn compare(label: &str, events: u64, peer: &str, trace: &Path) -> Result<()> {
    let mut runs = Vec::new();
    for _ in 0..RUNS {
        let theirs = cost(Command::new(peer).arg("--silent").arg(trace))?;
        runs.push([theirs, cost(partitur().arg("check").arg(trace))?]);
    }
    print!("{label:<32}");
    for clock in 0..2 {
        let [theirs, ours] = [0, 1]
            .map(|side| median(runs.iter().map(|run| run[side][clock])) * 1e9 / events as f64);
        print!("{theirs:>10.1}{ours:>10.1}{:>7.1}x", theirs / ours);
    }
    println!();
    Ok(())
}

fn main() -> Result<()> {
    println!(
        "{:<32}{:>28}{:>28}",
        "ns per event", "CPU: peer, partitur, ratio", "wall: peer, partitur, ratio"
    );
    for (label, work, locations, events) in [
        ("calls, 1 location", Work::Calls, 1, EVENTS),
        ("calls, 64 locations", Work::Calls, 64, EVENTS),
        ("calls, 1000 locations", Work::Calls, 1000, EVENTS),
        ("MPI and metrics, 1 location", Work::Mix, 1, EVENTS),
        ("MPI and metrics, 64 locations", Work::Mix, 64, EVENTS),
        ("locks, 8 threads", Work::Locks, 8, EVENTS),
        ("a small trace, 4 locations", Work::Mix, 4, 10_000),
    ] {
        let directory = tempfile::tempdir()?;
        let (anchor, events) = Random {
            work,
            locations,
            events,
        }
        .write(directory.path())?;
        compare(label, events, "otf2-print", &anchor)?;
    }
    let directory = tempfile::tempdir()?;
    compare(
        "OTF 1 calls, 1 process",
        EVENTS,
        "otfprint",
        &write_otf1(directory.path(), 1, EVENTS)?,
    )
}
