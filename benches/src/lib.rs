//! Timing code that the benchmarks share.
//!
//! ```
//! use partitur_benches::{cpu_time, median};
//!
//! let run = || {
//!     let start = cpu_time();
//!     std::hint::black_box((0..1000).sum::<u64>());
//!     (cpu_time() - start).as_secs_f64()
//! };
//! println!("{} s", median((0..5).map(|_| run())));
//! ```

pub mod commands;
mod native;
pub mod programs;
pub mod traces;

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use nix::time::ClockId;

/// A path in the installed tree that is being timed.
pub fn installed(path: &str) -> PathBuf {
    let prefix = env::var_os("PARTITUR_PREFIX").expect("run this with `cargo xtask bench`");
    PathBuf::from(prefix).join(path)
}

/// The library in that tree that programs load.
pub fn library() -> PathBuf {
    installed("lib/libpartitur.so.1")
}

/// Whether a row's name contains any of the benchmark's arguments, in either case, or there are none.
pub fn is_wanted(name: &str) -> bool {
    let (name, mut texts) = (name.to_lowercase(), env::args().skip(1));
    texts.len() == 0 || texts.any(|text| name.contains(&text.to_lowercase()))
}

/// The user and system time of all threads of this process so far.
pub fn cpu_time() -> Duration {
    let now = ClockId::CLOCK_PROCESS_CPUTIME_ID.now();
    now.expect("Linux has this clock").into()
}

/// The user and system time of all children that have ended and were waited for.
pub fn children_cpu_time() -> Duration {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).expect("the arguments are valid");
    Duration::from_micros((usage.user_time() + usage.system_time()).num_microseconds() as u64)
}

/// The middle one of some measurements.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The median of each figure of some runs.
pub fn median_of_each<const N: usize>(runs: &[[f64; N]]) -> [f64; N] {
    std::array::from_fn(|figure| median(runs.iter().map(|run| run[figure])))
}

/// `≤ 3` or `> 3`, for a figure that has a target.
pub fn verdict(figure: f64, most: Option<f64>) -> String {
    let sign = |most| if figure > most { '>' } else { '≤' };
    most.map_or(String::new(), |most| format!("{} {most}", sign(most)))
}
