//! The lock-free hand-over of full buffers from one recording thread to the writer.
//!
//! `tests/handover.rs` model-checks this very file.

use crate::sync::{AtomicU8, AtomicU32, Futex};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

/// The most buffers that a thread has. A power of two, so that tickets may wrap.
pub(crate) const SLOTS: usize = 8;

/// The slots of the buffers that wait to be written, in order.
#[derive(Default)]
pub(crate) struct Queue {
    slots: [AtomicU8; SLOTS],
    handed: AtomicU32,
    written: Futex,
}

impl Queue {
    /// The owner gives up the buffer in `slot`.
    pub fn push(&self, slot: usize) {
        let handed = self.handed.load(Relaxed);
        self.slots[handed as usize % SLOTS].store(slot as u8, Relaxed);
        // Release: pairs with `drain`, which then sees the buffer's content.
        self.handed.store(handed.wrapping_add(1), Release);
    }

    /// For the owner: a bit for each slot that it has not got back yet.
    pub fn away(&self) -> u32 {
        // Acquire: pairs with `drain`, which has then stopped reading the other buffers.
        self.away_since(self.written.word.load(Acquire))
    }

    fn away_since(&self, written: u32) -> u32 {
        let waiting = self.handed.load(Relaxed).wrapping_sub(written);
        (0..waiting).fold(0, |bits, n| {
            bits | 1 << self.slots[written.wrapping_add(n) as usize % SLOTS].load(Relaxed)
        })
    }

    /// The owner sleeps until [`Queue::away`] no longer gives `away`, or for `at_most`.
    pub fn wait(&self, away: u32, at_most: Duration) {
        let written = self.written.word.load(Relaxed);
        if self.away_since(written) == away {
            self.written.wait(written, at_most);
        }
    }

    /// Lets `write` have the buffers that wait now, and gives each back. One caller at a time.
    pub fn drain(&self, mut write: impl FnMut(usize)) {
        let (mut written, handed) = (self.written.word.load(Relaxed), self.handed.load(Acquire));
        while written != handed {
            write(self.slots[written as usize % SLOTS].load(Relaxed).into());
            written = written.wrapping_add(1);
            self.written.word.store(written, Release);
            self.written.wake_all();
        }
    }
}

/// Wakes the writer.
#[derive(Default)]
pub(crate) struct Doorbell(Futex);

impl Doorbell {
    pub fn ring(&self) {
        // Release: pairs with `serve`, which then sees what was pushed before.
        self.0.word.fetch_add(1, Release);
        self.0.wake_all();
    }

    #[cfg_attr(test, allow(dead_code))]
    pub fn await_first_ring(&self, at_most: Duration) {
        self.0.wait(0, at_most);
    }

    /// Runs `work`, and then sleeps for as long as it says, unless the bell has rung since `work`
    /// began. Returns false when `work` asks for no further round.
    pub fn serve(&self, work: impl FnOnce() -> Option<Duration>) -> bool {
        let rung = self.0.word.load(Acquire);
        work().map(|at_most| self.0.wait(rung, at_most)).is_some()
    }
}
