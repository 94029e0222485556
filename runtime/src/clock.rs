//! Ticks: the processor's counter where it can be trusted, else the monotonic clock.

use nix::time::{ClockId, clock_gettime};
use partitur_config::Timer;

#[inline(always)]
pub(crate) fn counter() -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction.
    unsafe {
        std::arch::x86_64::_rdtsc()
    }
    #[cfg(target_arch = "aarch64")]
    {
        let ticks;
        // SAFETY: Linux lets every process read the virtual counter.
        unsafe {
            std::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nostack, preserves_flags))
        };
        ticks
    }
}

pub(crate) fn nanoseconds(clock: ClockId) -> u64 {
    clock_gettime(clock).map_or(0, |time| {
        time.tv_sec() as u64 * 1_000_000_000 + time.tv_nsec() as u64
    })
}

/// The counter and the monotonic clock at one moment.
pub(crate) fn read_both() -> [u64; 2] {
    let attempt = || {
        let (before, monotonic, after) =
            (counter(), nanoseconds(ClockId::CLOCK_MONOTONIC), counter());
        let width = after.wrapping_sub(before);
        (width, [before.wrapping_add(width / 2), monotonic])
    };
    // The narrowest attempt is one that no interrupt or page fault disturbed.
    attempt().min(attempt()).min(attempt()).1
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Clock {
    Counter,
    Monotonic,
}

impl Clock {
    pub fn choose(wanted: Timer) -> Self {
        // The kernel takes the counter off this list once it sees it drift or stop.
        const SOURCES: &str = "/sys/devices/system/clocksource/clocksource0/available_clocksource";
        let trusted = || {
            cfg!(target_arch = "aarch64")
                || std::fs::read_to_string(SOURCES)
                    .is_ok_and(|list| list.split_whitespace().any(|source| source == "tsc"))
        };
        if wanted == Timer::Counter && trusted() {
            Self::Counter
        } else {
            Self::Monotonic
        }
    }

    #[inline(always)]
    pub fn now(self) -> u64 {
        match self {
            Self::Counter => counter(),
            Self::Monotonic => nanoseconds(ClockId::CLOCK_MONOTONIC),
        }
    }

    /// Like [`Clock::now`], but all earlier instructions have finished and no later one has begun.
    /// Otherwise a short function's work would still be under way when its time is taken.
    #[inline(always)]
    pub fn now_in_order(self) -> u64 {
        let wait = || {
            // SAFETY: the instruction only waits.
            unsafe {
                #[cfg(target_arch = "x86_64")]
                std::arch::asm!("lfence", options(nostack, preserves_flags));
                #[cfg(target_arch = "aarch64")]
                std::arch::asm!("isb", options(nostack, preserves_flags));
            }
        };
        wait();
        let now = self.now();
        wait();
        now
    }

    /// Ticks and monotonic nanoseconds, from what [`read_both`] gave.
    pub fn anchor(self, [counter, monotonic]: [u64; 2]) -> [u64; 2] {
        [
            if self == Self::Counter {
                counter
            } else {
                monotonic
            },
            monotonic,
        ]
    }
}
