//! Kinds, parameters, metrics, computed names, futures, pauses, rewinding and topologies.
//!
//! `SCOREP_ENABLE_TRACING=true cargo run --release --example tour`

use partitur::{Dimension, FutureExt, Metric, RewindPoint, Topology, instrument, region};
use std::process::ExitCode;

static COMPARED: Metric<u64> = Metric::new("comparisons", "");

/// The profile has one call path for each length.
#[instrument(parameters(length = numbers.len()))]
fn sort(numbers: &mut [u32]) -> u64 {
    let mut comparisons = 0;
    numbers.sort_unstable_by(|a, b| {
        comparisons += 1;
        a.cmp(b)
    });
    COMPARED.record(comparisons);
    comparisons
}

fn scrambled(length: u32) -> Vec<u32> {
    (0..length).map(|n| n.wrapping_mul(0x9e37_79b9)).collect()
}

/// A dynamic region has one call path for each visit.
#[instrument(name = "round", kind = "dynamic phase")]
fn sort_all(longest: u32) {
    for length in [1_000, longest] {
        // Only the long sorts are worth a place in the trace.
        let point = RewindPoint::new("short sort");
        if sort(&mut scrambled(length)) < 100_000 {
            point.rewind();
        }
    }
}

/// Every function in here is a region. Futures are charged only while they are polled.
#[instrument]
mod service {
    use partitur::region;

    pub async fn handle(format: &str) -> usize {
        let numbers = load().await;
        let _encode = region!("encode as {format}");
        numbers.iter().map(|n| width(*n)).sum()
    }

    async fn load() -> Vec<u32> {
        super::scrambled(200_000)
    }

    #[partitur::instrument(skip)]
    fn width(number: u32) -> usize {
        number.to_string().len()
    }
}

fn main() -> ExitCode {
    let ring = Topology::new("ring", [Dimension::new("position", 1).periodic()]);
    ring.place([0]);

    let warm_up = partitur::pause();
    sort(&mut scrambled(100_000));
    drop(warm_up);

    {
        let _rounds = region!("rounds", kind = "loop");
        sort_all(100_000);
        sort_all(400_000);
    }

    let requests = async { service::handle("json").await + service::handle("csv").await };
    let bytes = pollster::block_on(requests.in_region("requests"));
    println!("encoded {bytes} bytes\n");

    let Some(experiment) = partitur::finish() else {
        return ExitCode::SUCCESS;
    };
    let command = ["partitur", "report", "--tree"].map(AsRef::as_ref);
    partitur_cli::run(command.into_iter().chain([experiment.as_os_str()]))
}
