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

use std::time::Duration;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use nix::time::ClockId;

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
