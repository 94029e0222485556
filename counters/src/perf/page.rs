//! The protocol for reading a hardware counter without a system call, as `perf_event_open(2)`
//! describes it under "MMAP layout".

use std::mem::offset_of;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64, compiler_fence};

use perf_event_open_sys::bindings::perf_event_mmap_page;

use super::estimate::{Estimator, Reading};

/// The start of an event's first mapped page. The kernel changes it between any two instructions.
#[repr(C)]
#[derive(Default)]
pub(super) struct ControlPage {
    _versions: [AtomicU32; 2],
    lock: AtomicU32,
    /// The register's number plus one; zero while the event is off the PMU.
    index: AtomicU32,
    offset: AtomicU64,
    time_enabled: AtomicU64,
    time_running: AtomicU64,
    capabilities: AtomicU64,
    pmc_width: AtomicU16,
    time_shift: AtomicU16,
    time_mult: AtomicU32,
    time_offset: AtomicU64,
    _time_zero_and_size: [AtomicU64; 2],
    time_cycles: AtomicU64,
    time_mask: AtomicU64,
}

const _: () = {
    assert!(offset_of!(ControlPage, lock) == offset_of!(perf_event_mmap_page, lock));
    assert!(offset_of!(ControlPage, pmc_width) == offset_of!(perf_event_mmap_page, pmc_width));
    assert!(offset_of!(ControlPage, time_mask) == offset_of!(perf_event_mmap_page, time_mask));
};

const CAN_READ_REGISTER: u64 = 1 << 2;
const HAS_TIME: u64 = 1 << 3;
const TIME_IS_SHORT: u64 = 1 << 5;

/// The instructions that the protocol needs.
pub(super) trait Processor {
    fn counter(&self, register: u32) -> u64;
    fn cycles(&self) -> u64;
}

impl ControlPage {
    /// A debugger that steps through the loop changes the lock in every round.
    const ATTEMPTS: u32 = 1000;

    /// Whether an event that has just been opened will show its register whenever it has one.
    ///
    /// Arm's driver sets the capability for whoever asks, but names no register unless
    /// `kernel.perf_user_access` is on. Such an event has run, and yet looks as if it waited.
    pub fn shows_register(&self) -> bool {
        self.can_read_register()
            && (self.index.load(Relaxed) != 0 || self.time_running.load(Relaxed) == 0)
    }

    fn can_read_register(&self) -> bool {
        self.capabilities.load(Relaxed) & CAN_READ_REGISTER != 0
    }

    /// The count so far, scaled if need be. `None` if the kernel no longer allows the read.
    #[inline]
    pub fn read(&self, processor: &impl Processor, estimator: &mut Estimator) -> Option<u64> {
        for _ in 0..Self::ATTEMPTS {
            // The kernel writes the page on this thread's processor, so ordering the compiler's
            // accesses is enough.
            let sequence = self.lock.load(Relaxed);
            compiler_fence(SeqCst);
            if !self.can_read_register() {
                return None;
            }
            let index = self.index.load(Relaxed);
            let mut now = Reading {
                count: self.offset.load(Relaxed),
                enabled: self.time_enabled.load(Relaxed),
                running: self.time_running.load(Relaxed),
            };
            let mut exact = None;
            if index != 0 {
                // The register starts at minus its period, so its top bit is a sign.
                let unused = 64_u32.wrapping_sub(self.pmc_width.load(Relaxed).into());
                let register = processor.counter(index - 1).wrapping_shl(unused) as i64;
                now.count = now.count.wrapping_add_signed(register.wrapping_shr(unused));
                exact = estimator.unchanged(now.count, now.enabled.wrapping_sub(now.running));
            }
            if exact.is_none() {
                let elapsed = self.time_since_update(processor);
                now.enabled = now.enabled.wrapping_add(elapsed);
                if index != 0 {
                    now.running = now.running.wrapping_add(elapsed);
                }
            }
            compiler_fence(SeqCst);
            if self.lock.load(Relaxed) == sequence {
                return Some(exact.unwrap_or_else(|| estimator.estimate(now)));
            }
        }
        None
    }

    /// Nanoseconds since the kernel wrote the times; zero where it gives no way to tell, which
    /// delays the estimate until the next update.
    fn time_since_update(&self, processor: &impl Processor) -> u64 {
        let capabilities = self.capabilities.load(Relaxed);
        if capabilities & HAS_TIME == 0 {
            return 0;
        }
        let mut cycles = processor.cycles();
        if capabilities & TIME_IS_SHORT != 0 {
            let base = self.time_cycles.load(Relaxed);
            cycles = base.wrapping_add(cycles.wrapping_sub(base) & self.time_mask.load(Relaxed));
        }
        let scaled = u128::from(cycles) * u128::from(self.time_mult.load(Relaxed));
        let time = scaled.wrapping_shr(self.time_shift.load(Relaxed).into()) as u64;
        // Rounding can put the present just before the update.
        (self.time_offset.load(Relaxed).wrapping_add(time) as i64).max(0) as u64
    }
}

#[cfg(test)]
mod tests;
