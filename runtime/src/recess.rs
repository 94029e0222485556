//! Ends the writer's threads for a moment, because some system calls refuse a process with several.

use crate::os;
use nix::unistd::{Pid, gettid};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::time::{Duration, Instant};

/// The longest that the program waits for a write to end.
const PATIENCE: Duration = Duration::from_secs(30);
const NONE: u64 = 0;
const ASKED: u64 = 1;

/// [`NONE`], [`ASKED`], or the ids of the two threads that are leaving.
#[derive(Default)]
pub(crate) struct Recess(AtomicU64);

impl Recess {
    /// Asks the writer to leave, which `ring` wakes, and says whether it has. Then [`Self::end`]
    /// must follow. The wait ends early unless the writer `is_there`.
    pub fn begin(&self, ring: impl FnOnce(), is_there: impl Fn() -> bool) -> bool {
        if self.change(NONE, ASKED).is_err() {
            return false;
        }
        ring();
        wait_while(|| self.is_asked() && is_there());
        let Err(threads) = self.change(ASKED, NONE) else {
            return false;
        };
        for thread in [threads >> 32, threads] {
            wait_while(|| os::has_thread(Pid::from_raw(thread as i32)));
        }
        os::await_thread_list();
        true
    }

    pub fn end(&self) {
        self.0.store(NONE, Release);
    }

    pub fn is_asked(&self) -> bool {
        self.0.load(Acquire) == ASKED
    }

    /// For the writer, whose `second` thread has ended: whether it is to leave.
    pub fn take(&self, second: Pid) -> bool {
        let threads = (gettid().as_raw() as u64) << 32 | second.as_raw() as u64;
        self.change(ASKED, threads).is_ok()
    }

    fn change(&self, from: u64, to: u64) -> Result<u64, u64> {
        self.0.compare_exchange(from, to, AcqRel, Acquire)
    }
}

fn wait_while(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while condition() && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_micros(50));
    }
}
