//! What a thread has changed of the heap's level and not yet published.
//!
//! A word that all threads changed at every call would cost far more than the call.

use crate::clock::Clock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU64};

/// The most bytes that can lag, usually and while the thread is in a rush.
const SLACK: u64 = 32 << 10;
const SLACK_IN_RUSH: u64 = 1 << 20;
/// The bytes per nanosecond at which a thread would publish every microsecond.
const RUSH: u64 = SLACK / 1000;
/// A thread's first so many changes do not lag, and then the last of each round. It is odd, so that
/// it does not always meet the same half of a pair.
const ROUND: u64 = 1001;

/// Only `bytes` must be exact, so threads that share one race for the rest.
#[derive(Default)]
pub(crate) struct Lag {
    bytes: AtomicI64,
    slack: AtomicU64,
    /// Of this round: the changes, the sum of their sizes, and when it began.
    changes: AtomicU64,
    volume: AtomicU64,
    began: AtomicU64,
}

impl Lag {
    /// Adds a change. Gives all that lags, and whether it is time to [`take`](Self::take) that.
    #[inline(always)]
    pub fn add(&self, change: i64, is_shared: bool) -> (i64, bool) {
        let bytes = if is_shared {
            self.bytes.fetch_add(change, Relaxed).wrapping_add(change)
        } else {
            let bytes = self.bytes.load(Relaxed).wrapping_add(change);
            self.bytes.store(bytes, Relaxed);
            bytes
        };
        let volume = self
            .volume
            .load(Relaxed)
            .wrapping_add(change.unsigned_abs());
        let changes = self.changes.load(Relaxed) + 1;
        self.volume.store(volume, Relaxed);
        self.changes.store(changes, Relaxed);
        (
            bytes,
            bytes.unsigned_abs() >= self.slack.load(Relaxed) || changes >= ROUND,
        )
    }

    /// Gives the bytes that lag, which the caller publishes.
    pub fn take(&self) -> i64 {
        if self.changes.load(Relaxed) >= ROUND {
            let now = Clock::Monotonic.now();
            let elapsed = now.saturating_sub(self.began.swap(now, Relaxed));
            let is_rush = self.volume.swap(0, Relaxed) / RUSH > elapsed;
            self.slack
                .store(if is_rush { SLACK_IN_RUSH } else { SLACK }, Relaxed);
            self.changes.store(0, Relaxed);
        }
        self.bytes.swap(0, Relaxed)
    }

    /// For the next thread.
    pub fn restart(&self) {
        self.slack.store(0, Relaxed);
        self.changes.store(0, Relaxed);
    }
}
