//! Processor time that has had no samples. The profile would show it as time off the processor, or
//! not at all.

use crate::plan::{Generator, Plan};
use crate::sources::{self, Sources};
use partitur_runtime::stacks::Warn;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

/// Less than this, in nanoseconds, is not worth a warning.
const NOTABLE: u64 = 100_000_000;

/// The process's time before sampling began, and in the samples since, in nanoseconds.
static EXPLAINED: AtomicU64 = AtomicU64::new(0);
static HAS_WARNED: AtomicBool = AtomicBool::new(false);

/// Sampling begins in this process.
pub(crate) fn begin() {
    EXPLAINED.store(sources::process_time(), Relaxed);
    HAS_WARNED.store(false, Relaxed);
}

pub(crate) fn note_samples(plan: &Plan, generator: Generator, count: u64) {
    if [plan.user.id, plan.kernel.id].contains(&generator.id) {
        EXPLAINED.fetch_add(count.saturating_mul(generator.period), Relaxed);
    }
}

/// Both times in seconds, if this is the first gap that chance cannot explain.
fn notable(plan: &Plan, threads: u64, total: u64, unsampled: u64) -> Option<[f64; 2]> {
    let chance = plan.kernel.period.saturating_mul(8 + threads);
    (unsampled > NOTABLE.max(total / 4).max(chance) && !HAS_WARNED.swap(true, Relaxed))
        .then(|| [total, unsampled].map(|time| time as f64 / 1e9))
}

/// For the calling thread, which has these `sources`.
pub(crate) fn check_thread(plan: &Plan, sources: &Sources, warn: Warn) {
    let (total, unsampled) = sources.unsampled();
    if let Some([total, unsampled]) = notable(plan, 0, total, unsampled) {
        let text = format_args!(
            "{unsampled:.2} s of a thread's {total:.2} s on a processor had no samples, as happens while SIGURG is blocked; that time may be shown as [off CPU]"
        );
        warn("unsampled_time", text);
    }
}

/// For a process that has had at most so many sampled `threads` at one time.
pub(crate) fn check_process(plan: &Plan, threads: u64, warn: Warn) {
    let total = sources::process_time();
    let unsampled = total.saturating_sub(EXPLAINED.load(Relaxed));
    if let Some([total, unsampled]) = notable(plan, threads, total, unsampled) {
        let text = format_args!(
            "{unsampled:.2} s of a process's {total:.2} s on processors had no samples, and are missing from the profile. That happens in threads that are very brief, block SIGURG or do not come from pthread_create"
        );
        warn("unsampled_time", text);
    }
}
