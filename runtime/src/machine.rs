//! What a report needs to know of the machine: the cores that threads may use, and what a visit costs.

use crate::session::Session;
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
