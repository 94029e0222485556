//! How far a slow analysis has got, for whoever wants to show it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Work to do and work done, in any unit. One thread may read it while others work.
///
/// ```
/// let progress = partitur_analysis::progress::Progress::default();
/// progress.expect(8);
/// progress.advance(2);
/// assert_eq!(progress.fraction(), Some(0.25));
/// ```
#[derive(Debug, Default)]
pub struct Progress {
    expected: AtomicU64,
    done: AtomicU64,
}

impl Progress {
    /// Adds to the work that is to be done.
    pub fn expect(&self, work: u64) {
        self.expected.fetch_add(work, Relaxed);
    }

    /// Adds to the work that is done. Threads contend for this, so call it for large pieces.
    pub fn advance(&self, work: u64) {
        self.done.fetch_add(work, Relaxed);
    }

    /// The part that is done, from 0 to 1; `None` while no work is expected.
    pub fn fraction(&self) -> Option<f64> {
        let expected = self.expected.load(Relaxed);
        (expected > 0).then(|| (self.done.load(Relaxed) as f64 / expected as f64).min(1.0))
    }
}
