//! A thread's time on a processor, nearly always without a system call.

use perf_event::events::Software;

use crate::os::{self, Target};
use crate::perf::{Event, Ring};

/// While a thread keeps its processor, its CPU time passes as fast as the monotonic clock, which
/// needs no system call. The kernel is asked again after each context switch.
pub(crate) struct CpuClock {
    switches: Ring,
    /// The switches, CPU time and monotonic time when the kernel was last asked.
    asked: (u64, u64, u64),
    latest: u64,
}

impl CpuClock {
    /// The kernel is also asked after this many nanoseconds, since it alone knows of the time that
    /// interrupts and a hypervisor take.
    const TRUSTED_FOR: u64 = 1_000_000;

    pub fn open() -> Option<Self> {
        let switches = Ring::open(&Event::generic(Software::CONTEXT_SWITCHES)).ok()?;
        Some(Self {
            switches,
            asked: (u64::MAX, 0, 0),
            latest: 0,
        })
    }

    /// Nanoseconds; never fewer than before.
    pub fn read(&mut self) -> Option<u64> {
        // In this order, a switch before the time was read cannot go unnoticed.
        let now = os::monotonic_time()?;
        let switches = self.switches.read()?;
        let (switches_then, mut time, then) = self.asked;
        let elapsed = now.wrapping_sub(then);
        if switches == switches_then && elapsed < Self::TRUSTED_FOR {
            time += elapsed;
        } else {
            time = os::cpu_time(Target::Thread)?;
            self.asked = (switches, time, os::monotonic_time()?);
        }
        self.latest = self.latest.max(time);
        Some(self.latest)
    }
}
