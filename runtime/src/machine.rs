//! What a report needs to know of the machine: the cores that threads may use and whether they got
//! them, and what a visit costs.

use crate::clock;
use crate::session::Session;
use nix::time::ClockId;
use partitur_spool::Definition;
use std::hint::black_box;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Room for the most processors that Linux can be built for.
const WORDS: usize = 8192 / 64;

/// The cores that any thread of the process could run on when it began to record. The main
/// thread's alone would not do, since OpenMP may bind it to one before we start.
pub(crate) struct Cores([AtomicU64; WORDS]);

impl Cores {
    pub fn none() -> Self {
        Self([const { AtomicU64::new(0) }; WORDS])
    }

    /// Adds those of the calling thread, whose signals are blocked. Usually none is new.
    pub fn add_own(&self, session: &Session) {
        let mut own = [0; WORDS];
        crate::os::usable_cores(&mut own);
        let mut visit_cost = None;
        for ((word, known), cores) in (0..).zip(&self.0).zip(own) {
            if cores & !known.load(Relaxed) != 0 {
                known.fetch_or(cores, Relaxed);
                session.registry.note(&Definition::Machine {
                    word,
                    cores,
                    visit_cost: *visit_cost.get_or_insert_with(|| thousand_visits(session)),
                });
            }
        }
    }
}

/// Notes how long the main thread has waited for a core, which shows other jobs and a container's
/// quota. A short run is spared the system calls.
pub(crate) fn note_core_wait(session: &Session) -> Option<()> {
    const SHORTEST: u64 = 500_000_000;
    let [_, began, _] = session.spool.header().start.read();
    let elapsed = clock::nanoseconds(ClockId::CLOCK_MONOTONIC).saturating_sub(began);
    (elapsed >= SHORTEST).then_some(())?;
    let statistics = std::fs::read_to_string("/proc/self/schedstat").ok()?;
    let waited: u64 = statistics.split(' ').nth(1)?.parse().ok()?;
    // The kernel also counts what the process ran before this program.
    let percent = (waited / (elapsed / 100)).min(100) as u32;
    session.registry.note(&Definition::CoreWait { percent });
    Some(())
}

/// Their ticks, from some dozens of clock reads: a visit's bookkeeping hides behind its two.
fn thousand_visits(session: &Session) -> u64 {
    const READS: u64 = 20;
    let attempt = || {
        let start = session.clock.now();
        let end = (0..READS).fold(start, |_, _| black_box(session.clock.now()));
        end.wrapping_sub(start)
    };

    attempt().min(attempt()).saturating_mul(2000 / READS)
}
