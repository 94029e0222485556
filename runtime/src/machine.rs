//! What a report needs to know of the machine: the cores that threads may use and how much they ran
//! on them, and what a visit costs.

use crate::clock;
use crate::session::Session;
use nix::time::ClockId;
use nix::unistd::Pid;
use partitur_spool::Definition;
use std::hint::black_box;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicU64};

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

/// What a thread's clocks showed when its measurement began.
#[derive(Default)]
pub(crate) struct Life {
    /// 0 once it is noted.
    thread: AtomicI32,
    location: AtomicU32,
    began: AtomicU64,
    ran_before: AtomicU64,
    main: AtomicI32,
    main_before: AtomicU64,
}

/// The nanoseconds that a thread of this process has run, or 0 if it is gone.
fn processor_time(thread: i32) -> u64 {
    // The kernel's name for that clock, which is what `pthread_getcpuclockid` computes.
    clock::nanoseconds(ClockId::from_raw(!thread << 3 | 6))
}

impl Life {
    /// Counts from `since`, or else from now. Up to now the thread is taken to have run if it can have.
    pub fn begin(&self, thread: Pid, location: u32, since: Option<u64>) {
        let now = clock::nanoseconds(ClockId::CLOCK_MONOTONIC);
        let began = since.unwrap_or(now);
        let ran_before = processor_time(thread.as_raw()).saturating_sub(now.saturating_sub(began));
        self.location.store(location, Relaxed);
        self.began.store(began, Relaxed);
        self.ran_before.store(ran_before, Relaxed);
        let main = Pid::this().as_raw();
        self.main.store(main, Relaxed);
        self.main_before.store(processor_time(main), Relaxed);
        // Release: pairs with the Acquire of a thread that ends the process.
        self.thread.store(thread.as_raw(), Release);
    }

    /// Notes it, once. Any thread may call this, with its signals blocked.
    pub fn end(&self, session: &Session) {
        if let thread @ 1.. = self.thread.swap(0, Acquire)
            && let ran @ 1.. = processor_time(thread)
        {
            session.registry.note(&Definition::ThreadLife {
                location: self.location.load(Relaxed),
                began: self.began.load(Relaxed),
                ended: clock::nanoseconds(ClockId::CLOCK_MONOTONIC),
                ran: ran.saturating_sub(self.ran_before.load(Relaxed)),
            });
            let main = self.main.load(Relaxed);
            if thread != main {
                session.registry.note(&Definition::MainBeside {
                    before: self.main_before.load(Relaxed),
                    after: processor_time(main),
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
